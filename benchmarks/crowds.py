"""`crewlabel.aggregate` on 14 recorded crowds, without features: accuracy, honesty, and who gets flagged.

It is measured from the votes alone, and with random labels of a simulated owner's. Exits with an error on a miss.
"""

import argparse
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from peers import bayesian
from report import conclude, print_table, share
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import crewlabel
from crewlabel.models.votes import Votes

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
CROWDS = (
    *("bluebird", "dog", "rte", "product", "labelme", "music_genre", "sentiment_polarity", "sdogs10h"),
    *("duck", "weather", "face_sentiment", "zencrowd_us", "adult", "trec"),
)
OWNER_LABELS, GOOD = 100, 0.75
_ENOUGH = 20  # votes on items with a true label, to tell that a labeler is good


class Crowd:
    """One crowd's votes, as a table and by number, with the true labels of the items that have one."""

    def __init__(self, folder: Path) -> None:
        table = pd.read_csv(folder / "votes.csv", dtype=str)
        self.table = table.drop_duplicates(["item", "labeler"], keep="last")
        (rows, self.items), (labelers, _) = pd.factorize(self.table["item"]), pd.factorize(self.table["labeler"])
        labels, self.classes = pd.factorize(self.table["label"], sort=True)
        self.votes = Votes(rows, labelers, labels)
        truth = pd.read_csv(folder / "truth.csv", dtype=str, index_col="item")["label"]
        self.truth = truth[truth.index.isin(self.items)]

    def accuracy_of(self, scores: np.ndarray) -> float:
        """A tie counts as a draw by lot."""
        own = scores[self.items.get_indexer(self.truth.index)]
        leading = own >= own.max(axis=1, keepdims=True) - 1e-9
        return float((leading[np.arange(len(own)), self.classes.get_indexer(self.truth)] / leading.sum(axis=1)).mean())

    @cached_property
    def design(self) -> csr_array:
        """A column per labeler and answer, and the count of each answer."""
        votes = self.votes
        answers = csr_array((np.ones(len(votes)), (votes.item, votes.labeler * len(self.classes) + votes.label)))
        return hstack([answers, csr_array(bayesian.vote_counts(votes))]).tocsr()


def scored(result: crewlabel.Aggregation, truth: pd.Series) -> tuple[float, float]:
    """The true and the claimed accuracy on these items."""
    labels = result.labels.set_index("item").loc[truth.index]
    return float((labels["label"] == truth).mean()), float(labels["confidence"].mean())


def votes_alone(crowd: Crowd) -> dict[str, float]:
    result = crewlabel.aggregate(crowd.table)
    right, claimed = scored(result, crowd.truth)
    known = crowd.table[crowd.table["item"].isin(crowd.truth.index)]
    truth, labeler = known["item"].map(crowd.truth), known["labeler"]
    correct = known["label"] == truth
    plain = correct.groupby(labeler).mean()
    balanced = correct.groupby([labeler, truth]).mean().groupby(level=0).mean()[labeler.value_counts() >= _ENOUGH]
    flagged = result.labelers.set_index("labeler")["status"] == "flagged"
    good, by_plain = (flagged[accuracy.index[accuracy >= GOOD]] for accuracy in (balanced, plain))
    return {
        "Ours": right,
        "Claimed": claimed,
        "Low": result.estimate.low,
        "High": result.estimate.high,
        "Majority": crowd.accuracy_of(bayesian.vote_counts(crowd.votes)),
        "BWA": crowd.accuracy_of(bayesian.bwa(crowd.votes)),
        "EBCC": crowd.accuracy_of(bayesian.ebcc(crowd.votes)),
        "good": len(good),
        "flagged": good.sum(),
        "plainly good": len(by_plain),
        "plainly flagged": by_plain.sum(),
        "split": result.split is not None,
    }


