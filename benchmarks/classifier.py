"""The classifier on held-out items: whether it keeps a promised accuracy, and how it compares with logistic regression.
Exits with an error on a miss.

Each project has a random half of a data set. Every item gets one vote, and the simulated owner answers 500 at random.
The other half is held out. With --only-answers, there are no votes.

A project's first run takes its model as it is. Its further runs set the threshold by other random samples of 500, which
the same folds score. That saves training again, since no item's score depends on its own answer.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from held_out import DEFAULT_FOLDER, Data, project_on, read_data, simulated_votes
from report import conclude, print_table, share
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold

from crewlabel.models.stats.abstention import HeldOutAnswers
from crewlabel.worker.access import Worker

POOLS = ("labelme", "banking77", "stanford_dogs")
ACCURACY, ANSWERS = 0.95, 500
LEAST_KEPT, LEAST_ANSWERED = 0.95, 0.75
PEER_RUNS, PENALTIES = 5, (1, 10, 100)  # the peer takes most of the time, so only the first projects have it


def split(data: Data, rng: np.random.Generator, with_votes: bool) -> tuple[np.ndarray, np.ndarray, pd.DataFrame | None]:
    """The pool, the held-out items and the votes. Where there are real votes, their items are the pool."""
    if data.votes is not None:
        is_voted = data.table["item"].isin(data.votes["item"]).to_numpy()
        votes = data.votes.sample(frac=1, random_state=rng).drop_duplicates("item")
        return rng.permutation(np.flatnonzero(is_voted)), np.flatnonzero(~is_voted), votes if with_votes else None
    pool, rest = np.array_split(rng.permutation(len(data.table)), 2)
    return pool, rest, simulated_votes(data, pool, rng) if with_votes else None


def runs_of(data: Data, seed: int, with_votes: bool, count: int) -> list[dict[str, float]]:
    pool, rest, votes = split(data, rng := np.random.default_rng(seed), with_votes)
    with project_on(data, pool, np.unique(data.truth)) as project:
        if votes is not None:
            project.import_votes(votes)
        project.decide(data.labels(pool[:ANSWERS]), sampled=True)
        ((model, scored),) = Worker(project.storage, may_run_here=True).trained()  # which `publish_model` stores
        features, truth = model.features_of(data.new(rest)), data.truth[rest]
        is_right, confidence = model.predict(features) == truth, model.predict_proba(features).max(axis=1)
        keeps = np.cumsum(is_right[np.argsort(-confidence)]) >= ACCURACY * np.arange(1, len(rest) + 1)
        shared = {"hindsight": np.flatnonzero(keeps).max(initial=0) / len(rest)}
        if seed < PEER_RUNS:
            labels = project.labels().set_index("item").loc[data.table["item"].iloc[pool]]
            rows = slice(None if with_votes else ANSWERS)
            peer = GridSearchCV(LogisticRegression(max_iter=200), {"C": PENALTIES}, cv=KFold(3))
            peer.fit(model.features_of(data.new(pool))[rows], labels["label"].to_numpy()[rows])
            shared |= {"ours": is_right.mean(), "peer": peer.score(features, truth)}
    was_right, samples = model.classes_[scored.label] == data.truth[pool[scored.items]], [model.held_out]
    for rows in (rng.permutation(len(was_right))[:ANSWERS] for _ in range(count - 1)):
        samples.append(HeldOutAnswers(scored.confidence[rows], was_right[rows], np.ones(ANSWERS)))
    found = []
    for sample in samples:
        is_answered, (_, low, high) = confidence >= sample.threshold(ACCURACY), sample.accuracy()
        kept = not is_answered.any() or is_right[is_answered].mean() >= ACCURACY
        found.append(shared | {"kept": kept, "held": low <= is_right.mean() <= high, "answered": is_answered.mean()})
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--pools", nargs="+", default=POOLS)
    parser.add_argument("--projects", type=int, default=10)
    parser.add_argument("--runs-each", type=int, default=10, help="always 1 with --only-answers")
    parser.add_argument("--only-answers", action="store_true")
    given, rows, misses = parser.parse_args(), [], []
    warnings.simplefilter("ignore")
    for name in given.pools:
        data = read_data(given.data / name)
        options = (False, 1) if given.only_answers else (True, given.runs_each)
        runs = pd.DataFrame([run for seed in range(given.projects) for run in runs_of(data, seed, *options)])
        own = runs.astype(float).mean()
        part = own["answered"] / own["hindsight"]
        counts = [f"{runs[key].sum()} of {len(runs)}" for key in ("kept", "held")]
        figures = (own["answered"], own["hindsight"], part, own["ours"], own["peer"])
        rows.append([name, *counts, *map(share, figures)])
        misses += [f"{name} kept the promise in {counts[0]} runs"] * int(own["kept"] < LEAST_KEPT)
        misses += [f"{name} answered {part:.0%} of what hindsight allows"] * int(part < LEAST_ANSWERED)
        misses += [f"{name} is behind logistic regression"] * int(own["ours"] < own["peer"])
    header = [
        "Pool",
        "Kept",
        "The interval held",
        "Answered",
        "In hindsight",
        "Ratio",
        "Accuracy",
        "Logistic regression",
    ]
    print_table(f"Asked for {ACCURACY:.0%}", header, rows)
    conclude(misses)


if __name__ == "__main__":
    main()
