"""Our runs, performed side by side and kept until the code or the data change."""

import functools
import sys
import time
import traceback
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import cache
import pandas as pd

import crewlabel
from job.runs import Run, perform

_PROTOCOL = ("crowd.py", "owner.py", "pools.py", "runs.py", "schedule.py")
_NOT_RUN = ("cli", "web", "workspace", "__pycache__")


def perform_missing(runs: Iterable[Run], jobs: int) -> None:
    """Perform the runs that have no result yet, and print a line as each ends. One that fails holds up no other."""
    entries = {run: _entry(run) for run in runs}
    missing = {run: entry for run, entry in entries.items() if not entry.exists()}
    with ProcessPoolExecutor(jobs, get_context("spawn")) as processes:
        list(processes.map(_perform, missing, missing.values()))


def result(run: Run) -> pd.Series | None:
    """The share of right labels by the number of answers, or None if the run has not been performed."""
    if not (entry := _entry(run)).exists():
        return None
    found = cache.load(entry)
    return pd.Series(found["right"], found["answers"])


def _perform(run: Run, entry: Path) -> None:
    start = time.process_time()
    name = f"{run.pool.folder.name}, {run.answers}{', with predictions' * run.predictions}, seed {run.seed}"
    try:
        right = perform(run)
    except Exception:
        print(f"{name}: failed\n{traceback.format_exc()}", file=sys.stderr)
        return
    cache.save(entry, right=right.to_numpy(), answers=right.index.to_numpy())
    seconds = time.process_time() - start
    print(f"{name}: {right.iloc[-1]:.3f} right after {right.index[-1]} answers ({seconds:.0f} s)", file=sys.stderr)


def _entry(run: Run) -> Path:
    key = cache.digest(_code_digest(), _data_digest(run.pool.folder), replace(run, pool=run.pool.errors))
    return cache.entry("job", run.pool.folder.name, key)


@functools.cache
def _data_digest(folder: Path) -> str:
    return cache.digest(cache.data_digest(folder), [file.read_bytes() for file in folder.glob("predictions.csv")])


@functools.cache
def _code_digest() -> str:
    package = [path for path in sorted(Path(crewlabel.__file__).parent.iterdir()) if path.name not in _NOT_RUN]
    sources = [path for path in package if path.is_dir() or path.suffix == ".py"]
    return cache.code_digest([*sources, *(Path(__file__).with_name(name) for name in _PROTOCOL)])
