import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from support.data import blobs

from crewlabel.models.kernels import Space


def space(features, kernel="rbf"):
    return Space.with_median_width(features, kernel, np.random.default_rng(0))


def test_embeddings_get_an_rbf_at_their_median_distance():
    features = blobs(40)[0]
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    expected = np.exp(-((cdist(features, features) / np.median(pdist(features))) ** 2))
    np.testing.assert_allclose(space(features).gram(np.arange(40)), expected, atol=1e-6)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_the_units_of_a_column_do_not_matter(kernel):
    features, rows = blobs(40)[0], np.arange(40)
    other_units = np.column_stack([features * 10.0 ** np.arange(8) + 1000, np.full(40, 0.1)])
    np.testing.assert_allclose(space(other_units, kernel).gram(rows), space(features, kernel).gram(rows), atol=1e-6)


def test_nearest_searches_past_the_first_block():
    features = blobs(5000)[0]
    assert space(features).nearest(features[[4999, 3, 4200]] + 1e-4).tolist() == [4999, 3, 4200]
