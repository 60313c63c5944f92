"""What machines gain, what bad ones cost, and how true the reports on them are. Exits with an error on a miss.

labelme has recorded votes and SigLIP 2's predictions. All other labelers are simulated.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from report import conclude, print_table, share
from threadpoolctl import threadpool_limits

from crewlabel import Learner
from crewlabel.encoders import load_encoder
from crewlabel.machines.zero_shot import chances_of, class_vectors
from crewlabel.study.crowds import SimulatedLabeler
from crewlabel.study.datasets import Dataset, load_dataset
from crewlabel.study.replay import recorded_answers, replay
from crewlabel.study.scoring import accuracy
from crewlabel.study.simulation import simulate

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
SHARES = (0, 0.025, 0.1, 0.25, 1)  # votes per item
BOUNDS = {"labelme": (0.84, 0.845, 0.855, 0.86, 0.87), "banking77": (0.68, 0.70, 0.76, 0.83)}
MOST_LOST = 0.01  # against the better of the machine alone and the votes alone
OWNER_LABELS, WITH_OWNER = (10, 50), 0.89  # and the bound on labelme after the last
CROWD = [SimulatedLabeler(f"simulated-{number}", 0.15) for number in range(20)]
Machines = Sequence[pd.DataFrame]


def run(data: Dataset, machines: Machines, budgets: Sequence[int], seed: int) -> Iterator[Learner]:
    """Yield the learner at each budget. It gets the recorded votes if the data has any."""
    answers = None if data.votes is None else recorded_answers(data.votes, data.features.index)
    learner = Learner(data.features, data.classes, answers or [each.name for each in CROWD], seed=seed, careless="off")
    for number, predictions in enumerate(machines):
        learner.add_machine(f"machine {number}", predictions)
    truth = data.features.index.map(data.truth).tolist()
    steps = (
        replay(learner, answers, len(truth), budgets, seed)
        if answers
        else simulate(learner, CROWD, truth, budgets, seed)
    )
    return (learner for _ in steps)


def curve(data: Dataset, machines: Machines, shares: Sequence[float], seeds: int) -> np.ndarray:
    budgets = [round(each * len(data.features)) for each in shares]
    runs = [
        [accuracy(each.labels(), data.truth) for each in run(data, machines, budgets, seed)] for seed in range(seeds)
    ]
    return np.mean(runs, axis=0)


def with_texts(folder: Path) -> tuple[Dataset, pd.DataFrame]:
    """The data with its texts' features, and the predictions from its class names."""
    data, encoder = load_dataset(folder), load_encoder("minilm")
    texts = pd.read_csv(folder / "items.csv", index_col="item")["text"]
    features = pd.DataFrame(encoder.encode(texts.tolist()), texts.index)
    chances = chances_of([encoder.spec], [features.to_numpy()], [class_vectors(encoder.spec, data.classes, {})])
    return replace(data, features=features), pd.DataFrame(chances, texts.index, data.classes).add_prefix(
        "p_"
    ).reset_index()


def answers_of(predictions: pd.DataFrame) -> pd.Series:
    table = predictions.set_index("item")
    return table["label"] if "label" in table else table.idxmax(axis=1).str.removeprefix("p_")


def lopsided(data: Dataset, predictions: pd.DataFrame) -> tuple[Dataset, pd.DataFrame]:
    """The pool cut so that the n-th class, in a random order, keeps 1 / √n of its items."""
    rng = np.random.default_rng(0)
    kept_share = dict(zip(rng.permutation(data.classes), np.arange(1, len(data.classes) + 1) ** -0.5, strict=True))
    items = data.features.index
    items = items[rng.random(len(items)) < items.map(data.truth).map(kept_share)]
    cut = Dataset(f"{data.name}, lopsided", {item: data.truth[item] for item in items}, data.features.loc[items], None)
    return cut, predictions[predictions["item"].isin(items)]


def gains(cases: Sequence[tuple[Dataset, pd.DataFrame, int]]) -> Iterator[str]:
    rows = []
    for data, predictions, seeds in cases:
        shares = SHARES if data.votes is not None else SHARES[:4]
        alone = answers_of(predictions)
        ours, without = curve(data, [predictions], shares, seeds), curve(data, [], shares[1:], seeds)
        padding = [""] * (len(SHARES) - len(shares))
        rows.append([data.name, share((alone == alone.index.map(data.truth)).mean()), *map(share, ours), *padding])
        rows.append(["without it", "", "", *map(share, without), *padding])
        bounds = BOUNDS.get(data.name, ())
        if data.name == "stance":
            bounds = np.maximum((alone == alone.index.map(data.truth)).mean(), [0, *without]) - MOST_LOST
        for at, found, bound in zip(shares, ours, bounds, strict=False):
            if found < bound:
                yield f"{data.name} at {at}: {found:.4f} is below {bound:.3f}"
    print_table("Labels right, by votes per item", ["Pool", "The machine alone", *map(str, SHARES)], rows)


def mending(data: Dataset, predictions: pd.DataFrame, per_item: int, seed: int) -> list[float]:
    """Labels right with that many random votes per item, and on the other items as the owner mends them."""
    learner = Learner(data.features, data.classes, seed=seed, careless="off")
    learner.add_machine("machine", predictions)
    items, truth = data.features.index, data.features.index.map(data.truth)
    votes = data.votes.sample(frac=1, random_state=seed).groupby("item").head(per_item)
    for labeler, row, label in zip(votes["labeler"], items.get_indexer(votes["item"]), votes["label"], strict=True):
        learner.tell(labeler, row, label)
    found, n_decided = [accuracy(learner.labels(), data.truth)], 0
    for count in OWNER_LABELS:
        doubt = 1 - learner.labels()["confidence"] + items.isin(split.items if (split := learner.split()) else [])
        for row in doubt.nlargest(count - n_decided).index:
            learner.decide(row, truth[row], sampled=True)
        found.append(accuracy(learner.labels().query("source != 'owner'"), data.truth))
        n_decided = count
    return found


