"""Reading tables of votes, in any layout, or a table of the owner's labels."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.items.feature_tables import MISSING
from crewlabel.formats.tables.columns import COLUMN_NAMES, VOTE_ROLES
from crewlabel.formats.tables.reading import read_table
from crewlabel.formats.tables.several import short_names
from crewlabel.formats.tables.table import DEFAULT_OPTIONS, ReadOptions, Table, TableSource, path_of, plain_name
from crewlabel.formats.tools import doccano, label_studio, mechanical_turk, potato, prodigy, toloka, zooniverse
from crewlabel.formats.tools.export import UNKNOWN_LABELER
from crewlabel.formats.votes import long, surveys, wide
from crewlabel.formats.votes.layout import PER_VOTE, Found, Known, Layout
from crewlabel.formats.votes.lists import as_lists
from crewlabel.formats.votes.long import refuse_rows
from crewlabel.formats.votes.spelling import class_key
from crewlabel.formats.votes.tool_votes import layout_of
from crewlabel.remedies import remedy

_TOOLS = (
    *label_studio.TOOLS,
    mechanical_turk.TOOL,
    toloka.TOOL,
    zooniverse.TOOL,
    prodigy.TOOL,
    potato.TOOL,
    doccano.TOOL,
)
LAYOUTS = (*map(layout_of, _TOOLS), surveys.LAYOUT, wide.LAYOUT, long.LAYOUT)  # the first that fits is taken

_MOST_DETAILS = 1000  # values that an error carries
_KEY = ["item", "labeler", "question"]
_FEW = 4  # rows that may always be dropped
_MOST_OVERWRITTEN, _MOST_UNLABELLED = 0.25, 0.5
_UNNAMED_EXPORT = re.compile(r"project-\d+-at-.*|table|export.*")


@dataclass(frozen=True)
class Rows:
    """The votes or labels that were read from a table, with warnings for the user.

    `table` has the columns line, item, label and question, which may be empty. Votes also have labeler, counted, paused
    and time; labels have source, which may be empty. `columns` says what was taken for each role.
    """

    table: pd.DataFrame
    warnings: list[str]
    had_repeats: bool = False  # whether votes gave way to later ones
    labelers: Sequence[str] = ()  # the labelers that a table of labels names
    path: Path = Path()
    layout: str = "a row per label"
    columns: Mapping[str, str] | None = None
    dropped: int = 0
    numbered: bool = False  # whether a labeler's name may stand for somebody else in another file


def read_votes(
    source: TableSource,
    reading: ReadOptions = DEFAULT_OPTIONS,
    texts: Mapping[str, str] | None = None,
    classes: Mapping[str, Sequence[str]] | None = None,
) -> Rows:
    """Read a table of votes in any layout. Of a labeler's votes on one item, the last one that counts is kept.

    The items' `texts` by id and the `classes` by question, where they are known, serve to read other tools' files.
    """
    return read_all_votes([source], Known(reading, texts, classes or {}))[0]


def read_all_votes(sources: Sequence[TableSource], known: Known, labelers: Collection[str] | None = None) -> list[Rows]:
    """Read several tables of votes. Where the files do not tell people apart, their names do.

    `labelers` are those of the project that the votes are for, if there is one.
    """
    names = [name for role in VOTE_ROLES for name in COLUMN_NAMES[role]]
    tables = _with_storage_joined([read_table(source, names, known.reading) for source in sources])
    known = replace(known, several=len(tables) > 1)
    layouts = [_layout_of(table, known) for table in tables]
    found = [layout.read(table, known) for table, layout in zip(tables, layouts, strict=True)]
    found = _with_labelers_by_file(found, tables, known, labelers)
    read = [_cleaned(*each, known) for each in zip(tables, layouts, found, strict=True)]
    if empty := [each.path for each in read if each.table.empty]:
        if len(empty) == len(read):
            raise InputError(f"{empty[0]} holds no votes. {PER_VOTE}", code="unknown_layout")
        read = [each for each in read if not each.table.empty]
        read[0].warnings.append(f"The files {listing(path.name for path in empty)} hold no votes.")
    return read


def joined(parts: Sequence[pd.DataFrame], key: list[str], reading: ReadOptions, warnings: list[str]) -> pd.DataFrame:
    """Join the rows of several tables. Of those with the same key, the last table's stands."""
    rows = pd.concat(parts, ignore_index=True)
    repeated = rows.duplicated(key, keep="last")
    if count := int(repeated.sum()):
        warnings.append(f"{count:,} of the rows give way to a row of a later table.")
        changed = int((repeated & ~rows.duplicated([*key, "label"], keep="last")).sum())
        check_drops(changed, len(rows), "rows would be overwritten by a later table", reading)
    return rows[~repeated]


