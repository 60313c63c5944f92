"""What happens where the crowd and a machine disagree. The labelers are simulated."""

import numpy as np
import pandas as pd
import pytest
from support.crowds import crowd_beside_machine, votes_of
from support.data import blobs

from crewlabel import Learner, aggregate


def right(result, truth):
    return (result.labels.set_index("item")["label"].sort_index() == truth).mean()


def trusted(truth, items):
    return pd.DataFrame({"item": items, "label": truth[items]})


def test_a_lone_vote_leaves_the_machines_answer_in_doubt_and_a_second_overrules_it():
    votes, predictions, _ = crowd_beside_machine(machine_is_right=True)
    differs = votes["label"] != predictions["label"]
    alone = aggregate(votes, predictions=predictions)
    is_held = differs & (alone.labels["label"] == predictions["label"])
    assert is_held.sum() > 20
    assert alone.labels["confidence"][is_held].max() < 0.51
    twice = aggregate(pd.concat([votes, votes.assign(labeler=votes["labeler"] + "b")]), predictions=predictions)
    assert (twice.labels["label"] == votes["label"]).all()
    assert twice.split is None


@pytest.mark.parametrize("machine_is_right", [True, False])
def test_ten_labels_of_the_owners_settle_a_dispute_either_way(machine_is_right):
    votes, predictions, truth = crowd_beside_machine(machine_is_right=machine_is_right)
    before = aggregate(votes, predictions={"gpt": predictions})
    assert (before.split.machines, before.split.labelers, before.split.disputed) == (["gpt"], [], 50)
    assert len(before.split.items) == 10
    assert right(before, truth) < 0.95
    after = aggregate(votes, predictions=predictions, trusted=trusted(truth, before.split.items))
    assert right(after, truth) > 0.99
    assert after.split is None


def test_labels_that_the_owner_picked_settle_nothing():
    votes, predictions, truth = crowd_beside_machine(machine_is_right=True)
    asked = aggregate(votes, predictions=predictions).split.items
    split = aggregate(votes, predictions=predictions, trusted=trusted(truth, asked), picked=True).split
    assert len(set(split.items) - set(asked)) == 10


def test_a_useless_machine_loses_without_the_owner():
    features, truth = blobs(300)
    votes = votes_of(truth[:60, None]).assign(labeler=np.arange(60) % 5)
    guesses = pd.DataFrame({"item": range(300), "label": np.random.default_rng(0).integers(3, size=300)})
    result = aggregate(votes, pd.DataFrame(features), predictions=guesses.assign(confidence=0.99))
    assert right(result, truth) > 0.95
    assert result.split is None


def test_a_machine_has_no_say_on_an_item_with_many_votes():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=300)
    votes = votes_of(truth[:, None] ^ (rng.random((300, 7)) < 0.3))
    predictions = pd.DataFrame({"item": range(300), "label": truth | (rng.random(300) < 0.3), "confidence": 0.95})
    assert aggregate(votes, predictions=predictions).labels["label"].equals(aggregate(votes).labels["label"])


def test_without_features_a_class_that_only_the_owner_names_does_not_take_the_pool():
    truth = np.where(np.arange(400) < 30, 2, np.arange(400) % 2)
    learner = Learner(np.zeros((400, 0)), range(3))
    confidence = np.where(truth == 2, 0.4, 0.98)
    learner.add_machine("gpt", pd.DataFrame({"item": range(400), "label": truth % 2, "confidence": confidence}))
    for row in range(24, 34):
        learner.decide(row, truth[row], sampled=True)
    assert (learner.labels()["label"] == truth).mean() > 0.9


@pytest.mark.parametrize("confidence", [0.65, 0.8])
def test_before_any_vote_the_estimate_is_the_machines_own_confidence(confidence):
    learner = Learner(np.zeros((90, 0)), range(3))
    learner.add_machine("gpt", pd.DataFrame({"item": range(90), "label": np.arange(90) % 3, "confidence": confidence}))
    assert learner.estimate().accuracy == pytest.approx(confidence, abs=0.02)


def test_without_features_the_owners_labels_on_doubtful_items_keep_the_machines_ranking():
    rng = np.random.default_rng(0)
    truth, sure = rng.integers(3, size=1500), rng.uniform(0.5, 1, 1500)
    said = np.where(rng.random(1500) < sure, truth, (truth + 1) % 3)
    learner = Learner(np.zeros((1500, 0)), range(3))
    learner.add_machine("model", pd.DataFrame({"item": range(1500), "label": said, "confidence": sure}))
    doubtful, others = np.split(np.argsort(sure), [300])
    for row in doubtful.tolist():
        learner.decide(row, truth[row])
    labels = learner.labels().iloc[others]
    assert np.corrcoef(labels["confidence"], sure[others])[0, 1] > 0.9
    assert labels["confidence"].mean() == pytest.approx((labels["label"] == truth[others]).mean(), abs=0.05)
