"""Whether more votes still help, judged by a second fit that lacks the latest ones."""

from collections.abc import Callable

import numpy as np

from crewlabel.engine.job import Job
from crewlabel.engine.job_fit import JobFit
from crewlabel.strategies.stopping import is_gain_too_small


def is_settled(now: JobFit, window: int, fit: Callable[[Job], JobFit]) -> bool:
    """Return whether the latest `window` votes that count have gained too little on every question.

    `fit` fits a job as `now` was fitted. So only the votes differ, and not the machines, features or owner's labels.
    """
    job = now.job
    # The answers of one vote share its time. Votes that were set aside gain nothing, which says nothing of the next.
    times = np.unique(np.concatenate([own.time[~job.paused[own.labeler]] for own in job.votes]))
    if len(times) < window:
        return False
    earlier = [own.where(own.time < times[-window]) for own in job.votes]
    before = fit(job.with_votes(earlier, job.standings, job.present))
    return all(_has_gained_too_little(now, before, number, window) for number in range(len(job.questions)))


def _has_gained_too_little(now: JobFit, before: JobFit, number: int, window: int) -> bool:
    labels, earlier, chances = now.labels(number), before.labels(number), now.probabilities(number)
    kind = labels.question_kind
    changed = labels.known & ~(earlier.known & labels.agree_with(earlier.label))
    new, old = (kind.confidence_in(each.label[changed], chances[changed]) for each in (labels, earlier))
    # A rating's label need not be its likeliest step, so a change for the better can lower its chance.
    gains = np.abs(new - old * earlier.known[changed])
    _, by_sizes_alone = kind.likeliest(chances.mean(axis=0, keepdims=True))
    return is_gain_too_small(gains, window, len(chances), 1 - float(by_sizes_alone[0]))