def check_drops(count: int, total: int, what: str, reading: ReadOptions, most: float = _MOST_OVERWRITTEN) -> None:
    """Refuse to lose a large share of the rows, unless the user allows it. `what` follows the counts in the message."""
    if count > _FEW and count > most * total and not reading.allow_drops:
        raise InputError(f"{count:,} of {total:,} {what}, so the file may be misread.", code="many_dropped")


def understood(read: Sequence[Rows], kept: pd.DataFrame, noun: str = "vote") -> str:
    """Return in words how tables were read, and the counts of the rows that are `kept` of them."""
    ways: dict[str, list[str]] = {}
    for each in read:
        columns = "; ".join(f"{role}: {name}" for role, name in (each.columns or {}).items())
        ways.setdefault(f"{each.layout} ({columns})", []).append(each.path.name)
    said = [f"Read {names[0] if len(names) == 1 else f'{len(names):,} files'} as {way}." for way, names in ways.items()]
    counts = {noun: len(kept), "item": kept["item"].nunique()}
    counts |= {"labeler": kept["labeler"].nunique()} if "labeler" in kept else {}
    counts["class"] = len(
        {(question, class_key(label)) for question, label in kept[["question", "label"]].drop_duplicates().to_numpy()}
    )
    counts["dropped row"] = sum(each.dropped + len(each.table) for each in read) - len(kept)
    plurals = {"class": "classes"}
    found = ", ".join(
        f"{count:,} {name if count == 1 else plurals.get(name, f'{name}s')}" for name, count in counts.items()
    )
    return " ".join([*said[:5], f"Found {found}."])


def read_labels(source: TableSource, reading: ReadOptions = DEFAULT_OPTIONS, questions: Collection[str] = ()) -> Rows:
    """Read a table of the owner's labels. An empty cell stands for no label."""
    advice = "Give a row per item, with the columns item and label."
    path = path_of(source)
    table = read_table(source, [*COLUMN_NAMES["item"], *COLUMN_NAMES["label"]], reading)
    table = long.by_question(table, reading, questions)
    labels = long.long_rows(table, ["item", "label"], advice).assign(source=table.column(["source"]) or "")
    people = sorted({name.strip() for name in table.column(COLUMN_NAMES["labeler"]) or []} - {""})
    labels = labels.drop_duplicates(["item", "question", "label"])
    if len(people) > 1 and labels.duplicated(["item", "question"]).any():
        raise InputError(f"{path} holds the answers of {listing(people)}, who disagree on some. Import them as votes.")
    refuse_rows(
        path, labels, labels.duplicated(["item", "question"], keep=False), "give one item different labels. Keep one."
    )
    if labels.empty:
        raise InputError(f"{path} holds no labels. {advice}")
    return Rows(
        labels.assign(label=labels["label"].where(labels["label"].str.strip() != "", "")),
        table.warnings,
        labelers=people,
        path=path,
        columns=long.taken_columns(table, ["item", "label"]),
    )


def require(path: Path, rows: pd.DataFrame, column: str, known: Collection[str], what: str, advice: str) -> None:
    """Refuse the rows whose cell in `column` is not among the `known`, which the message calls `what`."""
    if unknown := [cell for cell in rows[column].unique().tolist() if cell not in known]:
        lines = rows["line"][rows[column].isin(unknown)].unique().tolist()
        raise InputError(
            f"In {path}, lines {listing(lines)} have the unknown {what} {listing(unknown)}. {advice}",
            code=f"unknown_{column}",
            values=unknown[:_MOST_DETAILS],
            lines=lines[:_MOST_DETAILS],
        )


def _layout_of(table: Table, known: Known) -> Layout:
    if known.reading.wide or known.reading.survey:
        return wide.LAYOUT if known.reading.wide else surveys.LAYOUT
    return next(layout for layout in LAYOUTS if layout.fits(table, known))


def _with_storage_joined(tables: list[Table]) -> list[Table]:
    """Return the tables with those of Label Studio's storage, which hold one annotation each, joined into one."""
    stored = {
        at: own for at, own in enumerate(tables) if label_studio.is_stored_annotation(set(map(plain_name, own.header)))
    }
    if len(stored) < 2:
        return tables
    records = [record for own in stored.values() for _, record in own.records()]
    header = list({name: None for record in records for name in record})
    rows = [[record.get(name, "") for name in header] for record in records]
    whole = Table(next(iter(stored.values())).path.parent, header, rows, list(range(1, len(rows) + 1)))
    return [whole, *(own for at, own in enumerate(tables) if at not in stored)]


