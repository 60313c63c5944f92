"""Adding the predictions that the owner has: a table, Label Studio's tasks, or a classifier."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from crewlabel.encoders import stored_spec
from crewlabel.engine.question import Question
from crewlabel.errors import InputError, listing
from crewlabel.formats.tables.table import ReadOptions, TableSource
from crewlabel.formats.votes.layout import Known
from crewlabel.formats.votes.predictions import PredictionTable, read_predictions
from crewlabel.library.machines import table_of_model
from crewlabel.library.model import Model, load_model
from crewlabel.machines import MachineKind
from crewlabel.machines.tables import by_machine, of_known_classes, of_known_items, rows_where, scores_for
from crewlabel.models.arrays import Floats, blocks
from crewlabel.project.answers import question_named
from crewlabel.project.encoding.joining import can_provide, vectors_by
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.machines.managing import register
from crewlabel.store import items, predictions, project_row, questions


def import_predictions(
    project: ProjectStorage,
    name: str,
    source: TableSource,
    question: str | None,
    reading: ReadOptions,
    encode: Callable[[], object],
) -> tuple[list[str], list[str]]:
    """Store a machine's predictions, in place of its earlier ones for those items. Return its name, and warnings.

    A table with several machines gives a name for each. `question` is the one for rows that name none. A model file
    needs the items' features, which `encode` provides.
    """
    with project.database.reading() as tx:
        texts = items.texts(tx)
    asked = project.questions
    if isinstance(source, Path) and source.suffix.lower() == ".npz":
        model = load_model(source)
        parts = [model.part(question)] if question and len(model.parts) > 1 else model.parts
        read = [_predicted(project, own, list(texts), encode) for own in parts]
        if question or len(asked) == len(parts) == 1:
            read = [replace(table, rows=table.rows.assign(question="")) for table in read]
    else:
        read = [_read(source, reading, texts, asked, question)]
    numbers = {item: number for number, item in enumerate(texts)}
    tables = [named for table in read for named in by_machine(name, table).items()]
    with project.database.writing(slow=True) as tx:
        project_row.read(tx, lock=True)
        asked = questions.read(tx)
        for each, own in tables:
            machine = register(tx, project.setup, each, MachineKind.PREDICTIONS, {"descriptions": []})
            for target, fitting, scores in _scores(own, asked, question):
                predictions.store(tx, machine, target, fitting.rows["item"].map(numbers).tolist(), scores)
    return list(dict(tables)), [warning for table in read for warning in table.warnings]


def checked_predictions(
    project: ProjectStorage, source: TableSource, question: str | None, reading: ReadOptions
) -> PredictionTable:
    """Read a table of predictions and check that it fits the project, without storing it."""
    with project.database.reading() as tx:
        texts = items.texts(tx)
    return _read(source, reading, texts, project.questions, question)


def _read(
    source: TableSource, reading: ReadOptions, texts: dict[str, str], asked: list[Question], question: str | None
) -> PredictionTable:
    def fitted(table: PredictionTable) -> PredictionTable:
        table = of_known_items(table, texts)
        parts = [part for own in by_machine("", table).values() for _, part, _ in _scores(own, asked, question)]
        warnings = list(dict.fromkeys(warning for own in parts for warning in own.warnings))
        if len(machines := table.rows["machine"].unique()) > 1:
            warnings.append(f"{table.path.name} holds the models {listing(machines)}. Each becomes a machine.")
        kept = table.rows.index.isin(np.concatenate([own.rows.index for own in parts]))
        return replace(rows_where(table, kept), warnings=warnings)

    classes = {each.name: each.classes for each in ([question_named(asked, question)] if question else asked)}
    return read_predictions(source, Known(reading, texts, classes), fitted)


def _scores(
    table: PredictionTable, asked: list[Question], question: str | None
) -> list[tuple[Question, PredictionTable, Floats]]:
    """Return for each question in the table the predictions that answer it, and their scores as (items, classes)."""
    found = []
    for named in table.rows["question"].unique().tolist():
        target = question_named(asked, named or question)
        by_name = {each: target.numbers[id_] for each, id_ in target.ids.items()}
        own = of_known_classes(rows_where(table, table.rows["question"] == named), target.kind, by_name)
        found.append((target, own, scores_for(own, target.kind, by_name, len(target.classes))))
    return found


def _predicted(
    project: ProjectStorage, model: Model, names: list[str], encode: Callable[[], object]
) -> PredictionTable:
    """Return what a classifier says about the items that have features."""
    project = project.pinned()
    setup = project.setup
    encoder = stored_spec(model.encoder) if model.encoder and setup.encoder else None
    if not (can_provide(setup, encoder) if encoder else model.n_features_in_ == setup.width):
        raise InputError(
            "This model was trained on other features than the project has. Predict the items' labels with it, and "
            "add that table instead."
        )
    encode()
    vectors = vectors_by(project, encoder) if encoder else project.vectors
    rows = np.flatnonzero(vectors.ready(len(names)))
    parts = (pd.DataFrame(vectors.read(rows[part]), columns=setup.columns) for part in blocks(len(rows), vectors.width))
    chances = np.concatenate([model.predict_proba(part if setup.columns else part.to_numpy()) for part in parts])
    return table_of_model(model, [names[row] for row in rows], chances)
