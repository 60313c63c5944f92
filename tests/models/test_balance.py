import numpy as np
from scipy.special import softmax

from crewlabel.models.pooled.balance import balancing_factors


def chances_for(sizes, leaning=0.0):
    """Each item favours its class, with noise; `leaning` is added to the first class's logit."""
    rng = np.random.default_rng(0)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    logits = 3 * np.eye(len(sizes))[truth] + rng.normal(size=(len(truth), len(sizes))) * 3**0.5
    logits[:, 0] += leaning
    return softmax(logits, axis=1), truth


def right(chances, truth):
    return (chances.argmax(axis=1) == truth).mean()


def test_a_leaning_toward_one_class_is_reduced():
    chances, truth = chances_for([500] * 8, leaning=1.0)
    factors = balancing_factors(chances, error=0.25)
    assert factors.argmin() == 0
    assert right(chances * factors, truth) > right(chances, truth)


def test_a_skewed_pool_keeps_its_sizes():
    sizes = np.array([3000, 1000, 300, 100, 50, 30])
    chances, _ = chances_for(sizes)
    chances = chances * sizes / (chances @ sizes)[:, None]
    balanced = chances * balancing_factors(chances, error=0.25)
    before, after = (np.bincount(each.argmax(axis=1)) for each in (chances, balanced))
    assert np.abs(after - before).sum() < 0.02 * sizes.sum()


def test_a_flawless_crowd_and_few_classes_change_nothing():
    assert np.allclose(balancing_factors(chances_for([100] * 8, leaning=1.0)[0], error=0.0), 1)
    assert np.allclose(balancing_factors(chances_for([100] * 3, leaning=1.0)[0], error=0.25), 1)