def _with_labelers_by_file(
    found: list[Found], tables: list[Table], known: Known, labelers: Collection[str] | None
) -> list[Found]:
    """Name labelers by their files: those who have no name, and those whose number another file may use too."""
    people = [own.votes["labeler"].astype(str).str.strip() for own in found]
    numbered = [
        own.votes.assign(labeler=names)[names.str.isdecimal() & own.numbered][["item", "labeler"]].drop_duplicates()
        for own, names in zip(found, people, strict=True)
    ]
    clash = pd.concat(numbered).duplicated().any()
    told = []
    for own, names, file in zip(found, people, short_names(tables), strict=True):
        distinct = names.unique().tolist()
        # Somebody who runs a copy of Label Studio by themselves is its user 1, and their files may come one by one.
        is_own_copy = (
            distinct == ["1"] and labelers is not None and "1" not in labelers and not _UNNAMED_EXPORT.fullmatch(file)
        )
        new = {
            name: file
            for name in distinct
            if name == UNKNOWN_LABELER and (known.several or (labelers is not None and name not in labelers))
        }
        if own.numbered and (clash or is_own_copy):
            new |= {name: file if len(distinct) == 1 else f"{file}/{name}" for name in distinct if name.isdecimal()}
        if known.reading.labeler:
            new = dict.fromkeys(distinct, known.reading.labeler)
        columns = own.columns | ({"labeler": "as named" if known.reading.labeler else "the file's name"} if new else {})
        told.append(replace(own, votes=own.votes.assign(labeler=names.replace(new)), columns=columns))
    return told


def _cleaned(table: Table, layout: Layout, found: Found, known: Known) -> Rows:
    """Return the votes that have a label, each list in one form, and of one labeler's votes on an item the last."""
    votes, path, warnings = found.votes, table.path, table.warnings + found.warnings
    votes = votes.assign(time=votes.get("time", float("nan")), paused=votes.get("paused", False))
    # In a plain table, "Yes, No" is more likely a class, unless the project says otherwise.
    commas = bool(known.every_class) or layout not in (long.LAYOUT, wide.LAYOUT)
    if not known.reading.raw and (
        lists := as_lists(votes["label"].unique().tolist(), known.every_class, commas=commas)
    ):
        votes = votes.assign(label=votes["label"].map(lambda cell: lists.get(cell, cell)))
        if separated := [cell for cell in lists if cell.strip()[0] not in "[({" and "|" not in cell]:
            warnings.append(f"Read the labels {listing(separated)} as lists of classes. {remedy('split_labels')}")
    unlabelled = votes["label"].astype(str).str.strip().isin(MISSING - known.every_class)
    if not unlabelled.all():
        check_drops(int(unlabelled.sum()), len(votes), f"rows of {path} have no label", known.reading, _MOST_UNLABELLED)
    votes = _drop_rows(votes, unlabelled, "have no label, and are no votes", warnings)
    incomplete = (votes["item"].astype(str).str.strip() == "") | (votes["labeler"] == "")
    refuse_rows(path, votes, incomplete, "lack an item or a labeler. Add it.")
    in_order = votes.sort_values("counted", kind="stable")
    repeated = in_order.duplicated(_KEY, keep="last").sort_index()
    if repeated.any():
        changed = int((repeated & ~in_order.duplicated([*_KEY, "label"], keep="last").sort_index()).sum())
        # Votes that agree lose nothing. But where many repeat and some differ, the column of items is in doubt.
        count = int(repeated.sum()) if changed > _FEW // 2 else 0
        check_drops(
            count,
            len(votes),
            f"votes in {path} give way to a later one by the same labeler on the same item",
            known.reading,
        )
    votes = _drop_rows(votes, repeated, "give way to a later vote by the same labeler on the same item", warnings)
    dropped = found.dropped + len(found.votes) - len(votes)
    return Rows(
        votes,
        warnings,
        bool(repeated.any()),
        (),
        path,
        layout.name,
        found.columns,
        dropped,
        found.numbered or UNKNOWN_LABELER in set(votes["labeler"].unique()),
    )


def _drop_rows(votes: pd.DataFrame, dropped: "pd.Series[bool]", reason: str, warnings: list[str]) -> pd.DataFrame:
    """Return the votes without the `dropped` rows, and add a warning with the `reason` if there are any."""
    if dropped.any():
        warnings.append(f"Lines {listing(votes['line'][dropped].unique().tolist())} {reason}.")
    return votes[~dropped]
