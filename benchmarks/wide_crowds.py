"""Costs that must grow with the votes and with those at work, and not with the classes or the invitations."""

import argparse
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from generated import CLASSES, make_project, peak_in
from report import conclude, print_table
from threadpoolctl import threadpool_limits

import crewlabel
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers import labeling
from crewlabel.project.labelers.invitations import identify, invite
from crewlabel.store import items
from crewlabel.worker.refit import Refitter

MANY_CLASSES, VOTES, LABELERS, ERROR, OWN_LABELS = 1000, 10_000, 2885, 0.2, 50
ITEMS, AT_WORK, INVITED = 10_000, 20, 3000
MOST_MEGABYTES, MOST_SLOWDOWN = 1000, 1.5


def simulated_votes(n_items: int) -> pd.DataFrame:
    """Item i truly has class i % MANY_CLASSES. All items get about as many votes, and so do all labelers."""
    rng, item = np.random.default_rng(0), np.arange(VOTES) % n_items
    label = np.where(rng.random(VOTES) < ERROR, rng.integers(MANY_CLASSES, size=VOTES), item % MANY_CLASSES)
    return pd.DataFrame({"item": item, "labeler": rng.permutation(VOTES) % LABELERS, "label": label})


def by_aggregate(votes: pd.DataFrame, _: Path) -> None:
    crewlabel.aggregate(votes)


def by_aggregate_with_own_labels(votes: pd.DataFrame, _: Path) -> None:
    crewlabel.aggregate(votes, trusted=pd.DataFrame({"item": range(OWN_LABELS), "label": range(OWN_LABELS)}))


def by_learner(votes: pd.DataFrame, _: Path) -> None:
    learner = crewlabel.Learner(np.zeros((votes["item"].nunique(), 0)), range(MANY_CLASSES))
    for item, labeler, label in votes.to_numpy().tolist():
        learner.tell(labeler, item, label)
    learner.labels()
    learner.ask(0)


def by_project(votes: pd.DataFrame, scratch: Path) -> None:
    named, classes = votes.drop_duplicates(["item", "labeler"]).astype(str), list(map(str, range(MANY_CLASSES)))
    project = crewlabel.Project.create(scratch / "project", named[["item"]].drop_duplicates(), classes=classes)
    project.import_votes(named)
    project.invite("ann")
    project.labels()


def measured(work: Callable[[pd.DataFrame, Path], None], n_items: int) -> tuple[float, float]:
    """Processor seconds, and the whole process's peak in megabytes."""
    start = time.process_time()
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        work(simulated_votes(n_items), Path(scratch))
    return time.process_time() - start, peak_in(Path("/proc/self/status").read_text())


def classes() -> Iterator[str]:
    ways = {"`aggregate`": by_aggregate, f"`aggregate`, {OWN_LABELS} trusted labels": by_aggregate_with_own_labels}
    rows = []
    for name, work in (ways | {"`Learner`": by_learner, "A project": by_project}).items():
        rows.append([name])
        for n_items in (VOTES // 5, VOTES):
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                seconds, megabytes = fresh.submit(measured, work, n_items).result()
            rows[-1] += [f"{megabytes:,.0f}", f"{seconds:.0f}"]
            if megabytes > MOST_MEGABYTES:
                yield f"{name} on {n_items:,} items: {megabytes:,.0f} MB"
    header = ["", f"Peak MB, {VOTES // 5:,} items", "Seconds", f"Peak MB, {VOTES:,} items", "Seconds"]
    print_table(f"{VOTES:,} votes, {MANY_CLASSES:,} classes, {LABELERS:,} labelers", header, rows)


def invitations() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        make_project(folder := Path(scratch, "project"), ITEMS, AT_WORK, "pooled", None)
        with ProjectStorage(folder) as project:
            for invitation in invite(project, list(map(str, range(AT_WORK)))):
                labeler = identify(project, invitation.token).id
                (lease,) = labeling.claim(project, labeler, 1).leases
                with project.database.reading() as tx:
                    right = str(items.by_key(tx, lease.key)[0] % CLASSES)
                labeling.submit(project, labeler, lease.name, {"label": right})
            refitter, found = Refitter(project), {}
            for count in (0, INVITED // 100, INVITED):
                invite(project, [f"guest {number}" for number in range(count)])
                times = []
                for _ in range(5):
                    start = time.process_time()
                    refitter.refit()
                    times.append(time.process_time() - start)
                found[count] = statistics.median(times)
    rows = [[f"{count:,}", f"{seconds:.2f}"] for count, seconds in found.items()]
    print_table(f"A refit of {ITEMS:,} items with {AT_WORK} at work", ["Others invited", "Processor seconds"], rows)
    if (slowdown := found[INVITED] / found[INVITED // 100]) > MOST_SLOWDOWN:
        yield f"a hundred times the invitations take {slowdown:.1f} times as long"


def main() -> None:
    parts, parser = {"classes": classes, "invitations": invitations}, argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    conclude([miss for part in parser.parse_args().parts for miss in parts[part]()])


if __name__ == "__main__":
    main()
