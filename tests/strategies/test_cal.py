"""`cal` against the paper's equations, worked out the slow way."""

import numpy as np
import pytest
from scipy.special import softmax
from support import reference_solver
from support.data import blobs
from support.model_inputs import votes_of

from crewlabel.models.ensemble import solver
from crewlabel.strategies import make_strategy

N, K, M = 60, 6, 3
PRESENT = np.ones(K, dtype=bool)


def crowd_votes(strategy, truth, each=8):
    rng, empty = np.random.default_rng(0), strategy.refit(votes_of([]), PRESENT)
    return [
        (row, labeler, truth[row] if rng.random() > 0.2 else rng.integers(truth.max() + 1))
        for labeler in range(K)
        for row in rng.choice(empty.candidates(labeler), each, replace=False)
    ]


class Paper:
    """Two classes. `f[i]` is labeler i's classifier by L-BFGS-B on Eq. 3, on the pool and then on `new`."""

    def __init__(self, **options):
        self.features, truth = blobs(N, 2)
        self.new = blobs(10, 2, seed=1)[0]
        strategy = make_strategy("cal", self.features, 2, 0, overlap=M, **options)
        self.votes = votes_of(crowd_votes(strategy, truth))
        self.fit = strategy.refit(self.votes, PRESENT)
        self.shares = [self.fit.candidates(labeler) for labeler in range(K)]
        self.space = self.fit.ensemble.blank.space
        self.f = np.array([self._classifier(share) for share in self.shares])
        self.holds = np.array([np.isin(np.arange(N), share) for share in self.shares])

    def _classifier(self, share):
        seen = self.votes.where(np.isin(self.votes.item, share))
        alpha = reference_solver.solve(
            self.space.gram(share), np.searchsorted(share, seen.item), 2.0 * seen.label - 1, 0.1
        )
        everything = self.space.scaling(np.vstack([self.features, self.new]))
        return self.space.kernel(everything, self.space.points(share)) @ alpha


def chances(f):
    return softmax(np.column_stack([-f, f]), axis=1)


@pytest.fixture(scope="module", params=["rbf", "linear"])
def paper(request):
    return Paper(kernel=request.param)


def test_pool_labels_come_from_the_m_holders(paper):
    mean = (paper.f[:, :N] * paper.holds).sum(axis=0) / M
    np.testing.assert_allclose(paper.fit.probabilities(), chances(mean), atol=2e-3)


def test_selection_is_equation_8(paper):
    for labeler, share in enumerate(paper.shares):
        distances = np.abs(paper.f[labeler, paper.fit.rank(labeler, share)])
        assert (np.diff(distances) > -5e-3).all()


def test_a_new_item_is_scored_by_equation_5(paper):
    points, new = paper.space.points(slice(None)), paper.space.scaling(paper.new)
    nearest = np.linalg.norm(new[:, None] - points, axis=2).argmin(axis=1)
    mean = (paper.f[:, N:] * paper.holds[:, nearest]).sum(axis=0) / M
    np.testing.assert_allclose(paper.fit.classifier().probabilities(paper.new), chances(mean), atol=2e-3)


def test_the_plain_sum_is_an_option():
    paper = Paper(ensemble="sum")
    np.testing.assert_allclose(
        paper.fit.classifier().probabilities(paper.new), chances(paper.f[:, N:].mean(axis=0)), atol=2e-3
    )


def test_quality_is_equation_9(paper):
    votes = paper.votes
    terms = (2 * votes.label - 1) * paper.f[votes.labeler, votes.item]
    quality = votes.mean_by_labeler(paper.fit.predictions.margins, K)
    np.testing.assert_allclose(quality, [terms[votes.labeler == i].mean() for i in range(K)], atol=2e-3)


def test_a_vote_refits_only_the_m_classifiers_that_hold_its_item(monkeypatch):
    features, truth = blobs(N)
    strategy = make_strategy("cal", features, 3, 0, overlap=M)
    *votes, last = crowd_votes(strategy, truth)
    before = strategy.refit(votes_of(votes), PRESENT)
    calls, solve = [], solver.solve
    monkeypatch.setattr(solver, "solve", lambda *args: calls.append(args) or solve(*args))
    after = strategy.refit(votes_of([*votes, last]), PRESENT)
    changed = [old is not new for old, new in zip(before.ensemble.machines, after.ensemble.machines, strict=True)]
    assert changed == [last[0] in after.candidates(labeler) for labeler in range(K)]
    assert len(calls) == M


def test_held_out_scores_are_close_to_those_of_refits_without_the_items_votes():
    features, truth = blobs(N)
    strategy = make_strategy("cal", features, 3, 0, overlap=K)
    votes = votes_of(crowd_votes(strategy, truth))
    ensemble, voted = strategy.refit(votes, PRESENT).ensemble, np.unique(votes.item)
    exact = [strategy.refit(votes.where(votes.item != row), PRESENT).ensemble.pool_scores[row] for row in voted]
    error, of_fitted = (np.abs(s - exact).mean() for s in (ensemble.held_out_scores(), ensemble.pool_scores[voted]))
    assert error < 0.15 * of_fitted
