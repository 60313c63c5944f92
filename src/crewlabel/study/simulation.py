"""The simulation in which a method questions a simulated crowd."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from crewlabel.study.crowds import SimulatedLabeler
from crewlabel.study.replay import Method, refit_period


def simulate(
    method: Method,
    crowd: Sequence[SimulatedLabeler],
    truth: Sequence[str],
    budgets: Sequence[int],
    seed: int,
    period: int | None = None,
) -> Iterator[pd.DataFrame]:
    """Yield the method's labels table as each of the rising `budgets` is spent. `truth` has a class per row.

    People arrive at random, by their speed. A refit comes after every `period` votes, by default as in a replay.
    """
    rng = np.random.default_rng(seed)
    classes = sorted(set(truth))
    at_work = list(crowd)
    period = period or refit_period(len(truth))
    spent = 0
    cast: Counter[str] = Counter()
    for budget in budgets:
        while spent < budget and at_work:
            labeler = _arrival(at_work, rng)
            row = method.ask(labeler.name)
            if row is None:
                at_work.remove(labeler)
                continue
            method.tell(labeler.name, row, labeler.answer(truth[row], classes, rng, cast[labeler.name]))
            cast[labeler.name] += 1
            spent += 1
            if spent % period == 0:
                method.refit()
        yield method.labels()


def _arrival(at_work: list[SimulatedLabeler], rng: np.random.Generator) -> SimulatedLabeler:
    """Draw the labeler who comes next, in proportion to their speed."""
    speeds = np.array([labeler.speed for labeler in at_work])
    if np.ptp(speeds):
        return at_work[int(rng.choice(len(speeds), p=speeds / speeds.sum()))]
    return at_work[int(rng.integers(len(speeds)))]
