import numpy as np
import pytest
from support.data import blobs

from crewlabel.models.pooled import regression
from crewlabel.models.pooled.basis import Basis
from crewlabel.models.pooled.gain import own_gain
from crewlabel.models.pooled.model import fit_pooled, fit_votes_alone
from crewlabel.models.votes import NO_GOLD, Votes


def crowd_votes(truth, confusions, per_item, seed=0):
    rng = np.random.default_rng(seed)
    return Votes.of(
        (row, labeler, rng.choice(len(confusions[0]), p=confusions[labeler][label]))
        for row, label in enumerate(truth)
        for labeler in rng.choice(len(confusions), per_item, replace=False)
    )


def right(accuracy):
    return np.where(np.eye(3), accuracy, (1 - accuracy) / 2)


def fit(features, votes, n_labelers):
    basis = Basis.fit(features, 3, np.random.default_rng(0))
    return fit_pooled(basis(features), basis.blocks, votes, NO_GOLD, n_labelers, 3)


def score(model, truth):
    return (model.probabilities().argmax(axis=1) == truth).mean()


def test_held_out_scores_are_those_of_a_regression_without_the_item():
    rng = np.random.default_rng(0)
    rows, beliefs = rng.normal(size=(12, 5)).astype(np.float32), rng.dirichlet(np.ones(3), 12)
    prior = regression.Prior.default(np.array([0, 1, 1, 2, 2]))
    others = [np.arange(12) != i for i in range(12)]
    exact = [rows[i] @ regression.regress(rows[keep], beliefs[keep], prior).weights for i, keep in enumerate(others)]
    np.testing.assert_allclose(regression.regress(rows, beliefs, prior).held_out, exact, atol=1e-4)


def test_the_gain_of_a_vote_is_that_of_trying_every_answer():
    rng = np.random.default_rng(0)
    chances, confusion = rng.dirichlet(np.ones(3), 50), 0.5 * np.eye(3) + 0.5 * rng.dirichlet(np.ones(3), 3)
    joint = chances[:, :, None] * confusion  # item, class, answer
    after = joint / joint.sum(axis=1, keepdims=True)
    change = (joint.sum(axis=1) * ((after - chances[:, :, None]) ** 2).sum(axis=1)).sum(axis=1)
    rise = joint.max(axis=1).sum(axis=1) - chances.max(axis=1)
    np.testing.assert_allclose(own_gain(chances, confusion), [rise + 0.1 * change, change], atol=1e-9)


def test_confusions_are_recovered_from_votes_alone():
    truth = np.arange(900) % 3
    swaps_two, always_first = right(0.9)[[1, 0, 2]], np.eye(3)[[0, 0, 0]]
    confusions = [right(0.9), right(0.8), right(0.7), right(0.85), right(1 / 3), swaps_two, always_first]
    model = fit_votes_alone(900, crowd_votes(truth, confusions, 5), NO_GOLD, 7, 3)
    np.testing.assert_allclose(model.weighing.crowd.confusions(), confusions, atol=0.1)
    np.testing.assert_allclose(model.weighing.accuracy(), [np.trace(c) / 3 for c in confusions], atol=0.05)
    assert score(model, truth) > 0.93


def test_three_votes_make_no_reputation():
    truth = np.arange(90) % 3
    votes = crowd_votes(truth, [right(0.8)] * 4, 4)
    lucky = Votes.of([*zip(votes.item, votes.labeler, votes.label, strict=True), (0, 4, 0), (1, 4, 1), (2, 4, 2)])
    assert np.diag(fit_votes_alone(90, lucky, NO_GOLD, 5, 3).weighing.crowd.confusions()[4]).max() < 0.9


@pytest.mark.parametrize("per_item", [1, 3])
def test_useless_features_overrule_nothing(per_item):
    truth = np.arange(600) % 3
    votes = crowd_votes(truth, [right(0.8)] * 10, per_item)
    noise = np.random.default_rng(1).normal(size=(600, 50))
    assert score(fit(noise, votes, 10), truth) == pytest.approx(
        score(fit_votes_alone(600, votes, NO_GOLD, 10, 3), truth), abs=0.01
    )


@pytest.mark.parametrize(("noise", "least"), [(0.25, 0.97), (0.6, 0.82)])
def test_features_correct_votes_and_confidence_is_calibrated(noise, least):
    features, truth = blobs(900, noise=noise)
    model = fit(features, crowd_votes(truth, [right(0.75)] * 10, 1), 10)
    assert score(model, truth) > least
    assert model.probabilities().max(axis=1).mean() == pytest.approx(score(model, truth), abs=0.05)


def test_a_pool_larger_than_its_inducing_points():
    features, truth = blobs(6000)
    assert score(fit(features, crowd_votes(truth[:150], [right(0.9)] * 3, 1), 3), truth) > 0.97
