"""The parallel runner of a study's trials. Each finished trial is saved, so a study resumes where it was stopped."""

import hashlib
import json
import math
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass, replace
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

import crewlabel
from crewlabel.formats.files import replacing
from crewlabel.progress import Progress
from crewlabel.project.encoding.cluster import Cluster
from crewlabel.study.experiments import Experiment
from crewlabel.study.material import Material
from crewlabel.study.methods import fingerprint
from crewlabel.study.tasks import positives
from crewlabel.study.trials import MEASURES, Trial, budget_of, perform

_LEAST_RUNS = 3  # per curve, unless the seeds are given
_PARTS_IN_TRIALS = ("engine", "library", "machines", "models", "questions", "strategies", "study")
_materials: Sequence[Material] = ()  # set in each process of the pool


@dataclass(frozen=True)
class _Job:
    """A trial to run, with the index of its material and the file that will hold its result."""

    material: int
    trial: Trial
    budget: int
    file: Path


def run_study(
    materials: Sequence[Material],
    experiments: Sequence[Experiment],
    seed: int,
    folder: Path,
    workers: int | Cluster,
    progress: Progress,
) -> pd.DataFrame:
    """Run the trials that `folder` does not hold yet, and return a row per trial and step.

    The result does not depend on the number of workers.
    """
    jobs = [job for number, own in enumerate(materials) for job in _jobs(number, own, experiments, seed, folder)]
    due = [job for job in jobs if _read(job.file) is None]
    progress("Trials", len(jobs) - len(due), len(jobs))
    for done, _ in enumerate(_run_jobs(materials, due, workers), len(jobs) - len(due) + 1):
        progress("Trials", done, len(jobs))
    rows = [
        {
            "data": materials[job.material].name,
            "experiment": job.trial.experiment.name,
            "task": job.trial.positive or "all",
            "method": job.trial.method,
            "seed": job.trial.seed,
            **step,
        }
        for job in jobs
        for step in _read(job.file) or []
    ]
    return pd.DataFrame(rows, columns=["data", "experiment", "task", "method", "seed", "votes", *MEASURES])


def _jobs(
    number: int, material: Material, experiments: Sequence[Experiment], first: int, folder: Path
) -> Iterator[_Job]:
    data = material.digest()
    for experiment in experiments:
        tasks = positives(material, experiment.tasks)
        budget = budget_of(material, experiment, tasks)
        seeds = experiment.seeds or math.ceil(_LEAST_RUNS / len(tasks))
        # These fields stay out of the key, so that adding methods or seeds repeats no finished trial.
        protocol = replace(experiment, methods=(), seeds=None, title="")
        for method in experiment.methods:
            key = (_code_digest(), data, protocol, budget, fingerprint(method))
            for place, positive in enumerate(tasks):
                for seed in range(first, first + seeds):
                    # Every task gets other arrivals and mistakes, and every method the same.
                    trial = Trial(experiment, positive, method, seed * len(tasks) + place)
                    name = hashlib.sha256(repr((key, positive, trial.seed)).encode()).hexdigest()[:20]
                    yield _Job(number, trial, budget, folder / f"{name}.json")


def _run_jobs(materials: Sequence[Material], due: list[_Job], workers: int | Cluster) -> Iterator[None]:
    """Run the jobs and save their results, yielding once as each one ends."""
    if isinstance(workers, Cluster):
        shared = {number: workers.share(materials[number]) for number in {job.material for job in due}}
        tasks = ((job, (shared[job.material], job.trial, job.budget)) for job in due)
        for job, steps in workers.run(_perform_on_one_thread, tasks):
            _save_trial(job, steps)
            yield
        return
    if workers == 1 or len(due) < 2:
        with threadpool_limits(1):
            for job in due:
                _run_job(materials[job.material], job)
                yield
        return
    pool = ProcessPoolExecutor(min(workers, len(due)), get_context("spawn"), _start_worker, (materials,))
    try:
        yield from (done.result() for done in as_completed([pool.submit(_run_job_in_worker, job) for job in due]))
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(materials: Sequence[Material]) -> None:
    global _materials
    _materials = materials
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C it finishes its trial, which is then kept
    threadpool_limits(1)


def _run_job_in_worker(job: _Job) -> None:
    _run_job(_materials[job.material], job)


def _run_job(material: Material, job: _Job) -> None:
    _save_trial(job, perform(material, job.trial, job.budget))


def _perform_on_one_thread(material: Material, trial: Trial, budget: int) -> list[dict[str, float]]:
    threadpool_limits(1)  # for good, since the worker's other threads may be in a trial when this one ends
    return perform(material, trial, budget)


def _save_trial(job: _Job, steps: list[dict[str, float]]) -> None:
    with replacing(job.file) as file:
        file.write(json.dumps(steps).encode())


def _read(path: Path) -> list[dict[str, Any]] | None:
    try:
        steps: list[dict[str, Any]] = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    return steps


@cache
def _code_digest() -> str:
    """Return a SHA-256 of the source that results depend on, so that saved trials are not reused after it changes."""
    package = Path(crewlabel.__file__).parent
    files = [
        *package.glob("*.py"),
        *(file for part in _PARTS_IN_TRIALS for file in (package / part).rglob("*.py")),
    ]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files) if file.name != "report.py")).hexdigest()
