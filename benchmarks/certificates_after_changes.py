"""How often a certificate is false after the classes have changed. Exits with an error on a miss.

Each run takes a generated pool through a real project with default settings. A simulated owner certifies 95%, changes
the classes, and finishes the queue again. They give an item its true class if that is on offer, and else the nearest.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from report import conclude, print_table, share
from threadpoolctl import threadpool_limits

from crewlabel import Project

SIZE, TARGET = 300, 0.95
CLASSES = ["cat", "kitten", "dog", "bird"]
Finish = Callable[..., None]  # answers the queue to its end; the keywords say what a class is called instead


def add(project: Project, finish: Finish) -> None:
    finish(kitten="cat")
    project.add_class("kitten")


def merge_and_bring_back(project: Project, finish: Finish) -> None:
    project.merge_class("kitten", "cat")
    finish(kitten="cat")
    project.add_class("kitten")


def delete_and_bring_back(project: Project, finish: Finish) -> None:
    project.delete_class("kitten")
    finish(kitten="cat")
    project.add_class("kitten")


def add_and_merge_elsewhere(project: Project, finish: Finish) -> None:
    add(project, finish)
    project.merge_class("kitten", "dog")


def split(project: Project, finish: Finish) -> None:
    finish(kitten="cat")
    project.split_class("cat", ["cat", "kitten"])


# The change, whether the project has the fourth class from the start, and what that class is called in the end.
CASES = {
    "Add a class": (add, False, "kitten"),
    "Merge a class, and bring it back": (merge_and_bring_back, True, "kitten"),
    "Delete a class, and bring it back": (delete_and_bring_back, True, "kitten"),
    "Add a class, and merge it into another": (add_and_merge_elsewhere, False, "dog"),
    "Split a class": (split, False, "kitten"),
}


def run(case: str, seed: int) -> tuple[float, bool, float]:
    """Return the labels' accuracy, whether the certificate claims more, and the answers per item after the change."""
    change, has_all, last_name = CASES[case]
    rng = np.random.default_rng(seed)
    numbers = rng.choice(4, SIZE, p=[1 / 6, 1 / 6, 1 / 3, 1 / 3])
    centres = np.eye(4, 8)
    centres[1] = centres[0] + (0.3, 1.0)[seed % 2] * centres[1]  # in every other pool, the two are hard to tell apart
    truth = pd.Series(np.array(CLASSES)[numbers], [f"i{number}" for number in range(SIZE)])
    features, answered = centres[numbers] + 0.3 * rng.normal(size=(SIZE, 8)), []
    classes = [name for name in CLASSES if has_all or name != "kitten"]
    with (
        tempfile.TemporaryDirectory() as folder,
        Project.create(
            Path(folder) / "job", pd.DataFrame({"item": truth.index}), classes, features, target=TARGET
        ) as project,
    ):

        def finish(**instead: str) -> None:
            answered.clear()
            while items := project.owner_queue(50):
                answered.extend(items)
                project.decide(truth.replace(instead)[items].to_dict())

        change(project, finish)
        finish(kitten=last_name)
        certificate, labels = project.certificate(), project.labels()
    assert certificate.matches(labels)
    accuracy = (labels["label"] == labels["item"].map(truth.replace({"kitten": last_name}))).mean()
    return accuracy, accuracy < certificate.claims[0].bound - 1e-9, len(answered) / SIZE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40, help="of each change")
    runs = parser.parse_args().runs
    rows, n_false = [], 0
    for place, case in enumerate(CASES):
        with threadpool_limits(1):
            accuracy, false, answers = np.array([run(case, place * runs + seed) for seed in range(runs)]).T
        n_false += int(false.sum())
        figures = map(share, (accuracy.mean(), accuracy.min(), answers.mean()))
        rows.append([case, f"{false.sum():.0f} of {runs}", *figures])
    header = ["Change", "False", "Labels right", "At worst", "Answers per item afterwards"]
    print_table(f"Certificates of {TARGET:.0%} after a change of classes", header, rows)
    total = runs * len(CASES)
    conclude([f"{n_false} of {total} certificates are false"] * (n_false > 0.05 * total))


if __name__ == "__main__":
    main()
