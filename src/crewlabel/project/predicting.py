"""Labels for items that are not in the project."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from crewlabel.encoders import EncoderSpec
from crewlabel.errors import InputError
from crewlabel.project.encoding import encode_files, open_encoder
from crewlabel.project.folder import Project
from crewlabel.project.progress import Progress, silent
from crewlabel.project.refitting import Refitter
from crewlabel.project.sources import Source, check_comparable, read_source
from crewlabel.project.state import read_state
from crewlabel.tables import labels_table

_CHUNK = 16


def predict(
    project: Project, path: Path, features: Path | None = None, progress: Progress = silent
) -> tuple[pd.DataFrame, Source]:
    """The labels table of the new items, by a model of all votes so far, and what was read."""
    state, refitter = read_state(project), Refitter(project)
    if not any(np.isin(votes.item, state.encoded).any() for votes in state.votes.values()):
        raise InputError("The project has no votes to learn from yet. Run `crewlabel serve`, and label some items.")
    source = read_source(path, features, progress)
    check_comparable(source, project.settings)
    if project.settings.encoder:
        source = _encoded(source, project.settings.encoder, progress)
    names, tables = [item.name for item in source.items], []
    for question in project.questions:
        fit = refitter.fit(state, question)
        assert fit is not None
        assert source.vectors is not None
        chances = fit.predict(source.vectors)
        label, confidence, no_votes = chances.argmax(axis=1), chances.max(axis=1), np.zeros(len(names), int)
        tables.append(labels_table(names, question.classes, label, confidence, no_votes, question.name))
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True), source


def _encoded(source: Source, spec: EncoderSpec, progress: Progress) -> Source:
    encoder, blocks = open_encoder(spec), []
    failed: dict[str, str] = {}
    for start in range(0, len(source.items), _CHUNK):
        chunk = source.items[start : start + _CHUNK]
        vectors, failures = encode_files(encoder, [item.content for item in chunk])
        blocks.append(vectors)
        failed |= {chunk[position].name: reason for position, reason in failures.items()}
        progress("Encoding photos", start + len(chunk), len(source.items))
    items = [item for item in source.items if item.name not in failed]
    return replace(source, items=items, left_out=source.left_out | failed, vectors=np.concatenate(blocks))
