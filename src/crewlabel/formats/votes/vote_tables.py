"""Reading a table of votes, in any layout, or a table of the owner's labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.items.feature_tables import MISSING
from crewlabel.formats.items.item_tables import id_position
from crewlabel.formats.tables.columns import COLUMN_NAMES, VOTE_ROLES
from crewlabel.formats.tables.reading import missing_columns_error, read_table
from crewlabel.formats.tables.table import DEFAULT_OPTIONS, ReadOptions, Table, TableSource, path_of, plain_name
from crewlabel.formats.tools.tool_exports import recognise
from crewlabel.formats.tools.tool_votes import foreign_votes
from crewlabel.formats.votes.wide import wide_votes
from crewlabel.remedies import remedy

_MOST_DETAILS = 1000  # values that an error carries
_BOOLEANS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_PER_VOTE = "Give a row per vote, with the columns item, labeler and label."


@dataclass(frozen=True)
class Rows:
    """The votes or labels that were read from a table, with warnings for the user.

    `table` has the columns line, item, label and question, which may be empty. Votes also have labeler, counted, paused
    and time; labels have source, which may be empty.
    """

    table: pd.DataFrame
    warnings: list[str]
    had_repeats: bool = False  # whether votes gave way to later ones
    labelers: Sequence[str] = ()  # the labelers that a table of labels names


def read_votes(
    source: TableSource,
    reading: ReadOptions = DEFAULT_OPTIONS,
    texts: Mapping[str, str] | None = None,
    classes: Mapping[str, Sequence[str]] | None = None,
) -> Rows:
    """Read a table of votes in any layout. Of a labeler's votes on one item, the last one that counts is kept.

    The items' `texts` by id and the `classes` by question, where they are known, serve to read other tools' files.
    """
    table = read_table(source, [name for role in VOTE_ROLES for name in COLUMN_NAMES[role]], reading)
    path = path_of(source)
    votes, warnings = _votes_in_any_layout(table, reading, texts, classes or {})
    votes = votes.assign(labeler=votes["labeler"].astype(str).str.strip(), time=votes.get("time", float("nan")))
    votes = votes.assign(paused=votes.get("paused", False))
    warnings = table.warnings + warnings
    missing = MISSING.difference(*(classes or {}).values())
    unlabelled = votes["label"].astype(str).str.strip().isin(missing)
    votes = _without(votes, unlabelled, "have no label, and are no votes", warnings)
    if votes.empty:
        raise InputError(f"{path} holds no votes. {_PER_VOTE}", code="unknown_layout")
    incomplete = (votes["item"].str.strip() == "") | (votes["labeler"] == "")
    _refuse(path, votes, incomplete, "lack an item or a labeler. Add it.")
    repeated = (
        votes.sort_values("counted", kind="stable")
        .duplicated(["item", "labeler", "question"], keep="last")
        .sort_index()
    )
    votes = _without(votes, repeated, "give way to a later vote by the same labeler on the same item", warnings)
    return Rows(votes, warnings, bool(repeated.any()))


def read_labels(source: TableSource, reading: ReadOptions = DEFAULT_OPTIONS, questions: Collection[str] = ()) -> Rows:
    """Read a table of the owner's labels. An empty cell stands for no label."""
    advice = "Give a row per item, with the columns item and label."
    path = path_of(source)
    table = read_table(source, [*COLUMN_NAMES["item"], *COLUMN_NAMES["label"]], reading)
    table = _by_question(table, reading, questions)
    labels = _long_rows(table, ["item", "label"], advice).assign(source=table.column(["source"]) or "")
    people = sorted({name.strip() for name in table.column(COLUMN_NAMES["labeler"]) or []} - {""})
    labels = labels.drop_duplicates(["item", "question", "label"])
    if len(people) > 1 and labels.duplicated(["item", "question"]).any():
        raise InputError(f"{path} holds the answers of {listing(people)}, who disagree on some. Import them as votes.")
    _refuse(
        path, labels, labels.duplicated(["item", "question"], keep=False), "give one item different labels. Keep one."
    )
    if labels.empty:
        raise InputError(f"{path} holds no labels. {advice}")
    return Rows(
        labels.assign(label=labels["label"].where(labels["label"].str.strip() != "", "")),
        table.warnings,
        labelers=people,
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


def _votes_in_any_layout(
    table: Table, reading: ReadOptions, texts: Mapping[str, str] | None, classes: Mapping[str, Sequence[str]]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the votes and warnings from a tool's export, a column per labeler, or a row per vote."""
    if not reading.wide and (export := recognise(table)):
        return foreign_votes(table.path, export, texts, classes, reading.columns.get("label"))
    is_long = any(table.position(COLUMN_NAMES[role]) is not None for role in ("labeler", "label"))
    known = {name for own in classes.values() for name in own}
    if (reading.wide or not is_long) and (wide := wide_votes(table, known, forced=reading.wide)):
        return wide
    table = _by_question(table, reading, classes)
    votes = _long_rows(table, list(VOTE_ROLES), f"{_PER_VOTE} {remedy('unknown_layout')}")
    for name, if_empty in (("counted", True), ("paused", False)):
        cells = pd.Series(table.column([name]) or "", votes.index, dtype=str).str.strip().str.lower()
        flags = cells.map(_BOOLEANS | {"": if_empty})
        _refuse(table.path, votes, flags.isna(), f"have a `{name}` that is neither true nor false. Correct it.")
        votes[name] = flags.astype(bool)
    written = pd.Series(table.column(["time"]) or "", votes.index, dtype=str).str.strip()
    dated = written.where(written.str.match(r"(19[7-9]|2[01]\d)\d-"), "")
    times = (
        pd.to_datetime(dated, format="ISO8601", utc=True, errors="coerce") - pd.Timestamp(0, tz="UTC")
    ).dt.total_seconds()
    undated = votes["line"][times.isna() & (written != "")].tolist()
    warning = f"Lines {listing(undated)} have a time that is not like 2024-05-01T10:00:00Z, and get the present one."
    return votes.assign(time=times), [warning] if undated else []


def _by_question(table: Table, reading: ReadOptions, questions: Collection[str]) -> Table:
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


def _long_rows(table: Table, needed: list[str], advice: str) -> pd.DataFrame:
    """Return the `needed` columns of a table with a row per answer, with each row's question and line."""
    places = {role: id_position(table) if role == "item" else table.position(COLUMN_NAMES[role]) for role in needed}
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


def _refuse(path: Path, rows: pd.DataFrame, faulty: "pd.Series[bool]", complaint: str) -> None:
    if faulty.any():
        raise InputError(f"In {path}, lines {listing(rows['line'][faulty].unique().tolist())} {complaint}")


def _without(votes: pd.DataFrame, dropped: "pd.Series[bool]", reason: str, warnings: list[str]) -> pd.DataFrame:
    """Return the votes without the `dropped` rows, and add a warning with the `reason` if there are any."""
    if dropped.any():
        warnings.append(f"Lines {listing(votes['line'][dropped].unique().tolist())} {reason}.")
    return votes[~dropped]
