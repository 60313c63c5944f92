"""What a classifier says of the pool's own items when they are as new to it as any other."""

import numpy as np

from crewlabel.engine.job_fit import JobFit
from crewlabel.engine.labels import Labels
from crewlabel.models.arrays import Ints, blocks

_FOLDS = 10


def trained_on(fit: JobFit, number: int) -> Ints:
    """Return the items on which, or on whose copies, people or the owner's machines have answered a question."""
    job = fit.job
    answered = np.zeros(len(job.pool), dtype=bool)
    for subproblem, own in zip(job.subproblems[number], fit.fits[number], strict=True):
        answered[subproblem.record.counted.item] = answered[subproblem.record.gold.item] = True
        for output in own.machines.outputs if own.machines else ():
            answered[job.pool.encoded[output.rows]] |= not output.is_fallback
    return np.flatnonzero(job.pool.kept & (answered | answered[job.pool.original]))


def held_out_labels(fit: JobFit, number: int, items: Ints) -> Labels:
    """Label these ascending items, each by a classifier that has had no answer on it from anybody, machines included.

    The pool is divided into folds, with copies in the fold of their original. An item without a vector gets no label.
    """
    pool, question = fit.job.pool, fit.job.questions[number]
    assert pool.features is not None
    folds = (np.random.default_rng(0).permutation(len(pool)) % _FOLDS)[pool.original]
    found, is_encoded = Labels.unknown(question, items), pool.ready[items]
    for fold in np.unique(folds[items[is_encoded]]):
        classifier = fit.classifier(number, without=folds[pool.encoded] == fold)
        rows = np.flatnonzero(is_encoded & (folds[items] == fold))
        for part in (rows[own] for own in blocks(len(rows), classifier.width)):
            chances = classifier.probabilities(pool.features(items[part])[:])[:, : len(question.classes)]
            found.label[part], found.confidence[part] = question.kind.likeliest(chances)
    return found
