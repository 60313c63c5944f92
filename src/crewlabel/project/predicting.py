"""A project's classifier, and labels for items that are not in the project."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from crewlabel.encoders import EncoderSpec
from crewlabel.errors import InputError
from crewlabel.model import Model
from crewlabel.project.encoding import encode_source, open_encoder
from crewlabel.project.folder import Project
from crewlabel.project.progress import Progress, silent
from crewlabel.project.refitting import Refitter
from crewlabel.project.sources import Source, check_comparable, read_source
from crewlabel.project.state import read_state
from crewlabel.tables import labels_table


def project_model(project: Project) -> Model:
    """From all votes so far."""
    question, encoder = project.questions[0], project.settings.encoder
    review = Refitter(project).settle(read_state(project))[1].get(question.id)
    if review is None or not (len(review.record.counted) or len(review.record.gold)):
        raise InputError("The project has no votes to learn from yet. Run `crewlabel serve`, and label some items.")
    return Model(review.fit.classifier(), list(question.classes), question.name, asdict(encoder) if encoder else None)


def predict(
    model: Model, path: Path, features: Path | None = None, progress: Progress = silent
) -> tuple[pd.DataFrame, Source]:
    """The labels table of the new items, and what was read."""
    encoder = EncoderSpec(**model.encoder) if model.encoder else None
    source = read_source(path, features, progress)
    check_comparable(source, encoder, model.n_features_in_)
    if encoder:
        source = encode_source(source, open_encoder(encoder), progress)
    chances, names = model.predict_proba(np.asarray(source.vectors)), [item.name for item in source.items]
    label, confidence, no_votes = chances.argmax(axis=1), chances.max(axis=1), np.zeros(len(names), dtype=int)
    return labels_table(names, model.classes, label, confidence, no_votes, model.question), source
