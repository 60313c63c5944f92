"""Crowds that mislead a model of independent mistakes, and what is claimed about their labels. All are simulated."""

import numpy as np
import pandas as pd
import pytest
from support.crowds import split_crowd, votes_of
from support.data import blobs

from crewlabel import InputError, Learner, aggregate


def right(result, truth):
    return (result.labels.set_index("item")["label"].loc[range(len(truth))] == truth).mean()


def trusted(truth, items):
    return pd.DataFrame({"item": items, "label": truth[items]})


def independent_crowd(n_items=600, n_labelers=5, error=0.2, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=n_items)
    shape = (n_items, n_labelers)
    return votes_of((truth[:, None] + (rng.random(shape) < error) * rng.integers(1, 3, shape)) % 3), truth


@pytest.mark.parametrize("seed", range(3))
def test_the_range_holds_the_truth_on_an_independent_crowd(seed):
    votes, truth = independent_crowd(seed=seed)
    result = aggregate(votes)
    assert result.estimate.low < right(result, truth) < result.estimate.high
    assert result.estimate.accuracy == pytest.approx(result.labels["confidence"].mean())
    assert result.split is None
    assert sum(own.items for own in result.estimate.classes.values()) == len(truth)


def test_people_who_err_on_the_same_items_are_not_so_many_proofs():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=800)
    error = np.where(rng.random(800) < 0.3, 0.5, 0.05)
    result = aggregate(votes_of(truth[:, None] ^ (rng.random((800, 15)) < error[:, None])))
    assert right(result, truth) < 0.88
    assert result.estimate.accuracy < 0.93
    assert result.estimate.low < right(result, truth)


def test_the_owners_labels_narrow_the_range():
    votes, truth = independent_crowd(n_items=2000, n_labelers=3, error=0.3)
    found = [aggregate(votes, trusted=trusted(truth, np.arange(count))).estimate for count in (0, 50, 400)]
    widths = [each.high - each.low for each in found]
    assert widths[0] > 1.1 * widths[1] > 1.5 * widths[2]


def test_a_minority_is_shown_as_a_split_and_nobody_is_flagged():
    votes, truth, hard = split_crowd()
    result = aggregate(votes)
    assert sorted(result.split.labelers) == [f"p{number}" for number in range(5)]
    assert len(result.split.items) == 10
    assert hard[result.split.items].all()
    assert set(result.labelers["status"]) == {"active"}
    assert right(result, truth) < 0.85


def test_the_items_of_a_split_settle_it():
    votes, truth, _ = split_crowd()
    settled = aggregate(votes, trusted=trusted(truth, aggregate(votes).split.items))
    assert right(settled, truth) > 0.9
    assert settled.labels.query("source == 'owner'")["confidence"].eq(1).all()


def test_a_random_clicker_is_still_flagged_in_a_split_crowd():
    votes, truth, _ = split_crowd()
    clicks = np.random.default_rng(5).integers(2, size=len(truth))
    votes = pd.concat([votes, pd.DataFrame({"item": range(len(truth)), "labeler": "clicker", "label": clicks})])
    assert aggregate(votes).labelers.query("status == 'flagged'")["labeler"].tolist() == ["clicker"]


@pytest.mark.parametrize("picked", [True, False])
def test_corrections_alone_do_not_turn_the_other_labels_round(picked):
    features, truth = blobs(600, noise=0.5)
    learner = Learner(features, range(3), careless="off")
    for row in range(0, 600, 2):
        learner.tell(f"p{row % 7}", row, truth[row])
    before = learner.labels()["label"] == truth
    for row in np.flatnonzero(~before)[:25]:
        learner.decide(row, truth[row], picked=picked)
    after = (learner.labels()["label"] == truth).mean()
    assert after > before.mean()
    assert (learner.estimate().accuracy if picked else learner.estimate().high) > after - 0.08


def contradicted(count, **choice):
    """The aggregation of a good crowd, with 100 true labels of which `count` contradict it, and all true classes."""
    votes, truth = independent_crowd(n_items=3000, n_labelers=3, error=0.14)
    is_wrong = aggregate(votes).labels["label"] != truth
    items = [*np.flatnonzero(is_wrong)[:count], *np.flatnonzero(~is_wrong)[: 100 - count]]
    return aggregate(votes, trusted=trusted(truth, items), **choice), truth


