"""What is measured, by which runs, and against which bound."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from report import share

from job.pools import Pool
from job.runs import TARGET, Run

Curves = Sequence[pd.Series]  # for each seed, the share of right labels by the number of answers

SHARES = (0.0125, 0.025, 0.05, 0.1, 0.15, 0.25)  # answers per item, at which we and the peers are scored
_LONGER = (*SHARES, 0.5, 1)
_CROWDS = (
    *("bluebird", "duck", "sdogs10h", "weather", "face_sentiment", "dog", "rte", "music_genre", "labelme"),
    *("zencrowd_us", "product", "sentiment_polarity", "adult", "trec"),
)


class Verdict(NamedTuple):
    found: str
    is_met: bool


@dataclass(frozen=True)
class Measure:
    """A row of the results. `judge` gets the pool, and the curves of each of the `runs`."""

    part: str
    title: str
    bound: str
    runs: Sequence[Run]
    judge: Callable[..., Verdict]
    seeds: int

    @property
    def pool(self) -> Pool:
        return self.runs[0].pool


def crowd_run(pool: Pool, *, predictions: bool = False) -> Run:
    """The one run with a budget that serves all measures on a pool."""
    return Run(pool, "crowd", _LONGER if pool.folder.name == "stance" else SHARES, predictions)


def accuracy_at(curves: Curves, answers: Sequence[int]) -> np.ndarray:
    """The mean over the seeds. After a project has stopped, its labels stay as they were."""
    return np.mean([np.interp(answers, curve.index, curve) for curve in curves], axis=0)


def measures(folder: Path) -> Iterator[Measure]:
    """Every measure of our own runs, on the data sets in a folder."""
    pool = functools.cache(lambda name: Pool(folder / name))
    for name, bound in (("sentiment_polarity", 0.83), ("banking77", 0.77)):
        title, judge = "Right, with one vote on a random tenth", functools.partial(_right_at, 0.1, bound)
        yield Measure("random", title, share(bound), [Run(pool(name), "random", (0.1,))], judge, seeds=3)
    for name, per_item, bound in (("sentiment_polarity", 0.025, 0.81), ("banking77", 0.1, 0.88)):
        title = f"Right, with {per_item} votes per item that we choose"
        judge = functools.partial(_right_at, per_item, bound)
        yield Measure("chosen", title, share(bound), [crowd_run(pool(name))], judge, seeds=3)

    stance = pool("stance")
    runs = [
        crowd_run(stance, predictions=True),
        crowd_run(stance),
        Run(stance, "all", predictions=True),
        Run(stance, "all"),
    ]
    title = "GPT-4o with votes against the better of the two alone, at the worst budget"
    yield Measure("machine", title, "-.010", runs, _against_each_alone, seeds=2)
    title = "Right of the other items, with predictions, a vote on each and 50 labels of the owner's"
    runs = [Run(pool("labelme"), "random", (1,), predictions=True, mended=50)]
    yield Measure("machine", title, share(0.89), runs, _right_after_mending, seeds=3)

    for name, bound in (("sentiment_polarity", 0.42), ("banking77", 0.35), ("labelme", 0.27)):
        runs = [Run(pool(name), "certificate", predictions=name == "labelme")]
        title = f"Answers per item to a certificate of {TARGET:.0%}, the owner alone"
        title += " with predictions" * runs[0].predictions
        yield Measure("certificate", title, share(bound), runs, functools.partial(_to_certificate, bound), seeds=20)

    title, runs = "Votes per item at the stop, with no budget", [Run(Pool(folder / "flowers", (0.05, 0.3)), "crowd")]
    yield Measure("stop", title, ".400, with .990 right", runs, _at_stop, seeds=3)
    for name in _CROWDS:
        runs = [Run(pool(name), "crowd"), Run(pool(name), "all")]
        yield Measure("crowds", "Right at the stop, against all votes", "-.020", runs, _against_all_votes, seeds=1)


def _right_at(per_item: float, bound: float, pool: Pool, curves: Curves) -> Verdict:
    each = [accuracy_at([curve], pool.budgets([per_item]))[0] for curve in curves]
    return Verdict(_with_range(each), np.mean(each) >= bound)


def _against_each_alone(pool: Pool, both: Curves, votes: Curves, all_both: Curves, all_votes: Curves) -> Verdict:
    given = pd.read_csv(pool.folder / "predictions.csv", dtype=str).set_index("item")["label"]
    machine, shares = pool.accuracy(given), (0, *_LONGER)
    together = np.append(accuracy_at(both, pool.budgets(shares)), np.mean(_last(all_both)))
    alone = np.append(accuracy_at(votes, pool.budgets(shares)), np.mean(_last(all_votes)))
    lead = together - np.maximum(alone, machine)
    each = ", ".join(
        f"{at}: {share(own)}/{share(other)}" for at, own, other in zip((*shares, "all"), together, alone, strict=True)
    )
    found = f"{share(lead.min(), '+')}. GPT-4o alone: {share(machine)}. With it/without, by votes per item: {each}"
    return Verdict(found, lead.min() >= -0.01)


def _right_after_mending(_: Pool, curves: Curves) -> Verdict:
    before = np.mean([curve.iloc[0] for curve in curves])
    return Verdict(
        f"{_with_range(_last(curves))}; of all items before: {share(before)}", np.mean(_last(curves)) >= 0.89
    )


def _to_certificate(bound: float, pool: Pool, curves: Curves) -> Verdict:
    per_item, right = _answers_per_item(pool, curves), _last(curves)
    if min(right) < TARGET:
        return Verdict(f"{_with_range(per_item)}; false, with only {share(min(right))} right", is_met=False)
    really = np.mean([curve.ge(TARGET).idxmax() for curve in curves]) / len(pool.items)
    found = f"{_with_range(per_item)}; {share(np.mean(right))} right, and {share(TARGET)} after {share(really)}"
    return Verdict(found, np.mean(per_item) <= bound)


def _at_stop(pool: Pool, curves: Curves) -> Verdict:
    per_item, right = _answers_per_item(pool, curves), np.mean(_last(curves))
    return Verdict(f"{_with_range(per_item)}, with {share(right)} right", np.mean(per_item) <= 0.4 and right >= 0.99)


def _against_all_votes(pool: Pool, stopped: Curves, everything: Curves) -> Verdict:
    right, best = np.mean(_last(stopped)), np.mean(_last(everything))
    spent, recorded = np.mean(_answers_per_item(pool, stopped)), len(pool.votes) / len(pool.items)
    found = f"{share(right - best, '+')}: {share(right)} after {spent:.2f} of {recorded:.2f} votes per item"
    return Verdict(found, right - best >= -0.02)


def _last(curves: Curves) -> list[float]:
    return [curve.iloc[-1] for curve in curves]


def _answers_per_item(pool: Pool, curves: Curves) -> list[float]:
    return [curve.index[-1] / len(pool.items) for curve in curves]


def _with_range(values: Sequence[float]) -> str:
    return share(np.mean(values)) + (f" ({share(min(values))} to {share(max(values))})" if len(values) > 1 else "")
