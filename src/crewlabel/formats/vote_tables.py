"""A table of votes, with a row for each, or of the owner's labels, which has no labelers."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.delimited import read_table
from crewlabel.formats.item_tables import ITEM_COLUMNS

_COLUMNS = {
    "item": ITEM_COLUMNS,
    "labeler": ("labeler", "labeller", "worker", "worker_id", "workerid", "annotator", "annotator_id", "rater"),
    "label": ("label", "answer", "class", "vote"),
}
_TRUTHS = {"": True, "true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}


@dataclass(frozen=True)
class VoteTable:
    """`votes` has the columns item, labeler, label, question (may be empty) and counted, indexed by line."""

    votes: pd.DataFrame
    warnings: list[str]


def read_votes(path: Path) -> VoteTable:
    """Of a labeler's votes on one item, the last one stands."""
    votes = _read(path, ["item", "labeler", "label"], "Give a row per vote, with the columns item, labeler and label.")
    counted = votes["counted"].str.lower().map(_TRUTHS)
    _refuse(path, counted.isna(), "have a `counted` that is neither true nor false. Correct it.")
    votes["counted"] = counted.astype(bool)

    warnings: list[str] = []
    votes = _without(votes, votes["label"] == "", "have no label, and are no votes", warnings)
    _refuse(path, (votes["item"].str.strip() == "") | (votes["labeler"] == ""), "lack an item or a labeler. Add it.")
    repeated = votes.duplicated(["item", "labeler", "question"], keep="last")
    votes = _without(votes, repeated, "give way to a later vote by the same labeler on the same item", warnings)
    if votes.empty:
        raise InputError(f"{path} holds no votes. Give a row per vote, with the columns item, labeler and label.")
    return VoteTable(votes, warnings)


def read_labels(path: Path) -> pd.DataFrame:
    """The columns item, label and question, indexed by line. An empty label stands for none."""
    labels = _read(path, ["item", "label"], "Give a row per item, with the columns item and label.")
    labels = labels.drop(columns="counted").drop_duplicates()
    _refuse(path, labels.duplicated(["item", "question"], keep=False), "give one item different labels. Keep one.")
    if labels.empty:
        raise InputError(f"{path} holds no labels. Give a row per item, with the columns item and label.")
    return labels


def unify_spellings(labels: "pd.Series[str]", known: list[str]) -> tuple["pd.Series[str]", list[str]]:
    """Labels that differ only in case are one class: the known one, or else the commonest spelling."""
    spelling: dict[str, str] = {}
    for name in [*known, *labels.value_counts().index]:
        spelling.setdefault(name.casefold(), name)
    changes = {name: spelling[name.casefold()] for name in labels.unique()}
    return labels.map(changes), [f"Read the label {old!r} as {new!r}." for old, new in changes.items() if old != new]


def _read(path: Path, needed: list[str], remedy: str) -> pd.DataFrame:
    table = read_table(path, [name for column in needed for name in _COLUMNS[column]])
    columns = {column: table.column(_COLUMNS[column]) for column in needed}
    if missing := [column for column, cells in columns.items() if cells is None]:
        raise InputError(f"{path} has no column {listing(missing)}; its header is {listing(table.header, 8)}. {remedy}")
    for column in ("question", "counted"):
        columns[column] = table.column([column]) or [""] * len(table.rows)
    cells = pd.DataFrame(columns, index=table.lines, dtype=str)
    return cells.assign(**{column: cells[column].str.strip() for column in cells.columns.drop("item")})


def _refuse(path: Path, faulty: "pd.Series[bool]", complaint: str) -> None:
    if faulty.any():
        raise InputError(f"In {path}, lines {listing(faulty.index[faulty].tolist())} {complaint}")


def _without(votes: pd.DataFrame, dropped: "pd.Series[bool]", reason: str, warnings: list[str]) -> pd.DataFrame:
    if dropped.any():
        warnings.append(f"Lines {listing(votes.index[dropped].tolist())} {reason}.")
    return votes[~dropped]
