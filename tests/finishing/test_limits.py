import itertools

import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_score, recall_score

from crewlabel import InputError
from crewlabel.library.targets import NamedQuestion, parse_targets, targets_as_text
from crewlabel.models.stats.risk import RiskBudget
from crewlabel.models.stats.unseen_errors import Limit
from crewlabel.strategies.finishing.targets import Sizes, Target


def chance_of_failing(limit, n_errors=1500):
    """The exact chance that the unseen errors ever pass the bound, over every row of coin flips."""
    bounds = np.array([limit.most_unseen(seen) for seen in range(n_errors + 1)])
    alive = np.zeros(n_errors + 1)  # by the number of errors seen
    alive[0] = 1
    for flips in range(1, n_errors + 1):
        alive = (1 - limit.rate) * alive + limit.rate * np.roll(alive, 1)
        alive[flips - np.arange(n_errors + 1) > bounds] = 0
    return 1 - alive.sum()


@pytest.mark.parametrize(("rate", "unseen"), [(0.03, 100), (0.1, 115), (0.3, 10), (0.5, 2), (0.2, 600)])
def test_a_limit_fails_no_more_often_than_its_risk_wherever_the_walk_stops(rate, unseen):
    limit = Limit.planned(rate, 0.05, unseen)
    assert chance_of_failing(limit) <= 0.05
    assert chance_of_failing(Limit(rate, 0.05, limit.seen + 1, unseen)) > 0.045


def test_the_two_directions_of_a_limit_agree():
    limit = Limit.planned(0.1, 0.05, 115)
    for unseen in range(300):
        seen = limit.most_seen(unseen)
        assert seen < 0 or limit.most_unseen(seen) <= unseen
        assert limit.most_unseen(seen + 1) > unseen


def test_all_rounds_together_take_the_stated_risk():
    assert 0.0499 < sum(RiskBudget(rounds=number).for_round for number in range(1000)) < 0.05


@pytest.mark.parametrize("labels", [[0, 0, 0, 1, 1, 2], [0, 1, 1, 1, 1, 1]])
def test_no_truth_puts_a_measure_below_its_bound(labels):
    labels = np.array(labels)
    sizes = Sizes.of(labels, np.ones(6), 6, 3)
    for truth in map(np.array, list(itertools.product(range(3), repeat=6))[::7]):
        true = {
            Target("accuracy", 0.5): (truth == labels).mean(),
            Target("recall", 0.5, label=0): recall_score(truth == 0, labels == 0, zero_division=1),
            Target("precision", 0.5, label=1): precision_score(truth == 1, labels == 1),
            Target("macro-F1", 0.5): f1_score(truth, labels, labels=range(3), average="macro", zero_division=1),
        }
        for target, value in true.items():
            assert target.bound(int(target.errors(labels, truth).sum()), sizes) <= value + 1e-9


QUESTIONS = [NamedQuestion("kind", {"spam": 0, "out in the open": 1}), NamedQuestion("mood", {"glad": 0, "spam": 1})]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Recall of  Glad = 90 %", [Target("recall", 0.9, 1, 0)]),
        ("precision of out in the open 0,8", [Target("precision", 0.8, 0, 1)]),
        ("recall of spam in mood .9;\nmacro f1 in kind: 0.5;", [Target("recall", 0.9, 1, 1), Target("macro-F1", 0.5)]),
        ({"accuracy": 0.9}, [Target("accuracy", 0.9, 0), Target("accuracy", 0.9, 1)]),
    ],
)
def test_targets_are_read_as_people_type_them(text, expected):
    assert parse_targets(None, targets_as_text(text), QUESTIONS) == expected


@pytest.mark.parametrize("text", ["recall 0.9", "recall of ham 0.9", "accuracy", "accuracy 90", "accuracy 100%"])
def test_anything_else_is_refused_with_the_right_form(text):
    with pytest.raises(InputError, match="recall of CLASS"):
        parse_targets(None, text, QUESTIONS)