def with_owner(crowd: Crowd, count: int, seeds: int) -> dict[str, float]:
    """Means over the seeds, on the items that the owner did not label. They label half of a small pool at most."""
    found = []
    for seed in range(seeds):
        trusted = crowd.truth.sample(min(count, len(crowd.truth) // 2), random_state=seed)
        others = crowd.truth.drop(trusted.index)
        right, claimed = scored(crewlabel.aggregate(crowd.table, trusted=trusted.reset_index()), others)
        peer = LogisticRegression(max_iter=1000).fit(crowd.design[crowd.items.get_indexer(trusted.index)], trusted)
        found.append((right, claimed, peer.score(crowd.design[crowd.items.get_indexer(others.index)], others)))
    return dict(zip(("Ours", "Claimed", "Regression"), np.mean(found, axis=0), strict=True))


def misses(alone: pd.DataFrame, helped: pd.DataFrame, duck: float) -> list[str]:
    """Print each measure beside its bound, and return those that are missed."""
    behind = (alone["Ours"] - alone["Majority"]).drop("duck" if alone.loc["duck", "split"] else [])
    covered = (alone["Low"] <= alone["Ours"]) & (alone["Ours"] <= alone["High"])
    at_least = {
        "Votes alone, mean": (alone["Ours"].mean(), 0.826),
        "Votes alone, worst crowd against the majority, duck aside if its split is reported": (behind.min(), -0.02),
        "Share of the crowds whose range covers the truth": (covered.mean(), 11 / 14),
        "With the owner's labels, mean": (helped["Ours"].mean(), 0.858),
        "With them, worst crowd against regression": ((helped["Ours"] - helped["Regression"]).min(), -0.02),
        "duck with 30 of them": (duck, 0.88),
    }
    at_most = {
        "Votes alone, gap between claimed and true": ((alone["Claimed"] - alone["Ours"]).abs().mean(), 0.08),
        "The same with the owner's labels": ((helped["Claimed"] - helped["Ours"]).abs().mean(), 0.035),
        "Good labelers who are flagged": (alone["flagged"].sum() / alone["good"].sum(), 0.01),
        "The same on the worst crowd": ((alone["flagged"] / alone["good"]).max(), 0.1),
    }
    rows = [[name, share(value), share(bound)] for name, (value, bound) in (at_least | at_most).items()]
    print_table("Targets", ["Measure", "Value", "Bound"], rows)
    too_low = [name for name, (value, bound) in at_least.items() if value < bound]
    return too_low + [name for name, (value, bound) in at_most.items() if value > bound]


def show(title: str, table: pd.DataFrame) -> None:
    rows = [[name, *map(share, row)] for name, row in [*table.iterrows(), ("Mean", table.mean())]]
    print_table(title, ["Crowd", *table], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="holds the data sets' folders")
    parser.add_argument("--seeds", type=int, default=15)
    arguments = parser.parse_args()
    crowds = {name: Crowd(arguments.folder / name) for name in CROWDS}
    with threadpool_limits(1):
        alone = pd.DataFrame([votes_alone(crowd) for crowd in crowds.values()], CROWDS)
        helped = pd.DataFrame([with_owner(crowd, OWNER_LABELS, arguments.seeds) for crowd in crowds.values()], CROWDS)
        duck = with_owner(crowds["duck"], 30, arguments.seeds)["Ours"]
    show("Votes alone", alone.loc[:, :"EBCC"])
    total = alone.sum()
    print(f"Right {GOOD:.0%} or more over the classes, in {_ENOUGH} votes or more: {total['good']:,.0f} labelers.")
    print(f"Flagged among them: {total['flagged']:.0f}.")
    print(f"By plain accuracy in any number of votes: {total['plainly flagged']:.0f} of {total['plainly good']:,.0f}.")
    print(f"A split is reported on: {', '.join(alone.index[alone['split']])}.\n")
    show(f"With {OWNER_LABELS} labels of the owner's", helped)
    conclude(misses(alone, helped, duck))


if __name__ == "__main__":
    main()
