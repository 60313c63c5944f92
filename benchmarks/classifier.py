"""The classifier on held-out items: whether it keeps a promised accuracy, and how it compares with logistic regression.
Exits with an error on a miss.

Each run makes a project of a random half of a data set. Every item gets one vote, and the simulated owner answers 500
at random. The other half is held out. With --only-answers, there are no votes.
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

POOLS = ("labelme", "banking77", "stanford_dogs")
ACCURACY, ANSWERS = 0.95, 500
LEAST_KEPT, LEAST_ANSWERED = 0.95, 0.75
PEER_RUNS, PENALTIES = 5, (1, 10, 100)  # the peer takes most of the time, so only the first runs have it


def split(data: Data, rng: np.random.Generator, with_votes: bool) -> tuple[np.ndarray, np.ndarray, pd.DataFrame | None]:
    """The pool, the held-out items and the votes. Where there are real votes, their items are the pool."""
    if data.votes is not None:
        is_voted = data.table["item"].isin(data.votes["item"]).to_numpy()
        votes = data.votes.sample(frac=1, random_state=rng).drop_duplicates("item")
        return rng.permutation(np.flatnonzero(is_voted)), np.flatnonzero(~is_voted), votes if with_votes else None
    pool, rest = np.array_split(rng.permutation(len(data.table)), 2)
    return pool, rest, simulated_votes(data, pool, rng) if with_votes else None


def run(data: Data, seed: int, with_votes: bool) -> dict[str, float]:
    pool, rest, votes = split(data, np.random.default_rng(seed), with_votes)
    with project_on(data, pool, np.unique(data.truth)) as project:
        if votes is not None:
            project.import_votes(votes)
        project.decide(data.labels(pool[:ANSWERS]), sampled=True)
        model = project.model()
        features = model.features_of(data.new(rest))
        is_right = model.predict(features) == data.truth[rest]
        is_answered = pd.notna(model.predict(features, accuracy=ACCURACY))
        ranked = is_right[np.argsort(-model.predict_proba(features).max(axis=1))]
        found = {
            "accuracy": is_right.mean(),
            "held": model.accuracy.low <= is_right.mean() <= model.accuracy.high,
            "kept": not is_answered.any() or is_right[is_answered].mean() >= ACCURACY,
            "answered": is_answered.mean(),
            "hindsight": np.flatnonzero(np.cumsum(ranked) >= ACCURACY * np.arange(1, len(rest) + 1)).max(initial=0),
        }
        if seed < PEER_RUNS:
            labels = project.labels().set_index("item").loc[data.table["item"].iloc[pool]]
            rows = slice(None if with_votes else ANSWERS)
            peer = GridSearchCV(LogisticRegression(max_iter=200), {"C": PENALTIES}, cv=KFold(3))
            peer.fit(model.features_of(data.new(pool))[rows], labels["label"].to_numpy()[rows])
            found |= {"ours": is_right.mean(), "peer": peer.score(features, data.truth[rest])}
    return found | {"hindsight": found["hindsight"] / len(rest)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--pools", nargs="+", default=POOLS)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--only-answers", action="store_true")
    given, rows, misses = parser.parse_args(), [], []
    warnings.simplefilter("ignore")
    for name in given.pools:
        data = read_data(given.data / name)
        own = pd.DataFrame([run(data, seed, not given.only_answers) for seed in range(given.runs)]).astype(float).mean()
        part = own["answered"] / own["hindsight"]
        counts = [f"{round(own[key] * given.runs)} of {given.runs}" for key in ("kept", "held")]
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
