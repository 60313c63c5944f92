"""Single runs of the benchmark on careless labelers. True labels make the simulated answers, and score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from runs import BUDGETS, dataset

from crewlabel import Learner
from crewlabel.study.crowds import SimulatedLabeler, careful_crowd
from crewlabel.study.datasets import Dataset
from crewlabel.study.replay import recorded_answers, refit_period, replay
from crewlabel.study.scoring import accuracy

CROWD = 20
MOST_ERROR = {5: 0.25, 2: 0.15}


@dataclass(frozen=True)
class Scenario:
    """A simulated crowd on flowers. `pool` is `whole`, or `skewed`: 80% of it is the first class."""

    classes: int = 5
    kind: str = "random"
    careless: int = 5
    careful_for: int = 0
    votes_each: int = 100
    period: int | None = None
    pool: str = "whole"
    strategy: str = "pooled"

    def crowd(self) -> list[SimulatedLabeler]:
        careful = careful_crowd(CROWD - self.careless, 0.05, MOST_ERROR[self.classes])
        careless = SimulatedLabeler("", 0.1, self.kind, self.careful_for)
        return careful + [replace(careless, name=f"careless-{number}") for number in range(self.careless)]


@dataclass(frozen=True)
class Outcome:
    delays: list[float]  # careless votes until each careless member's pause; infinite without one
    careful: int
    wrongly_paused: int
    accuracy: float


def simulated(folder: Path, scenario: Scenario, seed: int) -> Outcome:
    """Everybody comes `votes_each` times, in random order. A paused person's turn is passed over."""
    rng, crowd = np.random.default_rng(seed), scenario.crowd()
    features, truth = _pool(dataset(folder / "flowers"), scenario, rng)
    classes, names = sorted(set(truth)), [member.name for member in crowd]
    learner = Learner(features, classes, names, scenario.strategy, seed)
    _work(learner, crowd, truth, scenario, rng)
    table = learner.labelers()
    paused, careless = table["status"] == "paused", table["labeler"].str.startswith("careless")
    delays = (table["votes"] - scenario.careful_for).where(paused, np.inf)[careless]
    right = float((learner.labels()["label"] == truth).mean())
    return Outcome(delays.tolist(), int((~careless).sum()), int((paused & ~careless).sum()), right)


def harm(folder: Path, scenario: Scenario, seed: int) -> tuple[float, float]:
    """Accuracy with the careless members and without them, the careful casting the same number of votes."""
    rng, crowd, found = np.random.default_rng(seed), scenario.crowd(), []
    features, truth = _pool(dataset(folder / "flowers"), scenario, rng)
    for members in (crowd, [member for member in crowd if not member.careless]):
        learner = Learner(features, sorted(set(truth)), [member.name for member in members], seed=seed)
        _work(learner, members, truth, scenario, np.random.default_rng(seed))
        found.append(float((learner.labels()["label"] == truth).mean()))
    return found[0], found[1]


def whole_replay(folder: Path, seed: int) -> pd.DataFrame:
    """The labelers table after all recorded votes, with how many each had cast and their true balanced accuracy."""
    data = dataset(folder)
    learner, answers = _learner(data, seed)
    next(replay(learner, answers, len(learner.labels()), [len(data.votes)], seed))
    scored = data.votes.assign(truth=data.votes["item"].map(data.truth)).dropna()
    by_class = (scored["label"] == scored["truth"]).groupby([scored["labeler"], scored["truth"]]).mean()
    recorded = data.votes["labeler"].value_counts()
    return learner.labelers().set_index("labeler").assign(truly=by_class.groupby("labeler").mean(), recorded=recorded)


def replayed_accuracy(folder: Path, careless: str, seed: int) -> list[float]:
    """At each of the budgets, and after all recorded votes."""
    data = dataset(folder)
    learner, answers = _learner(data, seed, careless)
    budgets = [*(round(share * len(data.features)) for share in BUDGETS), len(data.votes)]
    return [accuracy(table, data.truth) for table in replay(learner, answers, len(data.features), budgets, seed)]


def _learner(data: Dataset, seed: int, careless: str = "pause") -> tuple[Learner, dict[str, dict[int, str]]]:
    features = pd.DataFrame(index=data.votes["item"].unique()) if data.features is None else data.features
    answers = recorded_answers(data.votes, features.index)
    return Learner(features, data.classes, answers, seed=seed, careless=careless), answers


def _pool(data: Dataset, scenario: Scenario, rng: np.random.Generator) -> tuple[pd.DataFrame, list[str]]:
    truth = data.features.index.to_series().map(data.truth)
    if scenario.classes == 2 and scenario.votes_each > 1000:  # two flowers alone have too few photos for that
        truth = truth.isin(data.classes[:2]).map({True: "first two", False: "other three"})
    elif scenario.classes == 2:
        truth = truth[truth.isin(rng.choice(data.classes, 2, replace=False))]
    if scenario.pool == "skewed":
        common = truth == truth.min()
        truth = pd.concat([truth[common], truth[~common].sample(common.sum() // 4, random_state=rng)])
    return data.features.loc[truth.index], truth.tolist()


def _work(
    learner: Learner,
    crowd: Sequence[SimulatedLabeler],
    truth: list[str],
    scenario: Scenario,
    rng: np.random.Generator,
) -> None:
    classes, period, cast = sorted(set(truth)), scenario.period or refit_period(len(truth)), [0] * len(crowd)
    for number in rng.permutation(np.repeat(np.arange(len(crowd)), scenario.votes_each)):
        member = crowd[number]
        if (row := learner.ask(member.name)) is not None:
            learner.tell(member.name, row, member.answer(truth[row], classes, rng, cast[number]))
            cast[number] += 1
            if sum(cast) % period == 0:
                learner.refit()
