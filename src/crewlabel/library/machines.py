"""Machines in memory: their predictions as the models take them, and what users are told of each."""

import os
import warnings
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.tables.frames import table_of
from crewlabel.formats.tables.table import cell_text
from crewlabel.formats.votes.predictions import PredictionTable, read_predictions
from crewlabel.library.model import Model
from crewlabel.machines.tables import of_known_items, rows_where, scores_for
from crewlabel.models.arrays import Floats, Mask
from crewlabel.models.machines.findings import findings_on
from crewlabel.models.machines.output import MachineOutput
from crewlabel.questions import DEFAULT_KIND
from crewlabel.strategies import Fit
from crewlabel.strategies.pooled import PooledFit

Predictions = pd.DataFrame | str | os.PathLike[str]


@dataclass(frozen=True)
class MachineReport:
    """How well one machine answers one question.

    It has answered `items`, of which people have `checked` some. The estimates are None until they have checked 20.
    `weak_classes` gives, for each class that it mostly misses, the answer that it gives instead. `flaw` is None, or
    says that it repeats one answer, repeats another machine or guesses.
    """

    machine: str
    question: str
    items: int
    checked: int
    accuracy: float | None
    accuracy_low: float | None
    accuracy_high: float | None
    weak_classes: dict[Any, Any]
    flaw: str | None


def reports_on(
    fit: Fit, names: Sequence[str], classes: Sequence[Hashable], question: str, asked: Mask | None = None
) -> list[MachineReport]:
    """Return a report on each of a fit's machines, which have these `names`.

    If the question applies only to some items, `asked` marks them, and the reports are about those.
    """
    if not isinstance(fit, PooledFit) or fit.machines is None:
        return []
    outputs = [each if asked is None else each.where(asked[each.rows]) for each in fit.machines.outputs]
    findings = findings_on(outputs, fit.probabilities(), fit.model.held_out(), fit.votes, fit.gold)
    reports = []
    for number, found in enumerate(findings):
        flaw = {
            None: None,
            "constant": f"always answers {classes[outputs[number].labels[0]] if found.items else ''}",
            "copy": f"repeats the answers of {names[found.original or 0]}",
            "chance": "is no better than chance",
        }[found.flaw]
        accuracy, low, high = found.accuracy or (None, None, None)
        weak = {classes[missed]: classes[instead] for missed, instead in found.weak.items()}
        reports.append(
            MachineReport(names[number], question, found.items, found.checked, accuracy, low, high, weak, flaw)
        )
    return reports


def machines_table(reports: Iterable[MachineReport]) -> pd.DataFrame:
    """Return the machines table, with a row per machine and question."""
    table = pd.DataFrame(map(asdict, reports), columns=[each.name for each in fields(MachineReport)])
    return table.astype(dict.fromkeys(["accuracy", "accuracy_low", "accuracy_high"], float))


def table_in(predictions: Predictions | PredictionTable, question: str, classes: Iterable[Hashable]) -> PredictionTable:
    """Read the predictions on one question from a DataFrame or a file."""
    if isinstance(predictions, pd.DataFrame | str | os.PathLike):
        source = table_of(predictions) if isinstance(predictions, pd.DataFrame) else Path(predictions)
        predictions = read_predictions(source, classes={question: list(map(cell_text, classes))})
    if not isinstance(predictions, PredictionTable):
        raise InputError(
            f"Predictions must be a DataFrame or a table's path, not a {type(predictions).__name__}. Give the column "
            "item, and either label (and perhaps confidence) or a p_CLASS per class."
        )
    asked = predictions.rows["question"].unique().tolist()
    if len(asked) > 1 and question not in asked:
        raise InputError(f"The predictions are on the questions {listing(asked)}. Give those on one question.")
    return rows_where(predictions, (predictions.rows["question"] == question) | (len(asked) == 1))


def table_of_model(model: Model, items: Sequence[str], chances: Floats) -> PredictionTable:
    """Return the probabilities that a classifier gives to these items as a table of predictions."""
    rows = pd.DataFrame({"item": items, "question": model.question, "label": "", "confidence": np.nan})
    names = [cell_text(name) for name in model.classes]
    return PredictionTable(Path("the model"), rows.assign(line=range(1, len(rows) + 1)), names, chances)


def output_of(table: PredictionTable, items: Iterable[Hashable], classes: Sequence[Hashable]) -> MachineOutput:
    """Return a table's predictions by the rows of `items` and the places of `classes`."""
    places = {cell_text(item): row for row, item in enumerate(items)}
    table = of_known_items(table, places)
    for warning in table.warnings:
        warnings.warn(warning, stacklevel=3)
    numbers = {cell_text(name): number for number, name in enumerate(classes)}
    scores = scores_for(table, DEFAULT_KIND, numbers, max(len(classes), 2))
    rows = table.rows["item"].map(places).to_numpy(np.intp)
    return DEFAULT_KIND.machine_outputs(np.sort(rows), scores[np.argsort(rows)])[0]
