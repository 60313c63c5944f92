"""Audits of a real project by a simulated owner who is always right. Exits with an error if a target is missed."""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from report import conclude
from threadpoolctl import threadpool_limits

from crewlabel import Project
from crewlabel.project.review.audit_scores import Audit

ITEMS, SIZE, TRIES, CLASSES = 10_000, 400, 3, np.array(["a", "b"])


def make_project(folder: Path, rng: np.random.Generator) -> pd.Series:
    """Two classes that overlap so that about 85% of the labels are right. Returns the truth."""
    numbers, names = rng.integers(2, size=ITEMS), [f"item{row}" for row in range(ITEMS)]
    features, truth = rng.normal(size=(ITEMS, 2)) + 1.44 * numbers[:, None], pd.Series(CLASSES[numbers], names)
    votes = pd.DataFrame({"item": names, "labeler": "simulated", "label": truth.to_numpy()})
    # An audit does not depend on the strategy, and this one is the quickest to refit.
    with Project.create(folder / "project", votes[["item"]], CLASSES, features, strategy="mval") as project:
        project.import_votes(votes.head(500))
        project.refit()
    return truth


@contextmanager
def copy_of(folder: Path) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as scratch, Project.open(shutil.copytree(folder, f"{scratch}/copy")) as project:
        yield project


def audit(project: Project, truth: pd.Series) -> tuple[Audit, float]:
    """Return a finished audit, and the true accuracy of the labels that it froze."""
    project.start_audit(SIZE)
    done = project.answer_audit(truth[project.audit_items()])
    return done, float((project.labels(audit=done.number)["label"] == truth.to_numpy()).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--owners", type=int, default=200)
    firsts, fooled = [], 0
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        truth, owners = make_project(Path(scratch), np.random.default_rng(0)), parser.parse_args().owners
        for _ in range(owners):
            with copy_of(Path(scratch) / "project") as project:
                tries = [audit(project, truth) for _ in range(TRIES)]
            firsts.append((tries[0][0].scores[0].overall.low, tries[0][1], tries[0][0].scores[0].overall.high))
            # The worst case: each time, the target is just above what the labels reach.
            fooled += any(done.scores[0].bound > true for done, true in tries)
    low, true, high = np.transpose(firsts)
    covered, width = ((low <= true) & (true <= high)).mean(), high - low
    print(
        f"True accuracy {true[0]:.1%}. {owners} first audits of {SIZE} items: the interval covers it in {covered:.1%}"
    )
    print(f"Its width: {100 * width.mean():.1f} points on average, and {100 * width.max():.1f} at most")
    print(f"Owners whom any of {TRIES} tries gave a bound above the truth: {fooled} of {owners}")
    missed = {"coverage": covered < 0.93, "width": width.mean() > 0.08, "repeats": fooled > 0.05 * owners}
    conclude([name for name, failed in missed.items() if failed])


if __name__ == "__main__":
    main()
