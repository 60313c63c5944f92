"""The owner's whole job on LabelMe with strategy cal: init from the photos, 20 HTTP clients, export.

Then, separately, the 59 recorded labelers replayed through Learner. Exits with an error below 92%.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from crewlabel import Learner, Project
from crewlabel.study.clients import invited_crowd
from crewlabel.study.crowds import SimulatedLabeler
from crewlabel.study.datasets import Dataset, load_dataset
from crewlabel.study.replay import recorded_answers, replay
from crewlabel.study.scoring import accuracy

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data/labelme"
COMMAND = [sys.executable, "-m", "crewlabel"]
BUDGET, TARGET = 600, 0.92
CROWD = [SimulatedLabeler(f"simulated-{number}", error=0.15) for number in range(20)]
PAUSE_SECONDS = 1.5


def make_project(folder: Path, photos: Path, data: Dataset, careless: str) -> None:
    options = ["--classes", ",".join(data.classes), "--strategy", "cal", "--budget", str(BUDGET)]
    subprocess.run([*COMMAND, "init", folder, "--items", photos, *options, "--set", f"careless={careless}"], check=True)


def whole_job(folder: Path, data: Dataset, seed: int) -> float:
    exported = folder / "labels.csv"
    with subprocess.Popen([*COMMAND, "serve", folder, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1].partition("/join/")[0]
            with Project.open(folder, on_warning=print) as project:
                crowd = invited_crowd(project, url, CROWD, data.truth, PAUSE_SECONDS)
            replace(crowd, seed=seed).work(most_seconds=600)
        finally:
            server.terminate()
    subprocess.run([*COMMAND, "export", folder, "-o", exported], check=True)
    subprocess.run([*COMMAND, "check", folder], check=True)
    labels = pd.read_csv(exported)
    right = accuracy(labels, data.truth)
    print(
        f"{len(CROWD)} simulated labelers over HTTP, {labels['votes'].sum()} votes: {right:.1%} of {len(labels)} right"
    )
    return right


def recorded_crowd(data: Dataset, seeds: int) -> None:
    answers = recorded_answers(data.votes, data.features.index)
    budgets, found = [BUDGET, len(data.features), len(data.votes)], []
    for seed in range(seeds):
        learner = Learner(data.features, data.classes, strategy="cal", seed=seed, careless="off", shares=answers)
        found.append(
            [accuracy(table, data.truth) for table in replay(learner, answers, len(data.features), budgets, seed)]
        )
    for budget, right in zip(budgets, np.mean(found, axis=0), strict=True):
        print(f"{len(answers)} recorded labelers through Learner, {budget} votes: {right:.1%} right ({seeds} seeds)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--runs", type=int, default=5, help="over HTTP, each on a copy of the new project")
    parser.add_argument("--careless", default="pause", help="off spends no votes on check items")
    parser.add_argument("--seeds", type=int, default=3, help="for the replay")
    arguments = parser.parse_args()
    data = load_dataset(arguments.folder)
    with tempfile.TemporaryDirectory() as scratch:
        make_project(new := Path(scratch, "new"), arguments.folder / "images", data, arguments.careless)
        runs = [whole_job(shutil.copytree(new, Path(scratch, str(n))), data, n) for n in range(arguments.runs)]
    print(f"Mean of {len(runs)} runs: {(right := np.mean(runs)):.1%}")
    with threadpool_limits(1):
        recorded_crowd(data, arguments.seeds)
    if right < TARGET:
        sys.exit(f"Below the target of {TARGET:.0%}.")


if __name__ == "__main__":
    main()
