"""Single runs of a job, each from the raw items through a new `Project` with every default on."""

import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from unittest.mock import patch

import cache
import pandas as pd
from threadpoolctl import threadpool_limits

from crewlabel import Project
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.worker import access
from crewlabel.worker.refit import Refitter
from job import crowd, owner
from job.pools import Pool, one_vote_each
from job.vector_cache import cached_vectors

TARGET = 0.95
_IN_MEMORY = Path("/dev/shm")  # since each vote would wait for the disk


@dataclass(frozen=True)
class Run:
    """One job on a pool. `shares` are numbers of answers per item, and the last is the budget.

    The answers are votes on `random` items, `all` recorded votes, or those that the project asks of the `crowd`, of
    the `owner` alone, or of the owner for a `certificate`. With `mended`, the owner then labels that many items.
    """

    pool: Pool
    answers: Literal["random", "all", "crowd", "owner", "certificate"]
    shares: tuple[float, ...] = ()
    predictions: bool = False
    mended: int = 0
    seed: int = 0


def perform(run: Run) -> pd.Series:
    """The share of right labels by the number of human answers.

    A crowd without a budget is scored only at its stop. After mending, the owner's items are left out.
    """
    pool, right = run.pool, {}
    budgets = pool.budgets(run.shares)
    with _new_project(run, budgets) as project:
        steps = _work(project, run, budgets)
        for spent in deque(steps, maxlen=1) if run.answers == "crowd" and not budgets else steps:
            right[spent] = pool.accuracy(project.labels().set_index("item")["label"])
        if run.mended:
            *_, mended = owner.work(project, pool.truth, [run.mended])
            others = project.labels().query("source != 'owner'").set_index("item")["label"]
            assert len(others) == len(pool.items) - mended
            right[spent + mended] = pool.accuracy(others)
        if run.answers == "certificate" and project.certificate() is None:
            raise RuntimeError(f"The owner's queue is empty, and there is no certificate: {run}")
    return pd.Series(right)


def _work(project: Project, run: Run, budgets: list[int]) -> Iterator[int]:
    pool = run.pool
    if run.answers == "crowd":
        yield from crowd.work(project, pool.crowd(run.seed), list(pool.items), run.seed, budgets)
    elif run.answers in ("owner", "certificate"):
        yield from owner.work(project, pool.truth, budgets)
    else:
        votes = pool.votes if run.answers == "all" else one_vote_each(pool, run.shares[-1], run.seed)
        project.import_votes(votes)
        yield len(votes)


@contextmanager
def _new_project(run: Run, budgets: list[int]) -> Iterator[Project]:
    pool = run.pool
    settings = {
        "crowd": {"budget": max(budgets, default=None)},
        "certificate": {"target": TARGET},
        "all": {"careless": "flag"},  # a pause would set some of them aside
    }.get(run.answers, {})
    with (
        threadpool_limits(1),
        cached_vectors(cache.FOLDER / "vectors.sqlite"),
        _lasting_refitter(),
        tempfile.TemporaryDirectory(dir=_IN_MEMORY if _IN_MEMORY.is_dir() else None) as scratch,
        Project.create(Path(scratch, "job"), **pool.raw_items(), seed=run.seed, on_warning=_warn) as project,
    ):
        project.settings(**settings)
        if run.predictions:
            project.add_machine("predictions", pool.folder / "predictions.csv")
        yield project


def _warn(text: str) -> None:
    """Pass on all warnings but those that every pool without features gets."""
    if not any(words in text for words in ("empty", "no features")):
        print(text, file=sys.stderr)


@contextmanager
def _lasting_refitter() -> Iterator[None]:
    """Keep the fitter from one refit to the next until the encoder changes, as a server's worker does."""
    kept: dict[int, Refitter] = {}

    def refitter(project: ProjectStorage, cluster: None) -> Refitter:
        if project.setup.version not in kept:
            kept.clear()
            kept[project.setup.version] = Refitter(project, cluster)
        return kept[project.setup.version]

    with patch.object(access, "Refitter", refitter):
        yield
