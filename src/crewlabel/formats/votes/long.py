"""Tables with a row per answer: votes, or the owner's labels."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.items.item_tables import id_position
from crewlabel.formats.tables.columns import COLUMN_NAMES, VOTE_ROLES
from crewlabel.formats.tables.reading import missing_columns_error
from crewlabel.formats.tables.table import ReadOptions, Table, plain_name
from crewlabel.formats.tools.export import UNKNOWN_LABELER
from crewlabel.formats.tools.matching import looks_like_file
from crewlabel.formats.votes.layout import PER_VOTE, Found, Known, Layout
from crewlabel.remedies import remedy

_BOOLEANS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_OWN_COLUMNS = ("time", "counted", "paused", "question", "note", "confidence", "status")
_ANSWER_NAME = re.compile(
    f"{'|'.join(COLUMN_NAMES['label'])}|rating|judge?ment|guess|.*_(label|answer|response|rating)"
)
_ITEM_NAME = re.compile("item|image|file|url|text|tweet|sentence|doc|stimul|unit|sample")
_FEW_ANSWERS = 20
_ENOUGH_ROWS = 6  # to doubt a column by what it holds


def _read(table: Table, known: Known) -> Found:
    table = by_question(table, known.reading, known.classes)
    is_unnamed = (known.several or known.reading.labeler) and table.position(COLUMN_NAMES["labeler"]) is None
    roles = ["item", "label"] if is_unnamed else list(VOTE_ROLES)
    votes = long_rows(table, roles, f"{PER_VOTE} {remedy('unknown_layout')}")
    if is_unnamed:
        votes["labeler"] = UNKNOWN_LABELER
    elif len(votes) >= _ENOUGH_ROWS:
        _refuse_rivals(table, votes, known)
    for name, if_empty in (("counted", True), ("paused", False)):
        cells = pd.Series(table.column([name]) or "", votes.index, dtype=str).str.strip().str.lower()
        flags = cells.map(_BOOLEANS | {"": if_empty})
        refuse_rows(table.path, votes, flags.isna(), f"have a `{name}` that is neither true nor false. Correct it.")
        votes[name] = flags.astype(bool)
    written = pd.Series(table.column(["time"]) or "", votes.index, dtype=str).str.strip()
    dated = written.where(written.str.match(r"(19[7-9]|2[01]\d)\d-"), "")
    times = (
        pd.to_datetime(dated, format="ISO8601", utc=True, errors="coerce") - pd.Timestamp(0, tz="UTC")
    ).dt.total_seconds()
    undated = votes["line"][times.isna() & (written != "")].tolist()
    warning = f"Lines {listing(undated)} have a time that is not like 2024-05-01T10:00:00Z, and get the present one."
    return Found(votes.assign(time=times), taken_columns(table, roles), [warning] if undated else [])


def _refuse_rivals(table: Table, votes: pd.DataFrame, known: Known) -> None:
    """Refuse a column that has a role's usual name, if another's cells fit that role as well or better."""
    places = _places(table, list(VOTE_ROLES))
    others = [at for at in range(len(table.header)) if at not in places.values()]

    def ambiguity_error(role: str, place: int, reason: str) -> InputError:
        taken, rival = table.header[places[role] or 0], table.header[place]
        complaint = f"In {table.path}, the {role} could be {rival!r} rather than {taken!r}, {reason}."
        return InputError(complaint, code="ambiguous_column", role=role)

    def is_key(items: list[str]) -> bool:
        return not votes.assign(item=items).duplicated(["item", "labeler", "question"]).any()

    if not others:
        return
    are_known = known.texts is not None and known.texts.keys() >= set(votes["item"].unique().tolist())
    if "item" not in known.reading.columns and not known.reading.allow_drops:
        repeats = votes.duplicated(["item", "labeler", "question"]).mean()
        counts_rows = (
            plain_name(table.header[places["item"] or 0]) in ("id", "") and votes["item"].is_unique and not are_known
        )
        for place in others if repeats > 0.25 or counts_rows else ():
            cells = table.cells(place)
            if 1 < len(set(cells)) <= 0.75 * len(cells) and plain_name(table.header[place]) != "time" and is_key(cells):
                is_like_item = all(" " in cell or looks_like_file(cell) for cell in cells) or _ITEM_NAME.search(
                    plain_name(table.header[place])
                )
                if counts_rows and not (is_like_item or _agree_within(votes["label"], cells)):
                    continue
                raise ambiguity_error(
                    "item", place, "which differs in every row" if counts_rows else "which repeats for one labeler"
                )
    if "label" in known.reading.columns:
        return
    by_item = votes.groupby(["item", "question"])["label"]
    varies, n_repeated = bool((by_item.nunique() > 1).any()), int((by_item.size() > 1).sum())
    is_named = plain_name(table.header[places["label"] or 0]) == "label"
    labels, alike = set(votes["label"]), []
    for place in others:
        name, cells = plain_name(table.header[place]), table.cells(place)
        alike += [table.header[place]] * (len(labels) > 1 and set(cells) - {""} == labels - {""})
        # A true label or an item's category is the same in all of an item's rows.
        is_unanimous = not varies and n_repeated >= 2 * _ENOUGH_ROWS and len(set(cells)) <= _FEW_ANSWERS
        if name in _OWN_COLUMNS or not (is_unanimous or _ANSWER_NAME.fullmatch(name)) or (is_named and varies):
            continue
        if (
            cells != votes["label"].tolist()
            and (votes.assign(rival=cells).groupby(["item", "question"])["rival"].nunique() > 1).any()
        ):
            raise ambiguity_error("label", place, "since its answers vary within an item")
    if len(alike) > 2 and not n_repeated:
        raise InputError(
            f"In {table.path}, the columns {listing(alike)} could each be a labeler.", code="labeler_columns"
        )


def _agree_within(labels: "pd.Series[str]", groups: list[str]) -> bool:
    """Return whether two labels of one group agree clearly more often than any two, as those of an item would."""
    sizes, same = pd.Series(groups).value_counts(), labels.groupby(groups).value_counts()
    within = float((same * (same - 1)).sum() / (sizes * (sizes - 1)).sum())
    return within > float((labels.value_counts(normalize=True) ** 2).sum()) + 0.1


def taken_columns(table: Table, roles: list[str]) -> dict[str, str]:
    """Return in words which column has each of these roles, and the question's if there is one."""
    places = _places(table, [*roles, "question"])
    return {role: repr(table.name_at(place)) for role, place in places.items() if place is not None}


