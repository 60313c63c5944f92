"""One method on one task with one seed, measured as the votes are spent."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from crewlabel.library.learner import Learner
from crewlabel.study.experiments import Experiment
from crewlabel.study.material import Material
from crewlabel.study.methods import Contender, make_method
from crewlabel.study.replay import refit_period, replay
from crewlabel.study.simulation import simulate
from crewlabel.study.tasks import Task, make_task

MEASURES = ("pool_ap", "heldout_ap", "accuracy", "q_careful", "q_careless", "q_auroc")
_STEPS = np.array([1, 2, 3, 4, 6, 8, 10, 12]) / 12  # shares of the budget, closer at first, where curves are steep
_MOST_PER_ITEM = 2.5  # half of what the shares hold; at the end all ways of choosing are alike


@dataclass(frozen=True)
class Trial:
    """One run of one method, on the task that sets the class `positive` against the others, or on all classes."""

    experiment: Experiment
    positive: str | None
    method: str
    seed: int


def perform(material: Material, trial: Trial, budget: int) -> list[dict[str, float]]:
    """Run a trial, and return a row of measures for each step toward the budget."""
    plan = trial.experiment
    task = make_task(material, trial.positive, trial.seed)
    budgets = np.unique(np.ceil(_STEPS * budget).astype(int)).tolist()
    if plan.recorded and task.answers:
        method = make_method(trial.method, task, list(task.answers), trial.seed, plan.careless)
        period = plan.period or refit_period(budget)
        tables = replay(method, task.answers, len(task.truth), budgets, trial.seed, period)
    else:
        crowd = plan.crowd.crowd(task.features, dict(enumerate(task.truth)), budget, trial.seed)
        method = make_method(trial.method, task, [member.name for member in crowd], trial.seed, plan.careless)
        tables = simulate(method, crowd, task.truth, budgets, trial.seed, plan.period or len(crowd))
    has_careless = plan.crowd.careless and not (plan.recorded and task.answers)
    return [
        {"votes": votes, **_measured(method, labels, task), **(dict(_quality(method)) if has_careless else {})}
        for votes, labels in zip(budgets, tables, strict=True)
    ]


def budget_of(material: Material, experiment: Experiment, positives: list[str | None]) -> int:
    """Return the votes to spend: the experiment's, or fewer if its smallest task cannot take so many."""
    tasks = [make_task(material, positive, 0) for positive in positives]
    most = [int(_MOST_PER_ITEM * len(task.truth)) for task in tasks]
    if experiment.recorded:
        most += [sum(map(len, task.answers.values())) for task in tasks if task.answers]
    return min(experiment.votes, *most)


def _measured(method: Contender, labels: pd.DataFrame, task: Task) -> dict[str, float]:
    truth = np.array(task.truth)
    # As in the paper: where labelers have classifiers of their own, the mean over those, each on its share.
    labeler_probabilities = method.own_probabilities() if isinstance(method, Learner) else {}
    views = list(labeler_probabilities.values()) or [method.probabilities()]
    on_pool = [value for view in views for value in _precisions(view, truth[view.index], task.scored)]
    held_out = _precisions(method.probabilities(task.test_features), np.array(task.test_truth), task.scored)
    return {
        "pool_ap": float(pd.Series(on_pool, dtype=float).mean()),
        "heldout_ap": float(pd.Series(list(held_out), dtype=float).mean()),
        "accuracy": float((labels["label"].to_numpy() == truth).mean()),
    }


def _precisions(chances: pd.DataFrame, truth: np.ndarray, classes: list[str]) -> Iterator[float]:
    for name in classes:
        in_class = truth == name
        if in_class.any():
            yield average_precision_score(in_class, chances[name].to_numpy())


def _quality(method: Contender) -> Iterator[tuple[str, float]]:
    """Yield the measures, by name, of how well Q tells the careless simulated labelers from the careful."""
    if not isinstance(method, Learner):
        return
    table = method.labelers().dropna(subset="quality")
    careless = table["labeler"].str.startswith("careless")
    if 0 < careless.sum() < len(table):
        yield "q_careful", float(table["quality"][~careless].mean())
        yield "q_careless", float(table["quality"][careless].mean())
        yield "q_auroc", float(roc_auc_score(~careless, table["quality"]))
