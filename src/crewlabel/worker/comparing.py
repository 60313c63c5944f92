"""Comparing encoders by how well each predicts a project's votes."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from scipy.stats import binomtest

from crewlabel.encoders import EncoderSpec
from crewlabel.engine.job import Job
from crewlabel.errors import CrewlabelError, InputError
from crewlabel.models.arrays import Floats, Ints, Mask, side_by_side
from crewlabel.models.orientation import is_marked, orientation_of
from crewlabel.progress import Progress, silent
from crewlabel.project.encoding.changing import encoder_for
from crewlabel.project.encoding.comparing import FEWEST_ITEMS
from crewlabel.project.encoding.joining import encode_joined
from crewlabel.project.encoding.status import EncoderScore, read_comparison, write_comparison
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.file_paths import as_found
from crewlabel.project.items.sources import Source
from crewlabel.questions.base import Answers, QuestionKind, Subproblem
from crewlabel.store import items
from crewlabel.worker.state import State, read_state

_MOST_ITEMS = 1000  # each is encoded by every encoder, and the regression's time is their cube
_RIDGES = np.geomspace(1e-2, 1e2, 9)  # each encoder gets its best, so that one setting favours none


@dataclass(frozen=True)
class _Answers:
    """What people said about one question, as the models see it."""

    kind: QuestionKind
    shares: list[Floats]  # per subproblem, (items, classes): each class's share of the votes, or the owner's label


def compare_waiting(project: ProjectStorage, progress: Progress = silent, threads: int | None = None) -> None:
    """Score the encoders that wait for it, all on the same answers. The caller holds the encoder's lock."""
    while (comparison := read_comparison(project)).waiting:
        job = read_state(project).job
        for name in comparison.waiting:
            try:
                score = _score(project.pinned(), name, job, progress, threads)
                done = replace(comparison, scores=sorted([*comparison.scores, score], key=lambda each: -each.agreement))
            except CrewlabelError as error:
                done = replace(comparison, problems=comparison.problems | {name: str(error)})
            if read_comparison(project) != comparison:  # another was requested meanwhile
                break
            write_comparison(project, comparison := replace(done, waiting=done.waiting[1:]))


def _with_given(state: State) -> Job:
    """Return the job with any given labels as the votes of one more labeler."""
    job, rows = state.job, np.flatnonzero(state.given_classes >= 0)
    if state.given is None:
        return job
    (question, ids), votes, count = state.given, list(job.cast), len(rows)
    own = votes[question]
    added = (rows, np.full(count, len(job.standings)), ids[rows], np.zeros(count), np.ones(count, dtype=bool))
    known = (own.item, own.labeler, own.label, own.time, own.fresh)
    columns: list[Any] = list(map(np.append, known, added))
    votes[question] = Answers(*columns)
    return job.with_votes(votes, [*job.standings, "active"], np.append(job.present, False))


def _sample(job: Job) -> Ints:
    """Return the numbers of a sample of the answered items."""
    records = [each.record for each in chain(*job.subproblems)]
    answered = np.unique(np.concatenate([own.item for record in records for own in (record.counted, record.gold)]))
    return np.sort(np.random.default_rng(0).permutation(answered[job.pool.kept[answered]])[:_MOST_ITEMS])


def _answers(job: Job, numbers: Ints) -> list[_Answers]:
    """Return each question's answers on these items."""
    return [
        _Answers(question.kind, [_shares(each, numbers) for each in subproblems])
        for question, subproblems in zip(job.questions, job.subproblems, strict=True)
    ]


def _shares(subproblem: Subproblem, numbers: Ints) -> Floats:
    """Return each class's share of these items' votes, or the owner's label. An item without either has zeros."""
    record, shares = subproblem.among(numbers), np.zeros((len(numbers), len(subproblem.classes)))
    voted, counts = record.counted.tally(len(subproblem.classes))
    shares[voted] = counts / counts.sum(axis=1, keepdims=True)
    return record.gold.imposed(shares)


def predicts_better(project: ProjectStorage, part: EncoderSpec, progress: Progress, threads: int | None) -> bool:
    """Return whether a further encoder, alone or beside the project's, predicts the answers better than those do.

    It must lead by more than the standard error of the difference.
    """
    job = _with_given(read_state(project))
    answers = _answers(job, numbers := _sample(job))
    new, is_read = _encoded(project, part, numbers, progress, threads)
    is_ready = _is_ready(project, numbers)
    new, usable = new[is_ready[is_read]], is_read & is_ready
    if usable.sum() < FEWEST_ITEMS:
        return False
    present = [own.read(numbers[usable]) for own in project.vectors.parts]
    before = _agreement_by_item(side_by_side(present), usable, answers)
    gains = (_agreement_by_item(own, usable, answers) - before for own in (new, side_by_side([*present, new])))
    return any(gain.mean() > gain.std() / np.sqrt(len(gain)) for gain in gains)


