"""Votes with a row per item and a column per labeler."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.items.feature_tables import MISSING
from crewlabel.formats.items.item_tables import id_position
from crewlabel.formats.tables.columns import COLUMN_NAMES, ITEM_COLUMNS, TEXT_COLUMNS
from crewlabel.formats.tables.table import Table, plain_name
from crewlabel.formats.tools.matching import looks_like_file
from crewlabel.formats.votes.answer_columns import answers_in, columns_of_classes, question_of
from crewlabel.formats.votes.layout import PER_VOTE, Found, Known, Layout

# A column whose name has only such words describes the item, or sums up its votes.
_ABOUT_ITEM = re.compile(
    r"batch|round|fold|split|set|index|row|condition|difficulty|category|source|majority|consensus|gold|ground|truth|true"
    r"|correct|expected|final|agreed?|agreement|aggregated?|adjudicated|mean|median|mode|average|avg|sum|total|count|std"
    r"|model|pred|predicted|prediction|n|num|number|no|id|raters|votes?|label|answer|score|standard|user|unnamed"
)
_ABOUT_VOTE = re.compile(r"notes?|comments?|conf|confidence|time|seconds|unnamed")  # any of these is enough
_NUMBERED = re.compile(r"(.*?)_?(\d+)")
_ENOUGH_ROWS = 12  # to tell a column that is sorted, or follows the others, from chance


def _fits(table: Table, known: Known) -> bool:
    if id_position(table) is None or table.position(COLUMN_NAMES["labeler"]) is not None:
        return False
    if table.position(COLUMN_NAMES["label"]) is not None:
        return False
    return len(columns_of_classes(answers_in(table, _candidates(table), known), known)) > 1


def _candidates(table: Table) -> list[int]:
    ids, names = id_position(table), enumerate(map(plain_name, table.header))
    others = (*ITEM_COLUMNS, *TEXT_COLUMNS, "label")
    return [at for at, name in names if at != ids and name and name not in others and _may_be_labeler(table.header[at])]


def _may_be_labeler(name: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return not (all(map(_ABOUT_ITEM.fullmatch, words)) or any(map(_ABOUT_VOTE.fullmatch, words))) or not words


def _series(table: Table, places: Iterable[int]) -> dict[str, dict[str, int]]:
    """Return the positions of the columns that are numbered in a series, by its name and their number."""
    found = defaultdict[str, dict[str, int]](dict)
    for place in places:
        if match := _NUMBERED.fullmatch(plain_name(table.header[place])):
            found[match[1]][match[2]] = place
    return {name: own for name, own in found.items() if len(own) > 1}


def _labeler_columns(table: Table) -> dict[int, int]:
    """Return for columns such as label_2 the position of the one that names who gave it, such as worker_2."""
    series = _series(table, range(len(table.header)))
    people, labels = ([series[name] for name in COLUMN_NAMES[role] if name in series] for role in ("labeler", "label"))
    if not (people and labels and people[0].keys() == labels[0].keys()):
        return {}
    return {place: people[0][number] for number, place in labels[0].items()}


def _read(table: Table, known: Known) -> Found:
    """Without a column of ids, the items are the rows' numbers from 0."""
    ids, answers = id_position(table), answers_in(table, _candidates(table), known)
    who, uses = _labeler_columns(table), Counter(answer for own in answers.values() for answer in own)
    sharing = [place for place, own in answers.items() if any(uses[answer] > 1 for answer in own)]
    places = list(who) or (
        (sharing if len(sharing) > 1 else list(answers)) if known.reading.wide else columns_of_classes(answers, known)
    )
    names = [table.header[place].strip() for place in places]
    if len(set(names)) < len(names):
        raise InputError(f"{table.path} has two columns for one labeler, among {listing(names, 8)}. Keep one each.")
    questions = dict.fromkeys(places, "")
    if not (known.reading.wide or who):
        questions = question_of(table, {place: answers[place] for place in places}, known)
        _check_labelers(table, ids, places, known)
    missing = MISSING - known.every_class
    rows = [
        (line, str(number) if ids is None else row[ids], row[who[place]] if who else name, row[place], questions[place])
        for number, (line, row) in enumerate(zip(table.lines, table.rows, strict=True))
        for place, name in zip(places, names, strict=True)
        if row[place].strip() not in missing
    ]
    votes = pd.DataFrame(rows, columns=["line", "item", "labeler", "label", "question"]).assign(counted=True)
    warnings = []
    if unused := [
        name for at, name in enumerate(table.header) if at not in (*places, *who.values(), ids) and any(table.cells(at))
    ]:
        warnings.append(f"Took no votes from the columns {listing(unused, 20)}.")
    columns = {
        "item": "the rows' numbers" if ids is None else repr(table.name_at(ids)),
        "labeler": listing([table.header[at] for at in who.values()] or names),
    }
    return Found(votes, columns, warnings, len(table.rows) - votes["line"].nunique())


def _check_labelers(table: Table, ids: int | None, places: list[int], known: Known) -> None:
    """Refuse a table that may as well be a survey, or has a column that is unlike a person's answers."""
    has_plain_ids = ids is not None and plain_name(table.header[ids]) in ("id", "")
    are_items = known.texts is not None and known.texts.keys() >= set(table.cells(ids or 0))
    are_items |= all(map(looks_like_file, table.cells(ids or 0)))
    if has_plain_ids and not are_items and len(places) > len(table.rows):
        raise InputError(f"In {table.path}, the rows could be items or labelers.", code="ambiguous_layout")
    if len(series := list(_series(table, places).values())) > 1 and series[0].keys() == series[1].keys():
        first, second = (listing(table.header[at] for at in own.values()) for own in series[:2])
        raise InputError(
            f"In {table.path}, {first} seem to answer another question than {second}.", code="mixed_columns"
        )
    cells = pd.DataFrame({place: table.cells(place) for place in places})
    if len(cells) < _ENOUGH_ROWS or len(places) < 3:
        return
    if cells.map(str.isdecimal).all(axis=None) and cells.astype(float).sum(axis=1).nunique() == 1:
        raise InputError(
            f"In {table.path}, every row has the same sum, so these may be counts of votes. {PER_VOTE}",
            code="unknown_layout",
        )
    # In a sorted column, each value comes in a single run.
    in_runs = [
        at
        for at in places
        if cells[at].ne("").all() and cells[at].ne(cells[at].shift()).sum() == cells[at].nunique() > 1
    ]
    odd = (
        in_runs
        if len(in_runs) == 1
        else [at for at in (places[0], places[-1]) if len(places) < 30 and _is_majority(cells, at)]
    )
    if odd:
        what = "sorted" if odd == in_runs else "the majority of the others"
        raise InputError(
            f"In {table.path}, the column {table.header[odd[0]]!r} is {what}, so it may be no labeler.",
            code="odd_column",
            column=table.header[odd[0]],
        )


def _is_majority(cells: pd.DataFrame, place: int) -> bool:
    """Return whether a column sides with most of the others in every one of many rows in which those disagree."""
    others = cells.drop(columns=place)
    given, agreeing = others.ne("").sum(axis=1), others.eq(cells[place], axis=0).sum(axis=1)
    most = pd.concat([others.eq(others[at], axis=0).sum(axis=1) * others[at].ne("") for at in others], axis=1).max(
        axis=1
    )
    disputed = (most < given) & (2 * most > given)
    return bool(disputed.sum() >= 4 * _ENOUGH_ROWS and cells[place].ne("").all() and (agreeing == most)[disputed].all())


LAYOUT = Layout("a column per labeler", _fits, _read)