def test_one_more_contradiction_never_makes_the_estimate_leap():
    found = [contradicted(count)[0].estimate.accuracy for count in range(54, 68)]
    assert np.abs(np.diff(found)).max() < 0.03


@pytest.mark.parametrize("count", [30, 59, 60, 100])
def test_labels_of_unstated_choice_spoil_no_label_and_the_range_holds_both_readings(count):
    (unstated, truth), (sampled, _), (picked, _) = (
        contradicted(count, **choice) for choice in ({}, {"sampled": True}, {"picked": True})
    )
    assert right(unstated, truth) > right(picked, truth) - 0.005
    assert unstated.estimate.low < sampled.estimate.accuracy < picked.estimate.accuracy < unstated.estimate.high
    assert sampled.estimate.high < unstated.estimate.high
    assert unstated.labelers["accuracy"].min() > 0.75


def test_correcting_every_mistake_without_saying_so_reverses_no_label():
    votes, truth = independent_crowd(n_items=800, n_labelers=4, error=0.27)
    wrong = np.flatnonzero(aggregate(votes).labels["label"] != truth)
    assert right(aggregate(votes, trusted=trusted(truth, wrong)), truth) > 0.95


def test_a_lone_labeler_is_never_overruled():
    features, truth = blobs(200)
    answers = np.where(np.arange(200) % 25 == 0, (truth + 1) % 3, truth)
    learner = Learner(features, range(3))
    for row in range(150):
        learner.tell("ann", row, answers[row])
    assert learner.labels()["label"][:150].tolist() == answers[:150].tolist()


def test_a_class_that_nobody_voted_for_wins_no_voted_item():
    features, truth = blobs(240)
    learner = Learner(features, range(4), careless="off")
    for row in range(240):
        for name in ("ann", "bob", "cy"):
            learner.tell(name, row, truth[row])
    for row in range(0, 36, 3):
        learner.decide(row, 3)
    assert (learner.labels().query("source == 'crowd'")["label"] != 3).all()


def test_a_good_crowd_with_a_rare_class_is_not_called_no_better_than_chance():
    rng = np.random.default_rng(0)
    truth = (np.arange(600) % 50 == 0).astype(int)
    result = aggregate(votes_of(truth[:, None] ^ (rng.random((600, 5)) < 0.03)))
    assert "chance" not in (result.caveat or "")
    assert set(result.labelers["status"]) == {"active"}


@pytest.mark.parametrize("n_labelers", [3, 200])
def test_weak_features_do_not_overrule_good_votes(n_labelers):
    features, truth = blobs(1000, 8, noise=0.6)
    rng = np.random.default_rng(1)
    label = np.where(rng.random(1000) < 0.15, rng.integers(8, size=1000), truth)
    votes = pd.DataFrame({"item": range(1000), "labeler": rng.permutation(1000) % n_labelers, "label": label})
    assert right(aggregate(votes, pd.DataFrame(features)), truth) > right(aggregate(votes), truth) - 0.01


def test_features_do_not_overrule_the_only_vote_for_a_class_that_looks_like_another():
    rng, truth = np.random.default_rng(0), np.append(np.arange(600) % 30, np.arange(30, 40))
    centres = rng.normal(size=(30, 30))
    features = centres[truth % 30] + 0.3 * rng.normal(size=(610, 30))
    votes = pd.DataFrame({"item": range(610), "labeler": rng.permutation(610) % 20, "label": truth}).tail(160)
    labels = aggregate(votes, pd.DataFrame(features)).labels
    assert labels["label"].tail(10).tolist() == list(range(30, 40))


def test_trusted_labels_match_the_votes_whether_they_are_text_or_numbers():
    votes, truth = independent_crowd(60)
    own = trusted(truth, np.arange(10))
    assert aggregate(votes, trusted=own.astype(str)).labels.equals(aggregate(votes, trusted=own).labels)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({0: 1}, "must be a DataFrame"),
        (pd.DataFrame({"item": [0]}), "has the columns"),
        (pd.DataFrame({"item": [0, 0], "label": [0, 1]}), "different labels"),
    ],
)
def test_bad_trusted_labels_are_refused(table, message):
    with pytest.raises(InputError, match=message):
        aggregate(independent_crowd(30)[0], trusted=table)


def test_a_trusted_class_that_no_vote_names_is_warned_of():
    with pytest.warns(UserWarning, match="which no vote names"):
        aggregate(independent_crowd(30)[0], trusted=pd.DataFrame({"item": [0], "label": [7]}))