def disputes(labelme: tuple[Dataset, pd.DataFrame], stance: tuple[Dataset, pd.DataFrame], seeds: int) -> Iterator[str]:
    rows = []
    for (data, predictions), per_item in ((labelme, 1), (labelme, 3), (stance, 1), (stance, 8)):
        found = np.mean([mending(data, predictions, per_item, seed) for seed in range(seeds)], axis=0)
        rows.append([data.name, str(per_item), *map(share, found)])
        if data is labelme[0] and found[-1] < WITH_OWNER:
            yield f"labelme with the owner's labels: {found[-1]:.3f} is below {WITH_OWNER}"
    print_table("Labels right, by the owner's labels", ["Pool", "Votes per item", "0", *map(str, OWNER_LABELS)], rows)


def bad_machines(data: Dataset, good: pd.DataFrame, seeds: int) -> Iterator[str]:
    """Each is compared with no machine, and the copy with its original alone."""
    answers, truth = answers_of(good), good["item"].map(data.truth).to_numpy()
    first, second = data.classes[:2]

    def sure(labels: object) -> pd.DataFrame:
        return pd.DataFrame({"item": good["item"], "label": labels, "confidence": 0.99})

    cases = {
        "Random": ([sure(np.random.default_rng(0).choice(data.classes, len(good)))], []),
        "Constant": ([sure(first)], []),
        "A copy": ([good, good], [good]),
        f"Sure that every {second} is {first}": ([sure(np.where(truth == second, first, answers))], []),
    }
    shares, rows = (0.25, 0.5, 1), []
    without = curve(data, [], shares, seeds)
    for name, (machines, others) in cases.items():
        changes = curve(data, machines, shares, seeds) - (curve(data, others, shares, seeds) if others else without)
        report = next(run(data, machines, [len(good) // 4], 0)).machines().iloc[-1]
        shown = report["flaw"] if pd.notna(report["flaw"]) else f"weak on {', '.join(report['weak_classes'])}"
        rows.append([name, *(share(change, "+") for change in changes), shown])
        if changes.min() < -MOST_LOST:
            yield f"{name}: costs {-changes.min():.3f}"
    crowd = "simulated" if data.votes is None else "recorded"
    print_table(f"Change from a bad machine, {crowd} votes", ["Machine", *map(str, shares), "Shown at 0.25"], rows)


def votes_to_find(data: Dataset, machines: Machines, name: str, seed: int) -> int:
    """The votes until half of a class has its label."""
    budgets, is_own = range(5, 505, 5), data.features.index.map(data.truth) == name
    steps = zip(budgets, run(data, machines, budgets, seed), strict=True)
    return next((votes for votes, each in steps if (each.labels()["label"][is_own] == name).mean() >= 0.5), 500)


def unnamed_classes(data: Dataset, good: pd.DataFrame) -> Iterator[str]:
    """Each class in turn is left out of the predictions."""
    found = [
        [
            votes_to_find(data, machines, name, seed)
            for machines in ([good.drop(columns=f"p_{name}").pipe(rescaled)], [])
        ]
        for name in data.classes
        for seed in range(3)
    ]
    ours, without = np.mean(found, axis=0)
    error = np.diff(found).std(ddof=1) / np.sqrt(len(found))
    print(f"Votes until half of a class that the machine never names is found: {ours:.0f}.")
    print(f"Without the machine: {without:.0f}. The difference has a standard error of {error:.0f}.\n")
    if ours > without + 2 * error:
        yield "a class that is never named is found later"


def rescaled(predictions: pd.DataFrame) -> pd.DataFrame:
    chances = predictions.set_index("item") + 1e-9
    return chances.div(chances.sum(axis=1), axis=0).reset_index()


def reports(cases: Sequence[tuple[Dataset, pd.DataFrame, int]]) -> None:
    rows = []
    for data, predictions, _ in cases:
        votes, answers = len(data.features) // 10, answers_of(predictions)
        learner = next(run(data, [predictions], [votes], 0))
        report = learner.machines().iloc[0]
        estimated = f"{share(report['accuracy'])} ({share(report['accuracy_low'])} to {share(report['accuracy_high'])})"
        true = share((answers == answers.index.map(data.truth)).mean())
        rows.append([data.name, true, estimated])
    print_table("Reports at 0.1 votes per item", ["Pool", "Accuracy", "Estimated"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="holds the data sets' folders")
    parser.add_argument("--seeds", type=int, default=15, help="for labelme's recorded votes; the others get a fifth")
    arguments = parser.parse_args()
    folder, seeds, few = arguments.folder, arguments.seeds, max(arguments.seeds // 5, 1)
    labelme, siglip = load_dataset(folder / "labelme"), pd.read_csv(folder / "labelme/predictions.csv")
    banking, by_names = with_texts(folder / "banking77")
    stance, gpt = with_texts(folder / "stance")[0], pd.read_csv(folder / "stance/predictions.csv")
    cases = [(labelme, siglip, seeds), (banking, by_names, few), (stance, gpt, few)]
    simulated = replace(labelme, votes=None)
    with threadpool_limits(1):
        missed = list(gains([*cases, (*lopsided(labelme, siglip), few), (*lopsided(banking, by_names), few)]))
        missed += disputes((labelme, siglip), (stance, gpt), few)
        missed += [*bad_machines(labelme, siglip, 2 * few), *bad_machines(simulated, siglip, few)]
        missed += unnamed_classes(simulated, siglip)
        reports(cases)
    conclude(missed)


if __name__ == "__main__":
    main()
