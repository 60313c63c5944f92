import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from support import reference_solver
from support.data import blobs

from crewlabel.models.ensemble import solver
from crewlabel.models.kernels import Space


def problem(share, n_votes, kernel="rbf", seed=0, copies=False):
    rng = np.random.default_rng(seed)
    features, truth = blobs(share, 2, seed)
    if copies:
        features[share // 2 :] = features[0]
    gram = Space.with_median_width(features, kernel, rng).gram(np.arange(share))
    rows = rng.integers(share, size=n_votes)
    return gram, rows, np.where(truth[rows] == (rng.random(n_votes) > 0.2), 1.0, -1.0)


def solve_fast(gram, rows, signs, ridge, start=None):
    """On the voted items alone; the result is spread over the whole share."""
    voted = np.unique(rows)
    positive, negative = (np.bincount(rows, signs == s, len(gram))[voted, None] for s in (1, -1))
    alpha = np.zeros(len(gram))
    start = None if start is None else start[voted, None]
    alpha[voted] = solver.solve(gram[np.ix_(voted, voted)], positive, negative, ridge, start)[:, 0]
    return alpha


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    share=st.sampled_from([2, 30, 260]),
    n_votes=st.sampled_from([1, 20, 400]),
    kernel=st.sampled_from(["rbf", "linear"]),
    ridge=st.sampled_from([1.0, 0.1, 0.01, 0.001]),
    seed=st.integers(0, 99),
    copies=st.booleans(),
)
def test_reaches_the_objective_of_the_reference(share, n_votes, kernel, ridge, seed, copies):
    case = (*problem(share, n_votes, kernel, seed, copies), ridge)
    fast, _ = reference_solver.objective(solve_fast(*case), *case)
    slow, _ = reference_solver.objective(reference_solver.solve(*case), *case)
    assert fast <= slow + 1e-6


@pytest.mark.parametrize("share", [30, 260])
def test_a_far_start_ends_at_the_same_scores(share):
    gram, rows, signs = problem(share, 400)
    far = solve_fast(gram, rows, signs, 0.01, start=np.random.default_rng(1).normal(0, 50, share))
    np.testing.assert_allclose(gram @ far, gram @ solve_fast(gram, rows, signs, 0.01), atol=5e-3)


def test_the_gradient_of_the_reference_is_that_of_its_objective():
    case = (*problem(12, 20), 0.1)
    alpha = np.random.default_rng(0).normal(size=12)
    numeric = approx_fprime(alpha, lambda point: reference_solver.objective(point, *case)[0])
    np.testing.assert_allclose(reference_solver.objective(alpha, *case)[1], numeric, atol=1e-4)


@pytest.mark.parametrize("n", [20, 150])
def test_columns_are_solved_as_if_alone(n):
    gram = problem(n, 1)[0]
    positive = np.random.default_rng(0).poisson([1.0, 0.2, 0.0], (n, 3)).astype(float)
    negative = positive.max() - positive
    together = solver.solve(gram, positive, negative, 0.1)
    alone = np.column_stack([solver.solve(gram, positive[:, c], negative[:, c], 0.1) for c in range(3)])
    np.testing.assert_allclose(gram @ together, gram @ alone, atol=2e-3)
