from dataclasses import replace

import numpy as np
import pytest
from support.data import blobs
from support.model_inputs import votes_of

from crewlabel.models.pooled import gain, regression
from crewlabel.models.pooled.basis import _largest, fit_basis
from crewlabel.models.pooled.gain import own_gain
from crewlabel.models.pooled.model import fit_pooled, fit_votes_alone
from crewlabel.models.pooled.regression import Prior, extend, regress
from crewlabel.models.votes import NO_GOLD


def crowd_votes(truth, confusions, per_item, seed=0):
    rng = np.random.default_rng(seed)
    return votes_of(
        (row, labeler, rng.choice(len(confusions[0]), p=confusions[labeler][label]))
        for row, label in enumerate(truth)
        for labeler in rng.choice(len(confusions), per_item, replace=False)
    )


def right(accuracy):
    return np.where(np.eye(3), accuracy, (1 - accuracy) / 2)


def fit(features, votes, n_labelers):
    basis = fit_basis(features, 3, np.random.default_rng(0))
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


def test_the_nearest_anchors_are_found_by_groups_as_by_sorting():
    values = np.random.default_rng(0).normal(size=(50, 4096))
    np.testing.assert_array_equal(np.sort(_largest(values, 11)), np.sort(np.argsort(-values)[:, :11]))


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
    found = [model.weighing.crowd.confusion(labeler) for labeler in range(7)]
    np.testing.assert_allclose(found, confusions, atol=0.1)
    np.testing.assert_allclose(np.sum(found, axis=2), 1, atol=1e-5)
    np.testing.assert_allclose(model.weighing.crowd.mean_confusion(), np.mean(found, axis=0), atol=1e-5)
    np.testing.assert_allclose(model.weighing.accuracy(), [np.trace(c) / 3 for c in confusions], atol=0.05)
    assert score(model, truth) > 0.93


def test_three_votes_make_no_reputation():
    truth = np.arange(90) % 3
    votes = crowd_votes(truth, [right(0.8)] * 4, 4)
    lucky = votes_of([*zip(votes.item, votes.labeler, votes.label, strict=True), (0, 4, 0), (1, 4, 1), (2, 4, 2)])
    assert np.diag(fit_votes_alone(90, lucky, NO_GOLD, 5, 3).weighing.crowd.confusion(4)).max() < 0.9


@pytest.mark.parametrize("per_item", [1, 3])
def test_useless_features_overrule_nothing(per_item):
    truth = np.arange(600) % 3
    votes = crowd_votes(truth, [right(0.8)] * 10, per_item)
    noise = np.random.default_rng(1).normal(size=(600, 50))
    assert score(fit(noise, votes, 10), truth) == pytest.approx(
        score(fit_votes_alone(600, votes, NO_GOLD, 10, 3), truth), abs=0.01
    )


@pytest.mark.parametrize("seed", [45, 1131, 1268])
def test_a_labeler_who_follows_useless_features_by_luck_overrules_nobody(seed):
    truth = np.arange(240) % 3
    votes = crowd_votes(truth, [right(0.8)] * 15, 1, seed)
    noise = np.random.default_rng(seed).normal(size=(240, 50))
    assert score(fit(noise, votes, 15), truth) == pytest.approx((votes.label == truth).mean(), abs=0.01)


@pytest.mark.parametrize(("noise", "least"), [(0.25, 0.97), (0.6, 0.82)])
def test_features_correct_votes_and_confidence_is_calibrated(noise, least):
    features, truth = blobs(900, noise=noise)
    model = fit(features, crowd_votes(truth, [right(0.75)] * 10, 1), 10)
    assert score(model, truth) > least
    assert model.probabilities().max(axis=1).mean() == pytest.approx(score(model, truth), abs=0.05)


def test_a_pool_larger_than_its_inducing_points():
    features, truth = blobs(6000)
    assert score(fit(features, crowd_votes(truth[:150], [right(0.9)] * 3, 1), 3), truth) > 0.97


def test_neighbours_that_are_often_of_another_class_do_not_hold_back_many_votes():
    rng, truth = np.random.default_rng(0), np.arange(3000) % 10
    centres = rng.normal(size=(10, 384))
    features = centres[truth] + 5.0 * rng.normal(size=(3000, 384))
    basis = fit_basis(features, 10, rng)
    votes = votes_of((row, row % 7, truth[row]) for row in range(1500))
    labels = fit_pooled(basis(features), basis.blocks, votes, NO_GOLD, 7, 10).probabilities().argmax(axis=1)
    assert (labels == truth)[1500:].mean() > 0.95


def test_the_clusters_of_small_classes_stay_apart():
    rng, truth = np.random.default_rng(0), np.arange(240) % 60
    features = rng.normal(size=(60, 30))[truth] + 0.05 * rng.normal(size=(240, 30))
    basis = fit_basis(features, 60, rng)
    clusters = basis(features)[:, basis.blocks == 2]
    distances = np.linalg.norm(clusters[:60, None] - clusters[:60], axis=2)
    assert distances[np.triu_indices(60, 1)].min() > 0.7 * distances.mean()


def test_a_labeler_who_joins_after_the_fit_is_taken_for_one_without_votes():
    crowd = fit_votes_alone(90, crowd_votes(np.arange(90) % 3, [right(0.8)] * 4, 4), NO_GOLD, 5, 3).weighing.crowd
    np.testing.assert_array_equal(crowd.confusion(77), crowd.confusion(4))
    assert not np.allclose(crowd.confusion(4), crowd.confusion(3), atol=0.01)


def test_extending_a_regression_is_the_same_as_fitting_all_its_rows():
    rng = np.random.default_rng(0)
    rows, beliefs = rng.normal(size=(200, 150)).astype(np.float32), rng.dirichlet([0.3] * 3, 200)
    prior = Prior.default(np.repeat([0, 1], [1, 149]))
    whole, first = regress(rows, beliefs, prior), replace(regress(rows[:150], beliefs[:150], prior), prior=prior)
    change, held_out = extend(first, rows[150:], beliefs[150:], rows[150:] @ first.weights)
    np.testing.assert_allclose(first.weights + change, whole.weights, atol=1e-3)
    np.testing.assert_allclose(held_out, whole.held_out[150:], atol=1e-2)


def test_a_large_pool_gets_the_influence_that_a_small_one_would(monkeypatch):
    rng = np.random.default_rng(0)
    rows, chances = rng.normal(size=(200, 150)).astype(np.float32), rng.dirichlet([0.3] * 3, 200)
    fitted = regress(rows[:50], chances[:50], Prior.default(np.repeat([0, 1], [1, 149])))
    small = gain.Influence.of(rows, fitted, 2.0, chances)
    monkeypatch.setattr(gain, "_BLOCK", 10)
    large = gain.Influence.of(rows, fitted, 2.0, chances)
    np.testing.assert_allclose(large.reach, small.reach, rtol=1e-3)
    np.testing.assert_allclose(large.directions(np.arange(9)), small.directions(np.arange(9)), atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_the_one_labeler_in_ten_who_follows_the_features_is_believed(seed):
    rng, (features, truth) = np.random.default_rng(seed), blobs(1000, noise=0.15)
    rows = rng.permutation(1000)[:400]
    votes = votes_of((row, at % 10, rng.integers(3) if at % 10 else truth[row]) for at, row in enumerate(rows))
    assert score(fit(features, votes, 10), truth) > 0.9
