import numpy as np
import pytest
from support.data import blobs
from support.model_inputs import votes_of

from crewlabel.models.ensemble.losses import HINGE, LOGISTIC
from crewlabel.models.ensemble.lowrank import LowRank
from crewlabel.strategies import cal, make_strategy


@pytest.mark.parametrize("loss", [LOGISTIC, HINGE])
@pytest.mark.parametrize("columns", [1, 3])
def test_a_low_rank_matrix_gives_what_the_same_dense_one_does(loss, columns):
    rng = np.random.default_rng(0)
    gram, counts = LowRank(rng.normal(size=(40, 5)) / 3, rng.random(40)), rng.integers(1, 3, (2, 40, columns))
    low, dense = (loss.solve(each, *counts, 0.1, np.zeros((40, columns))) for each in (gram, np.asarray(gram)))
    np.testing.assert_allclose(low, dense, atol=5e-3)
    low, dense = (loss.leverage(each, gram @ low, np.ones(40), 0.1) for each in (gram, np.asarray(gram)))
    np.testing.assert_allclose(low, dense, rtol=1e-5)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_cal_on_a_large_pool_agrees_with_the_exact_kernel(monkeypatch, kernel):
    (features, truth), rng = blobs(1500, noise=0.4), np.random.default_rng(0)
    votes = votes_of((row, row % 8, truth[row] if rng.random() > 0.2 else 0) for row in range(0, 1500, 5))
    exact = make_strategy("cal", features, 3, 0, kernel=kernel).refit(votes, np.ones(8, bool))
    monkeypatch.setattr(cal, "_EXACT", 1000)
    large = make_strategy("cal", features, 3, 0, kernel=kernel).refit(votes, np.ones(8, bool))
    assert large.ensemble.blank.sketch
    np.testing.assert_allclose(large.probabilities(), exact.probabilities(), atol=0.03)
    np.testing.assert_allclose(large.predictions.held_out, exact.predictions.held_out, atol=0.03)
    new = blobs(50, seed=1)[0]
    np.testing.assert_allclose(large.classifier().probabilities(new), exact.classifier().probabilities(new), atol=0.03)
