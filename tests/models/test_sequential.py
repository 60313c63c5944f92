import numpy as np
import pytest

from crewlabel.models.careless import sequential

THRESHOLD = np.log(100)


def votes(n_votes, n_classes, accuracy, rng, sharpness=0.2):
    """Calibrated predictions, and the answers of someone with that accuracy."""
    chances = rng.dirichlet(np.full(n_classes, sharpness), n_votes)
    truth = (chances.cumsum(axis=1) < rng.random((n_votes, 1))).sum(axis=1).clip(max=n_classes - 1)
    wrong = (truth + rng.integers(1, n_classes, n_votes)) % n_classes
    return chances.T, np.where(rng.random(n_votes) < accuracy, truth, wrong)


def path(chances, labels):
    return sequential.path(sequential.log_ratios(chances, labels, sequential.usual_min_accuracy(len(chances))))


@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_weakest_acceptable_labeler_fails_at_most_as_often_as_promised_however_often_we_look(n_classes):
    rng, least = np.random.default_rng(0), sequential.usual_min_accuracy(n_classes)
    peaks = np.array([path(*votes(500, n_classes, least, rng)).max() for _ in range(400)])
    assert 0 < (peaks >= np.log(10)).mean() <= 0.1
    assert (peaks >= THRESHOLD).mean() <= 0.01


def test_flat_predictions_accuse_nobody():
    assert -0.1 < path(np.full((4, 50), 0.25), np.zeros(50, dtype=int)).max() <= 0


def test_a_long_good_record_does_not_shield_someone_who_gets_worse():
    rng = np.random.default_rng(1)
    good, bad = votes(2000, 5, 0.95, rng), votes(100, 5, 0.2, rng)
    values = path(np.hstack([good[0], bad[0]]), np.concatenate([good[1], bad[1]]))
    assert values[:2000].max() < THRESHOLD < values[-1]


def test_all_labelers_at_once_equal_each_alone():
    rng, sizes = np.random.default_rng(2), np.array([30, 0, 1, 200])
    ratios = sequential.log_ratios(*votes(sizes.sum(), 3, 0.6, rng), 0.8)
    alone = [sequential.path(own)[-1] if own.size else 0 for own in np.split(ratios, sizes.cumsum()[:-1], axis=1)]
    assert sequential.statistics(ratios, sizes)[0] == pytest.approx(alone, abs=1e-3)
