"""Votes with a row per item and a column per labeler."""

import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.items.feature_tables import MISSING
from crewlabel.formats.items.item_tables import id_position
from crewlabel.formats.tables.columns import ITEM_COLUMNS, TEXT_COLUMNS
from crewlabel.formats.tables.table import Table, plain_name
from crewlabel.formats.votes.spelling import class_key


def wide_votes(table: Table, classes: set[str], *, forced: bool) -> tuple[pd.DataFrame, list[str]] | None:
    """Return the votes in a table with a column per labeler, and a warning that it was read so.

    Return None if the table has no ids, or its other columns do not share their answers as labelers' would, unless this
    layout is `forced`. Without a column of ids, the items are the rows' numbers from 0.
    """
    ids = id_position(table)
    missing = MISSING - classes
    places = [
        p
        for p, name in enumerate(table.header)
        if p != ids and name.strip() and plain_name(name) not in (*ITEM_COLUMNS, *TEXT_COLUMNS)
    ]
    answers = [{class_key(cell) for cell in table.cells(place) if cell.strip() not in missing} for place in places]
    if not forced and (ids is None or not _alike([own for own in answers if own])):
        return None
    names = [table.header[place].strip() for place in places]
    if len(set(names)) < len(names):
        raise InputError(f"{table.path} has two columns for one labeler, among {listing(names, 8)}. Keep one each.")
    rows = [
        (line, str(number) if ids is None else row[ids], name, row[place])
        for number, (line, row) in enumerate(zip(table.lines, table.rows, strict=True))
        for place, name in zip(places, names, strict=True)
        if row[place].strip() not in missing
    ]
    warning = f"Read {table.path.name} as a column per labeler: {listing(names)}. An empty or NaN cell is no vote."
    return pd.DataFrame(rows, columns=["line", "item", "labeler", "label"]).assign(question="", counted=True), [warning]


def _alike(answers: list[set[str]]) -> bool:
    """Return whether there are several columns, each with at least half of its answers in common with others."""
    uses = pd.Series([answer for own in answers for answer in own], dtype=object).value_counts().to_dict()
    return len(answers) > 1 and all(2 * sum(uses[answer] > 1 for answer in own) >= len(own) for own in answers)
