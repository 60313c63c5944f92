"""Two Bayesian aggregators by Li, Rubinstein and Cohn, written from their papers, with the papers' settings.

Each takes votes with items, labelers and classes numbered from 0, and returns a score per item and class.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import digamma, entr, gammaln, softmax

from crewlabel.models.votes import Votes


def vote_counts(votes: Votes) -> np.ndarray:
    counts = np.zeros((votes.item.max() + 1, votes.label.max() + 1))
    np.add.at(counts, (votes.item, votes.label), 1)
    return counts


def bwa(votes: Votes, prior_votes: float = 15, rounds: int = 100) -> np.ndarray:
    """Bayesian weighted average (WWW 2019): a weight per labeler, for each class against the rest."""
    counts = vote_counts(votes)
    n_classes = counts.shape[1]
    shares = counts / counts.sum(axis=1, keepdims=True)
    error = (counts * (1 - shares)).sum() / counts.sum() / n_classes * 4 * (1 - 1 / n_classes)
    cast = np.bincount(votes.labeler)
    for number in range(n_classes):
        said, score = (votes.label == number).astype(float), shares[:, number]
        for _ in range(rounds):
            squares = np.bincount(votes.labeler, (score[votes.item] - said) ** 2)
            weight = ((prior_votes + cast) / (prior_votes * error + squares))[votes.labeler]
            score = (score.mean() + np.bincount(votes.item, weight * said)) / (1 + np.bincount(votes.item, weight))
        shares[:, number] = score
    return shares


def ebcc(votes: Votes, starts: int = 3) -> np.ndarray:
    """Enhanced Bayesian classifier combination (ICML 2019): ten kinds per class. The start with the best bound wins."""
    return max((_ebcc_from(votes, seed) for seed in range(starts)), key=lambda fit: fit[0])[1]


def _ebcc_from(votes: Votes, seed: int, kinds: int = 10, rounds: int = 200) -> tuple[float, np.ndarray]:
    counts = vote_counts(votes)
    (n_items, n_classes), n_labelers = counts.shape, votes.labeler.max() + 1
    cells = (votes.item, votes.labeler * n_classes + votes.label)
    answers = csr_array((np.ones(len(votes)), cells), (n_items, n_labelers * n_classes))
    shares = counts / counts.sum(axis=1, keepdims=True)
    size_prior, kind_prior, answer_prior = shares.sum(axis=0), 0.1 / kinds, 3 * np.eye(n_classes) + 1
    belief = np.random.default_rng(seed).dirichlet(np.ones(kinds), (n_items, n_classes)) * shares[:, :, None]
    for _ in range(rounds):
        sizes, mixture = size_prior + belief.sum(axis=(0, 2)), kind_prior + belief.sum(axis=0)
        confusion = (answers.T @ belief.reshape(n_items, -1)).reshape(n_labelers, n_classes, n_classes, kinds)
        confusion += answer_prior[None, :, :, None]  # (labelers, answers, classes, kinds)
        logs = answers @ _expected_log(confusion, 1).reshape(n_labelers * n_classes, -1)
        logs += (_expected_log(mixture, 1) + _expected_log(sizes, 0)[:, None]).ravel()
        before, belief = belief, softmax(logs, axis=1).reshape(belief.shape)
        if np.abs(belief - before).max() < 1e-3:
            break
    bound = _log_beta(sizes, 0) + _log_beta(mixture, 1) + _log_beta(confusion, 1) + entr(before).sum()
    return bound, belief.sum(axis=2)


def _expected_log(dirichlet: np.ndarray, axis: int) -> np.ndarray:
    return digamma(dirichlet) - digamma(dirichlet.sum(axis=axis, keepdims=True))


def _log_beta(dirichlet: np.ndarray, axis: int) -> float:
    return float(gammaln(dirichlet).sum() - gammaln(dirichlet.sum(axis=axis)).sum())
