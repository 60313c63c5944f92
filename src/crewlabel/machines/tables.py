"""Turning a table of predictions into scores for a question's classes."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.votes.predictions import PredictionTable
from crewlabel.formats.votes.spelling import spellings
from crewlabel.formats.votes.vote_tables import require
from crewlabel.machines import USUAL_CONFIDENCE
from crewlabel.models.arrays import Floats, Mask
from crewlabel.questions import QuestionKind


def rows_where(table: PredictionTable, keep: "Mask | pd.Series[bool]") -> PredictionTable:
    """Return the table with the rows that a mask selects, and without the classes that those have no score for."""
    scores = table.scores[np.asarray(keep)]
    used = np.flatnonzero(~np.isnan(scores).all(axis=0))
    names = [table.names[column] for column in used]
    return replace(table, rows=table.rows[np.asarray(keep)], names=names, scores=scores[:, used])


def of_known_items(table: PredictionTable, items: Collection[str]) -> PredictionTable:
    """Return the predictions for these items, with a warning if there are others. Refuse a table with none of them."""
    known = np.array([name in items for name in table.rows["item"].tolist()])
    if not known.any():
        require(table.path, table.rows, "item", items, "items", f"The ids should be like {next(iter(items))!r}.")
    others = table.rows["item"][~known].unique().tolist()
    warnings = [f"Left out the predictions for {listing(others)}, which are not among the items."] if others else []
    return replace(rows_where(table, known), warnings=table.warnings + warnings)


def scores_for(table: PredictionTable, kind: QuestionKind, numbers: Mapping[str, int], n_classes: int) -> Floats:
    """Return the scores, (rows, classes), with NaN where a row says nothing. `numbers` has each class's by name.

    A row's probabilities are used if it has any, and otherwise its label.
    """
    scores = np.full((len(table.rows), n_classes), np.nan, dtype=np.float32)
    spelt = spellings(table.names, list(numbers))[0]
    if unknown := [f"p_{name}" for name in table.names if spelt[name] not in numbers]:
        raise InputError(
            f"In {table.path}, the columns {listing(unknown)} name no class. Rename or remove them. "
            f"The classes are {listing(numbers, 20)}.",
            code="unknown_label",
            values=unknown,
        )
    for name, column in zip(table.names, table.scores.T, strict=True):
        known = scores[:, numbers[spelt[name]]]  # classes that were merged add up
        scores[:, numbers[spelt[name]]] = np.where(np.isnan(known), column, known + np.nan_to_num(column))

    places = np.flatnonzero(np.isnan(scores).all(axis=1))
    rows = table.rows.iloc[places]
    named = {cell: kind.classes_in_cell(cell, numbers) for cell in rows["label"].unique().tolist()}
    spelt = spellings([name for names in named.values() for name in names], list(numbers))[0]
    fitting = {cell: names for cell, names in named.items() if all(spelt[name] in numbers for name in names)}
    fitting = {cell: names for cell, names in fitting.items() if kind.allows(names)}
    require(table.path, rows, "label", fitting, "labels", f"Give {kind.wanted} {listing(numbers, 20)}.")
    chosen = {cell: [numbers[spelt[name]] for name in names] for cell, names in fitting.items()}
    confidences = rows["confidence"].fillna(USUAL_CONFIDENCE).tolist()
    for place, cell, confidence in zip(places, rows["label"].tolist(), confidences, strict=True):
        scores[place] = kind.scores_of(chosen[cell], confidence, n_classes)
    return scores
