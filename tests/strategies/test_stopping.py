import numpy as np
import pytest
from support.data import CLASSES, blobs

from crewlabel import Learner
from crewlabel.strategies.stopping import is_gain_too_small, is_look_due, votes_to_reach
from crewlabel.study.crowds import SimulatedLabeler, careful_crowd

VOTES = np.arange(0, 2001, 20)
FEATURES, _NUMBERS = blobs(600)
TRUTH = np.array(CLASSES)[_NUMBERS]
CROWD = careful_crowd(8, 0.05, 0.2)


@pytest.mark.parametrize(
    ("gains", "window", "n_labels", "blind_error", "expected"),
    [
        ([0.8] * 10, 400, 4000, 0.8, True),
        ([0.8] * 100, 400, 100_000, 0.8, False),
        ([0.8] * 10, 4000, 400, 0.8, False),
        ([0.8] * 10, 400, 4000, 0.05, False),
        ([0.2] * 3, 1000, 100, 0.5, False),
        ([], 200, 10, 0.0, True),
    ],
    ids=["little", "much for the votes", "much for the pool", "much for a rare class", "a lull", "nothing"],
)
def test_a_gain_is_too_small_only_by_every_measure(gains, window, n_labels, blind_error, expected):
    assert is_gain_too_small(np.array(gains), window, n_labels, blind_error) == expected


def test_looks_come_after_every_tenth_more_votes_however_often_refits_do():
    for step in (1, 20):
        assert sum(is_look_due(count, count + step) for count in range(1000, 2000, step)) == 7


def vote_until_settled(learner, truth):
    rng, answers = np.random.default_rng(0), [str(each) for each in truth]
    while not learner.is_settled():
        for member in CROWD * 8:
            row = learner.ask(member.name)
            learner.tell(member.name, row, member.answer(answers[row], CLASSES, rng))
    return learner.labels()


def test_good_features_settle_before_most_items_have_a_vote():
    labels = vote_until_settled(Learner(FEATURES, CLASSES), TRUTH)
    assert (labels["votes"] == 0).mean() > 0.5
    assert (labels["label"] == TRUTH).mean() > 0.98


@pytest.mark.parametrize("width", [0, 8], ids=["no features", "useless features"])
def test_without_good_features_every_item_gets_its_votes(width):
    labels = vote_until_settled(Learner(np.random.default_rng(1).normal(size=(200, width)), CLASSES), TRUTH[:200])
    assert labels["votes"].min() >= 1
    assert (labels["label"] == TRUTH[:200]).mean() > 0.98


def test_a_flood_of_votes_that_are_set_aside_settles_nothing():
    learner, rng = Learner(np.zeros((600, 0)), CLASSES, careless="off"), np.random.default_rng(0)
    for member, rows in (CROWD[0], range(300)), (SimulatedLabeler("bad", careless="random"), range(300)):
        for row in rows:
            learner.tell(member.name, row, member.answer(str(TRUTH[row]), CLASSES, rng))
    learner.pause("bad")
    assert not learner.is_settled()


def test_every_question_must_be_settled():
    learner, rng = Learner(FEATURES, CLASSES, multi_label={"tags": ["a", "b"]}), np.random.default_rng(0)
    alone = Learner(FEATURES, CLASSES)
    for row in range(400):
        tags = [tag for tag in "ab" if rng.random() < 0.5]
        learner.tell(f"simulated-{row % 3}", row, {"label": CLASSES[0], "tags": tags})
        alone.tell(f"simulated-{row % 3}", row, CLASSES[0])
    assert alone.is_settled()
    assert not learner.is_settled()


def test_the_forecast_extends_a_power_law_but_not_far():
    estimate = 1 - 0.1 * np.sqrt(2000 / np.maximum(VOTES, 20))
    assert [votes_to_reach(target, VOTES, estimate) for target in (0.8, 0.95, 0.999)] == [0, 6000, None]
    assert votes_to_reach(0.95, VOTES, np.full(len(VOTES), 0.9)) is None