def _agreement_by_item(vectors: Floats, is_read: Mask, answers: list[_Answers]) -> Floats:
    """Return the share of each item's answers that the others' predict. `vectors` are those of the items `is_read`."""
    by_question = [own.kind.agreement(_agreements(vectors, [each[is_read] for each in own.shares])) for own in answers]
    return np.asarray(np.ma.stack(by_question).mean(axis=0).compressed())


def _score(project: ProjectStorage, name: str, job: Job, progress: Progress, threads: int | None) -> EncoderScore:
    vectors, is_read = _vectors(project, name, numbers := _sample(job), progress, threads)
    if is_marked(vectors[:, 0]):  # pairs, of which the project itself may have no vectors
        job = job.with_orientation(numbers[is_read], orientation_of(vectors[:, 0]))
    by_item = _agreement_by_item(vectors, is_read, _answers(job, numbers))
    if len(by_item) < FEWEST_ITEMS:
        raise InputError(f"Only {len(by_item)} of the items with votes can be read. Put their files back.")
    # The interval of a share of right items, which is on the safe side where items are partly right.
    interval = binomtest(round(by_item.sum()), len(by_item)).proportion_ci(method="wilson")
    return EncoderScore(name, float(by_item.mean()), float(interval.low), float(interval.high), len(by_item))


def _agreements(vectors: Floats, subproblems: list[Floats]) -> np.ma.MaskedArray:
    """Return, by subproblem and item, the share of the answers that the other items' answers predict.

    It is masked where an item has no answer.
    """
    found = np.ma.MaskedArray(np.zeros((len(subproblems), len(vectors))), mask=True)
    alike = defaultdict(list)  # those that were answered on the same items need only one regression
    for number, shares in enumerate(subproblems):
        alike[tuple(np.flatnonzero(shares.any(axis=1)).tolist())].append(number)
    for answered, numbers in alike.items():
        if len(rows := list(answered)) > 1:
            targets = [subproblems[number][rows] for number in numbers]
            ends = np.cumsum([own.shape[1] for own in targets])
            predictions = np.hsplit(left_out_predictions(vectors[rows], np.hstack(targets)), ends[:-1])
            for number, shares, predicted in zip(numbers, targets, predictions, strict=True):
                found[number, rows] = shares[np.arange(len(rows)), predicted.argmax(axis=1)]
    return found


def _vectors(
    project: ProjectStorage, name: str, numbers: Ints, progress: Progress, threads: int | None
) -> tuple[Floats, Mask]:
    """Return an encoder's vectors of those of the items that can be read, and a mask of which they are."""
    own = project.setup.encoder
    spec = next((each for each in ([own, *own.parts] if own else []) if each.name == name), None)
    if spec and (is_ready := _is_ready(project, numbers)).all():
        return side_by_side([project.vectors_of_part(part).read(numbers) for part in spec.parts]), is_ready
    return _encoded(project, spec or encoder_for(project, name, None, progress), numbers, progress, threads)


def _is_ready(project: ProjectStorage, numbers: Ints) -> Mask:
    with project.database.reading() as tx:
        return project.vectors.ready(items.count(tx))[numbers]


def _encoded(
    project: ProjectStorage, spec: EncoderSpec, numbers: Ints, progress: Progress, threads: int | None
) -> tuple[Floats, Mask]:
    with project.database.reading() as tx:
        stored = [as_found(project.root, item) for item in items.read_as_seen(tx, numbers.tolist())]
    encoded = encode_joined(Source(stored, []), spec, progress, threads=threads)
    return np.asarray(encoded.vectors), np.array([item.name not in encoded.left_out for item in stored])


def left_out_predictions(vectors: Floats, targets: Floats) -> Floats:
    """Return each row's targets as a ridge regression on all other rows predicts them, with the ridge that errs least.

    With G = (K + λI)⁻¹ for the linear kernel K, row i's prediction is yᵢ − (G y)ᵢ / Gᵢᵢ.
    """
    centred = (vectors - vectors.mean(axis=0)).astype(np.float64)
    kernel = centred @ centred.T
    values, basis = np.linalg.eigh(kernel / (kernel.diagonal().mean() or 1) + 1)  # the 1 is the intercept
    inverses = ((basis / (values + ridge)) @ basis.T for ridge in _RIDGES)
    errors = (inverse @ targets / inverse.diagonal()[:, None] for inverse in inverses)
    return np.asarray(targets - min(errors, key=lambda each: float(np.square(each).sum())))
