"""Classes that change, and ratings, each through a real project with default settings.

The labelers are simulated and err 15% of the time, apart from those of adult, whose votes were recorded.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from report import conclude, print_table, share

from crewlabel import Project
from crewlabel.client.project import local_project
from crewlabel.project.folder.creating import Plan, create_project
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers import labeling
from crewlabel.project.labelers.invitations import identify
from crewlabel.project.review.clusters import suggest_clusters
from crewlabel.project.settings import classes as changes
from crewlabel.project.settings.classes import NONE_OF_THESE
from crewlabel.project.settings.questions import QuestionPlan
from crewlabel.store import items
from crewlabel.worker.refit import Refitter

DATA = Path(__file__).resolve().parents[2] / "shared/data"
ERROR, LABELERS, REFITS_PER_PASS = 0.15, 10, 40


def truth_of(name: str) -> "pd.Series[str]":
    return pd.read_csv(DATA / name / "truth.csv", dtype=str).set_index("item")["label"]


class Crowd:
    """Simulated labelers who take turns, with a refit after every fortieth of the pool."""

    def __init__(self, project: Project, seed: int) -> None:
        self.project, self.rng, self.refitter = project, np.random.default_rng(seed), Refitter(project.storage)
        tokens = project.invite(range(LABELERS))["token"]
        self.labelers = [identify(project.storage, token).id for token in tokens]
        with project.storage.database.reading() as tx:
            self.names = dict(zip(*items.names_and_keys(tx)[::-1], strict=True))
        project.refit()

    def vote(self, count: int, right: Callable[[str], str]) -> list[str]:
        storage, asked = self.project.storage, []
        options = storage.questions[0].classes
        for turn in range(count):
            if turn % (len(self.names) // REFITS_PER_PASS) == 0:
                self.refitter.refit()
            labeler = self.labelers[turn % LABELERS]
            for lease in labeling.claim(storage, labeler, 1).leases:
                asked.append(self.names[lease.key])
                answer = right(asked[-1])
                if self.rng.random() < ERROR:
                    answer = str(self.rng.choice([each for each in options if each != answer]))
                labeling.submit(storage, labeler, lease.name, {"label": answer})
        self.refitter.refit()
        return asked

    def accuracy(self, truth: "pd.Series[str]") -> float:
        labels = self.project.labels()
        return float((labels["label"] == labels["item"].map(truth)).mean())


def scenes(folder: Path, classes: list[str], seed: int) -> Crowd:
    table, features = (
        pd.read_csv(DATA / "labelme/items.csv", dtype=str)[["item"]],
        np.load(DATA / "labelme/features.npy"),
    )
    return Crowd(Project.create(folder, table, classes, features, seed=seed, auto_stop="off", on_warning=bool), seed)


def changed_scenes(scratch: Path, seed: int) -> dict[str, float]:
    """labelme at one vote per item: with all classes, with two joined and then split, and with one added late."""
    truth = truth_of("labelme")
    joined = truth.replace({"street": "road", "highway": "road"})
    whole = scenes(scratch / "whole", sorted(set(truth)), seed)
    whole.vote(len(truth), truth.get)
    split = scenes(scratch / "split", sorted(set(joined)), seed)
    split.vote(len(truth), joined.get)
    changes.split_class(split.project.storage, None, "road", ["street", "highway"])
    asked = split.vote(150, truth.get)

    lacking = truth.replace("highway", "street")
    added = scenes(scratch / "added", sorted(set(lacking)), seed)
    added.vote(len(truth), lacking.get)
    seeds = truth.index[truth == "highway"].to_series().sample(5, random_state=seed)  # the simulated owner's
    changes.add_class(added.project.storage, None, "highway", seeds.tolist())
    added.vote(150, truth.get)
    paused = sum((each.project.labelers()["status"] != "active").sum() for each in (split, added))
    figures = {"whole": whole.accuracy(truth), "split": split.accuracy(truth), "added": added.accuracy(truth)}
    return figures | {"on roads": float((joined[asked] == "road").mean()), "paused": float(paused)}


def missing_intents(scratch: Path, seed: int, encoded: Path) -> dict[str, float]:
    """banking77 without five of its classes: how many of them lead a suggested cluster at 0.25 votes per item."""
    truth = truth_of("banking77")
    left_out = set(np.random.default_rng(seed).choice(sorted(set(truth)), 5, replace=False))
    plan = Plan(DATA / "banking77/items.csv", sorted(set(truth) - left_out), seed=seed, none_of_these=True)
    create_project(scratch / "intents", plan)
    if not encoded.exists():
        with Project.open(scratch / "intents", on_warning=bool) as project:
            project.refit()
        (scratch / "intents/features").rename(encoded)
    (scratch / "intents/features").symlink_to(encoded)
    crowd = Crowd(local_project(ProjectStorage(scratch / "intents"), on_warning=bool), seed)
    crowd.vote(len(truth) // 4, lambda item: NONE_OF_THESE if truth[item] in left_out else truth[item])
    found = [truth[[item.name for item in each.items]] for each in suggest_clusters(crowd.project.storage, None)]
    led = {own.mode().iloc[0] for own in found if (own == own.mode().iloc[0]).mean() > 0.5}
    return {"led": len(led & left_out), "clusters": len(found)}


def ratings(scratch: Path) -> pd.Series:
    """The mean error on adult, from its recorded votes alone."""
    votes, truth = pd.read_csv(DATA / "adult/votes.csv", dtype=str), truth_of("adult").astype(int)
    found = {"median vote": votes["label"].astype(int).groupby(votes["item"]).median()}
    for kind in ("single_choice", "rating"):
        votes[["item"]].drop_duplicates().to_csv(scratch / "items.csv", index=False)
        create_project(
            scratch / kind, Plan(scratch / "items.csv", [], questions=[QuestionPlan("label", list("0123"), kind)])
        )
        with Project.open(scratch / kind, on_warning=bool) as project:
            project.import_votes(votes)
            found[kind] = project.labels().set_index("item")["label"].astype(float)
    return pd.DataFrame(found).loc[truth.index].sub(truth, axis=0).abs().mean(skipna=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--parts", nargs="+", default=["scenes", "intents", "ratings"])
    options, misses = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(seed)) for seed in range(options.seeds)]
        if "scenes" in options.parts:
            found = pd.DataFrame([changed_scenes(folder, seed) for seed, folder in enumerate(folders)])
            print_table("labelme", list(found), [list(map(share, row)) for row in (*found.to_numpy(), found.mean())])
            misses += ["the split"] * bool(found["split"].mean() < found["whole"].mean() - 0.01)
        if "intents" in options.parts:
            runs = [missing_intents(folder, seed, Path(scratch, "encoded")) for seed, folder in enumerate(folders)]
            found = pd.DataFrame(runs)
            print_table("banking77", list(found), found.astype(str).to_numpy().tolist())
            misses += ["the clusters"] * bool(found["led"].mean() < 4)
        if "ratings" in options.parts:
            errors = ratings(Path(scratch))
            print_table("adult", list(errors.index), [list(map(share, errors))])
            misses += ["the ratings"] * (not errors["rating"] < errors.drop("rating").min())
    conclude(misses)


if __name__ == "__main__":
    main()