def _places(table: Table, roles: list[str]) -> dict[str, int | None]:
    return {role: id_position(table) if role == "item" else table.position(COLUMN_NAMES[role]) for role in roles}


def by_question(table: Table, reading: ReadOptions, questions: Collection[str]) -> Table:
    """Return the table with the columns that are named after questions turned into rows with a label and a question."""
    if table.position(["question"]) is not None:
        return table
    labels = table.position(COLUMN_NAMES["label"])
    taken = (None, id_position(table), table.position(COLUMN_NAMES["labeler"]))
    if chosen := reading.columns.get("label"):
        places = {name: labels for name in questions if plain_name(name) == plain_name(chosen)}
    else:
        places = {name: table.position([plain_name(name)]) for name in questions}
    answers = {name: place for name, place in places.items() if place is not None and place not in taken}
    if not answers or (len(questions) == 1 and labels is not None):
        return table
    kept = [at for at, name in enumerate(table.header) if at not in answers.values() and plain_name(name) != "label"]
    return replace(
        table,
        header=[*(table.header[at] for at in kept), "label", "question"],
        rows=[[*(row[at] for at in kept), row[place], name] for row in table.rows for name, place in answers.items()],
        lines=[line for line in table.lines for _ in answers],
    )


def long_rows(table: Table, needed: list[str], advice: str) -> pd.DataFrame:
    """Return the `needed` columns of a table with a row per answer, with each row's question and line."""
    places = _places(table, needed)
    if missing := [role for role, place in places.items() if place is None]:
        raise missing_columns_error(table, missing, advice)
    for role, place in places.items():
        alternatives = [
            name for at, name in enumerate(table.header) if at != place and plain_name(name) in COLUMN_NAMES[role]
        ]
        used = table.header[place or 0]
        if alternatives and plain_name(used) != role:
            table.warnings.append(
                f"Took the {role} from {used!r}, not {listing(alternatives)}. {remedy('ambiguous_column', role=role)}"
            )
    cells = pd.DataFrame({role: table.cells(place or 0) for role, place in places.items()}, dtype=str)
    question = pd.Series(table.column(["question"]) or "", cells.index, dtype=str).str.strip()
    return cells.assign(question=question, line=table.lines)


def refuse_rows(path: Path, rows: pd.DataFrame, faulty: "pd.Series[bool]", complaint: str) -> None:
    """Raise InputError if any rows are `faulty`. The `complaint` follows their lines in its message."""
    if faulty.any():
        raise InputError(f"In {path}, lines {listing(rows['line'][faulty].unique().tolist())} {complaint}")


LAYOUT = Layout("a row per vote", lambda *_: True, _read)
