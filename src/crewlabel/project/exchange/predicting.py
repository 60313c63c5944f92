"""A project's classifier, and labels for items that are not in the project."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from crewlabel.encoders import EncoderSpec
from crewlabel.errors import InputError
from crewlabel.formats.locations import Location
from crewlabel.formats.tables.table import USUAL, Reading
from crewlabel.library.model import Model
from crewlabel.library.tables import labels_table, with_probabilities
from crewlabel.models.classifiers import MultiLabelClassifier, likeliest
from crewlabel.progress import Progress, silent
from crewlabel.project.answers import question_named
from crewlabel.project.folder.storage import Project
from crewlabel.project.items.sources import Source, check_comparable, in_order, read_source
from crewlabel.worker.encoding import encode_source
from crewlabel.worker.refit import Refitter
from crewlabel.worker.state import read_state

_COLLECT = "Run `crewlabel serve`, and label some items."


def project_models(project: Project) -> list[Model]:
    """From all votes so far, one per question that has any."""
    state, panel = Refitter(project).settle(read_state(project))
    models, encoder = [], asdict(project.settings.encoder) if project.settings.encoder else None
    for question, reviews in zip(state.questions, panel.by_question if panel else [], strict=False):
        if any(len(review.record.counted) or len(review.record.gold) for review in reviews):
            parts = tuple(review.fit.classifier() for review in reviews)
            classifier = MultiLabelClassifier(parts) if question.multiple else parts[0]
            models.append(Model(classifier, list(question.classes), question.name, encoder, project.settings.columns))
    if not models:
        raise InputError(f"The project has no votes to learn from yet. {_COLLECT}")
    return models


def project_model(project: Project, question: str | None = None) -> Model:
    name = question_named(project.questions, question).name
    if model := next((model for model in project_models(project) if model.question == name), None):
        return model
    raise InputError(f"The question {name!r} has no votes to learn from yet. {_COLLECT}")


def predict(
    models: Sequence[Model],
    path: Location,
    features: Path | None = None,
    progress: Progress = silent,
    reading: Reading = USUAL,
    *,
    probabilities: bool = False,
) -> tuple[pd.DataFrame, Source]:
    """The labels table of the new items, and what was read. The models are those of one project."""
    encoder = EncoderSpec(**models[0].encoder) if models[0].encoder else None
    source = in_order(read_source(path, features, progress, reading), models[0].columns)
    check_comparable(source, encoder, models[0].n_features_in_)
    if encoder:
        source = encode_source(source, encoder, progress)
    names, tables = [item.name for item in source.items], []
    for model in models:
        chances = model.predict_proba(np.asarray(source.vectors))
        label, confidence = likeliest(chances, multiple=model.multiple)
        table = labels_table(names, model.classes, label, confidence, np.zeros(len(names), int), model.question)
        tables.append(with_probabilities(table, model.classes, chances) if probabilities else table)
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True), source
