"""How right each peer's labels are after each number of answers. Nothing here depends on our model, and it is cached.

A peer gets the embedding and the penalty that do best on the pool, as judged by the true labels.
"""

import functools
import inspect
import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cache
import numpy as np
import pandas as pd
from peers.crowdlab import ActiveLab
from peers.logistic import Logistic
from peers.majority import Majority
from peers.setfit_vectors import tuned_vectors
from peers.uncertainty import Uncertainty
from threadpoolctl import threadpool_limits

from crewlabel.study.replay import arrivals
from job.embeddings import embeddings
from job.pools import Answers, Pool
from job.schedule import next_refit

ACTIVE = {"Uncertainty sampling": Uncertainty, "ActiveLab": ActiveLab}
_SEEDS = 3
_PENALTIES = (0.1, 1, 10, 100)  # as scikit-learn's C
_Scores = list[list[np.ndarray]]  # those of `_scores`, by seed and budget


def active_curve(peer: str, pool: Pool, who: str, budgets: Sequence[int]) -> pd.Series:
    """The mean accuracy by number of answers, named after the embedding. `who` is "crowd" or "owner"."""

    def scores() -> tuple[str, _Scores]:
        embedding, c = _best_setting(pool, who)
        methods = [ACTIVE[peer](embeddings(pool)[embedding], pool.classes, seed, c) for seed in range(_SEEDS)]
        return embedding, [[_scores(method, pool) for _ in _replay(method, pool, who, budgets)] for method in methods]

    return _cached(peer, pool, who, budgets, scores)


def setfit_curve(pool: Pool, who: str, budgets: Sequence[int], model: str, steps: int) -> pd.Series:
    """The same for SetFit, over one seed. It has no rule for what to ask, so it gets random items."""

    def scores() -> tuple[str, _Scores]:
        asking, found = Majority(pd.DataFrame(range(len(pool.items))), pool.classes, seed=0), []
        for _ in _replay(asking, pool, who, budgets):
            voted, _ = asking.vote_matrix()
            tuned = tuned_vectors(
                model, list(pool.table["text"]), voted.tolist(), asking.majority(voted).tolist(), steps
            )
            head = Majority(pd.DataFrame(tuned), pool.classes, seed=0)
            head.votes, head.counts = asking.votes, asking.counts
            found.append(_scores(head, pool))
        return model, [found]

    return _cached(f"SetFit {model} {steps}", pool, who, budgets, scores)


def _cached(
    peer: str, pool: Pool, who: str, budgets: Sequence[int], scores: Callable[[], tuple[str, _Scores]]
) -> pd.Series:
    if not (entry := _entry(pool, who, peer, budgets)).exists():
        with threadpool_limits(1):
            embedding, each = scores()
        cache.save(entry, right=np.mean(each, axis=0).max(axis=(1, 2)), embedding=np.array(embedding))
    found = cache.load(entry)
    return pd.Series(found["right"], budgets, name=str(found["embedding"]))


def _answers(pool: Pool, who: str, seed: int) -> Answers:
    return pool.crowd(seed) if who == "crowd" else pool.owner()


def _replay(method: Majority, pool: Pool, who: str, stops: Sequence[int]) -> Iterator[None]:
    """Have the people answer what the method asks, and pause at each of these numbers of answers."""
    left = _answers(pool, who, method.seed)
    arriving, spent = arrivals(left, method.seed), 0
    while spent < stops[-1]:
        until = next_refit(spent, len(pool.items), stops)
        for labeler in itertools.islice(arriving, until - spent):
            row = method.ask(labeler, left[labeler])
            method.tell(labeler, row, left[labeler].pop(row))
        with warnings.catch_warnings(action="ignore"):
            method.refit()
        if (spent := until) in stops:
            yield


def _scores(method: Majority, pool: Pool) -> np.ndarray:
    """The accuracy by penalty, and by whether the classifier labels all items or only those without an answer."""
    voted, votes = method.vote_matrix()
    with warnings.catch_warnings(action="ignore"):  # of ties, of scant overlap, and of more classes than seem likely
        has_overlap = method.counts.sum() > len(voted)
        consensus = method.consensus(voted, votes) if has_overlap else method.majority(voted)
        models = [Logistic(method.features, len(pool.classes), c) for c in _PENALTIES]
        overruling = np.array([model.chances(voted, consensus).argmax(axis=1) for model in models])
    filling = overruling.copy()
    filling[:, voted] = consensus
    truth = pd.Index(pool.classes).get_indexer(pool.truth[pool.items])
    return (np.stack([overruling, filling], axis=1) == truth).mean(axis=2)


def _best_setting(pool: Pool, who: str) -> tuple[str, float]:
    """The embedding and the penalty that do best with answers on a random tenth of the items."""
    if not (entry := _entry(pool, who, "setting")).exists():
        scores, tenth = {}, [len(pool.items) // 10]
        for name, features in embeddings(pool).items():
            methods = [Majority(features, pool.classes, seed) for seed in range(_SEEDS)]
            found = [_scores(each, pool) for each in methods for _ in _replay(each, pool, who, tenth)]
            scores |= {(name, c): own for c, own in zip(_PENALTIES, np.mean(found, axis=0).max(axis=1), strict=True)}
        embedding, c = max(scores, key=scores.get)
        cache.save(entry, embedding=np.array(embedding), c=np.array(c))
    found = cache.load(entry)
    return str(found["embedding"]), float(found["c"])


def _entry(pool: Pool, who: str, *what: object) -> Path:
    return cache.entry("peers", pool.folder.name, cache.digest(_conditions(pool, who), what))


@functools.cache
def _conditions(pool: Pool, who: str) -> str:
    """Covers the peers' code, the data, and who answers what in which order."""
    files = [Path(inspect.getfile(source)) for source in (_replay, next_refit, Logistic, Majority, *ACTIVE.values())]
    answers = _answers(pool, who, seed=0)
    code = cache.code_digest(files, ["cleanlab"])
    return cache.digest(code, cache.data_digest(pool.folder), answers, list(arrivals(answers, seed=0)))
