"""Pairs of replies, judged by language models and a few people. Exits with an error on a miss.

Each run goes from the raw pairs through a `Project` with every default on.
"""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cache
import numpy as np
import pandas as pd
from job import crowd
from job.pools import Pool
from job.vector_cache import cached_vectors
from report import conclude, print_table, share

from crewlabel import Project
from crewlabel.project.labelers import labeling
from crewlabel.project.labelers.invitations import identify

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
VOTES_PER_PAIR = (0, 0.1, 0.25, 0.5)
LEAST_GAIN = 0.05  # over the better judge, at 0.25 votes per pair
MOST_VOTES = 25  # until somebody who always picks one side is paused
GIVE_UP = 60


@contextmanager
def judged(pool: Pool, seed: int, judges: list[Path]) -> Iterator[Project]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        cached_vectors(cache.FOLDER / "vectors.sqlite"),
        Project.create(Path(scratch, "job"), next(pool.folder.glob("items.*")), seed=seed) as project,
    ):
        for file in judges:
            project.add_machine(file.stem, file)
        yield project


def accuracies(project: Project, pool: Pool, seed: int) -> list[float]:
    """The share of right labels at each budget, with recorded votes on the pairs that the project chooses."""
    budgets = pool.budgets(VOTES_PER_PAIR)
    return [
        pool.accuracy(project.labels().set_index("item")["label"])
        for spent in crowd.work(project, pool.crowd(seed), list(pool.items), seed, budgets)
        if spent in budgets
    ]


def votes_until_paused(project: Project, position: str) -> float:
    """The votes of a simulated labeler who always presses this side's key, with a refit after each."""
    labeler = identify(project.storage, project.invite(f"simulated-{position}")["token"][0])
    for cast in range(GIVE_UP):
        project.refit()
        if project.labelers().set_index("labeler")["status"][labeler.name] == "paused":
            return cast
        (lease,) = labeling.claim(project.storage, labeler.id, 1).leases
        labeling.submit(project.storage, labeler.id, lease.name, {"label": position}, lease.seq + 1)
    return np.inf


def spread(values: np.ndarray) -> str:
    return f"{share(values.mean())} ({share(values.min())} to {share(values.max())})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="holds the data sets' folders")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    pandalm, mtbench = Pool(arguments.folder / "pandalm"), Pool(arguments.folder / "mtbench")
    judges = sorted(pandalm.folder.glob("predictions/*.csv"))
    alone = {
        file.stem: pandalm.accuracy(pd.read_csv(file, index_col="item")["label"].reindex(pandalm.items))
        for file in judges
    }
    right, paused = [], {"pandalm, after the recorded votes": [], "mtbench, as the only labeler, with no judge": []}
    for seed in range(arguments.seeds):
        position = "ab"[seed % 2]
        for pool, own_judges, counts in zip((pandalm, mtbench), (judges, []), paused.values(), strict=True):
            with judged(pool, seed, own_judges) as project:
                if own_judges:
                    right.append(accuracies(project, pool, seed))
                counts.append(votes_until_paused(project, position))
    by_budget = dict(zip(VOTES_PER_PAIR, np.transpose(right), strict=True))
    rows = [[f"{name} alone", share(own)] for name, own in alone.items()]
    rows += [[f"Both, and {votes} votes per pair", spread(own)] for votes, own in by_budget.items()]
    print_table("Labels right on pandalm", ["From", "Right"], rows)
    rows = [[name, ", ".join(map(str, counts))] for name, counts in paused.items()]
    print_table("Votes until somebody who always picks one side is paused", ["Where", "Votes, by seed"], rows)
    missed = [f"{name}: paused after {counts}" for name, counts in paused.items() if np.median(counts) > MOST_VOTES]
    if (gain := by_budget[0.25].mean() - max(alone.values())) < LEAST_GAIN:
        missed.append(f"the labels are only {gain:.3f} better than the better judge")
    conclude(missed)


if __name__ == "__main__":
    main()
