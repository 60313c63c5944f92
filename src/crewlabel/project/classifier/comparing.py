"""Scoring every published version on the same answers: the project's random sample as it is now."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from crewlabel.engine.labels import Labels
from crewlabel.library.model import Model, kind_of, model_from_bytes
from crewlabel.models.arrays import blocks
from crewlabel.models.stats.abstention import NO_ANSWERS, HeldOutAnswers
from crewlabel.project.classifier.sample import RandomSample, random_samples
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.folder.vectors import VectorFile, joined_vectors
from crewlabel.project.review.frozen_labels import thawed
from crewlabel.store import model_versions

_FEW = 0.005  # the share of the sample that may lack its vector, as unreadable items do. Those count as wrong.
_NO_SAMPLE = "There is no random sample with answers."
_NO_VECTORS = "The project has no features of the sample as this version reads it, since its encoding has changed."


@dataclass(frozen=True)
class Score:
    """How well a classifier answers one question on new items, as measured on so many random `answers`.

    `accuracy`, from `low` to `high`, holds if it answers all. To keep an accuracy it answers the share `coverage`,
    and is right on `answered_accuracy` of those. `note` says why figures are missing.
    """

    question: str
    answers: int
    accuracy: float | None = None
    low: float | None = None
    high: float | None = None
    coverage: float | None = None
    answered_accuracy: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Version:
    """A published version, with the accuracy that it has `promised` to keep, and a score for each of its questions."""

    version: int
    time: str
    live: bool
    promised: float | None
    scores: list[Score]


def score_of(model: Model, scored: HeldOutAnswers, accuracy: float | None) -> Score:
    """Return the score of one question's classifier on these answers. It abstains by its own threshold."""
    if (measured := scored.accuracy()) is None:
        return Score(model.question, 0, note=_NO_SAMPLE)
    threshold = 0 if accuracy is None else model.held_out.threshold(accuracy)
    weight = scored.weight * (scored.confidence >= threshold)
    on_answered = float(weight @ scored.right / weight.sum()) if weight.any() else None
    return Score(model.question, len(scored), *measured, float(weight.sum() / scored.weight.sum()), on_answered)


def compared_versions(project: ProjectStorage) -> list[Version]:
    """Return the versions that are kept, oldest first."""
    project, found = project.pinned(), []
    with project.database.reading() as tx:
        stored = model_versions.read_all(tx)
        samples = {own.question.name: own for own in random_samples(tx)} if stored else {}
        for number, published_at, accuracy, live in stored:
            model = model_from_bytes(model_versions.file_of(tx, number, "model"))
            scores = []
            for part, labels in zip(model.parts, thawed(model_versions.file_of(tx, number, "labels")), strict=True):
                scored = _scored(project, part, labels, samples[part.question])
                unknown = Score(part.question, 0, note=_NO_VECTORS)
                scores.append(unknown if scored is None else score_of(part, scored, accuracy))
            time = datetime.fromtimestamp(published_at, UTC).isoformat(timespec="seconds")
            found.append(Version(number, time, live, accuracy, scores))
    return found


def _scored(project: ProjectStorage, model: Model, held_out: Labels, sample: RandomSample) -> HeldOutAnswers | None:
    """Score a version on the sample, or return None if it cannot read the sample's items.

    Those that have trained it get their `held_out` labels, and the others its own prediction.
    """
    items, kind = sample.items, kind_of(model)
    if not len(items):
        return NO_ANSWERS
    label, confidence = kind.label_array([[]] * len(items), len(model.classes)), np.full(len(items), np.nan)
    _, rows, own_rows = np.intersect1d(items, held_out.items, assume_unique=True, return_indices=True)
    label[rows], confidence[rows] = held_out.label[own_rows], held_out.confidence[own_rows]
    others, vectors = np.delete(np.arange(len(items)), rows), _vectors_for(project, model)
    readable = others[vectors.ready(items[-1] + 1)[items[others]]] if vectors else others[:0]
    if len(others) - len(readable) > _FEW * len(items):
        return None
    for part in (readable[block] for block in blocks(len(readable), model.n_features_in_)):
        assert vectors is not None
        label[part], confidence[part] = kind.likeliest(model.predict_proba(vectors.read(items[part])))
    none = np.zeros(len(items), int)
    return sample.scored(Labels(model.question, held_out.classes, items, label, confidence, none, none > 0, kind.name))


def _vectors_for(project: ProjectStorage, model: Model) -> VectorFile | None:
    """Return the items' vectors as a version would compute them, or None if the project's are of another kind."""
    setup = project.setup
    if list(model.shown_columns) != setup.shown_columns or bool(model.encoder) != bool(setup.encoder):
        return None
    if model.spec is None:
        return project.vectors if model.n_features_in_ == setup.width else None
    return joined_vectors([project.vectors_of_part(part) for part in model.spec.parts])
