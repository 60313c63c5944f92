"""What 100 daily additions of 30 texts cost, and whether a growing pool learns new classes. Fails on a miss.

The texts are the questions of banking77, each with several greetings. All labelers are simulated. Times are this
process's processor time.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from report import conclude, print_table, share
from threadpoolctl import threadpool_limits

from crewlabel import Project, aggregate
from crewlabel.encoders import load_encoder

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
SIZES, DAILY, ITEMS_PER_VOTE, ERROR = (3000, 30_000), 30, 10, 0.1
BEFORE = ["", "Hi.", "Hello,", "Hey!", "Please help.", "Quick one:", "Good morning.", "Sorry,"]
AFTER = ["", "Thanks.", "Thank you!", "Any idea?", "Cheers", "Please advise.", "Regards"]
MOST_GROWTH = 1.5  # of the time of `add`, from the small pool to the large, and from the first days to the last
MOST_WHOLE = 2  # times the encoding of its own texts and an export with nothing new
MOST_BEYOND_REFIT = 2  # times the encoding of its own texts, which an addition may add to an export after new votes
ESTABLISHED, VOTES, NEW, LABELLED = 12_000, 1500, 80, 20
MOST_LOSS = 0.03  # of the new classes' recall


def tickets(folder: Path) -> pd.DataFrame:
    asked = pd.read_csv(folder / "items.csv").merge(pd.read_csv(folder / "truth.csv"))
    asked = asked.drop_duplicates("text", ignore_index=True)
    rest, row = np.divmod(np.random.default_rng(0).permutation(len(asked) * len(BEFORE) * len(AFTER)), len(asked))
    parts = zip(rest // len(AFTER), asked["text"][row], rest % len(AFTER), strict=True)
    texts = [f"{BEFORE[before]} {text} {AFTER[after]}".strip() for before, text, after in parts]
    return pd.DataFrame({"item": [f"t{n}" for n in range(len(row))], "text": texts, "label": asked["label"].array[row]})


def simulated_votes(table: pd.DataFrame, classes: np.ndarray, seed: int = 1) -> pd.DataFrame:
    rng, voted = np.random.default_rng(seed), table.sample(len(table) // ITEMS_PER_VOTE, random_state=0)
    label = np.where(rng.random(len(voted)) < ERROR, rng.choice(classes, len(voted)), voted["label"])
    return pd.DataFrame({"item": voted["item"], "labeler": [f"p{n % 10}" for n in range(len(voted))], "label": label})


def prepared(folder: Path, table: pd.DataFrame) -> Path:
    """A project with all the encoders that its votes have earned."""
    if not folder.exists():
        with Project.create(folder, table[["item", "text"]], sorted(table["label"].unique())) as project:
            project.import_votes(simulated_votes(table, table["label"].unique()), confirmed=True)
    with Project.open(folder) as project:
        project.labels()
    return folder


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def encode_alone(project: Project, texts: list[str]) -> None:
    for part in project.storage.setup.encoder.parts:
        load_encoder(part.name, part.precision, part.revision).encode(texts)


def days_of(folder: Path, table: pd.DataFrame, size: int, n_days: int) -> pd.DataFrame:
    """A row of times per day. A tenth of each day's texts get a vote after its export."""
    output, days = folder / "labels.csv", []
    with Project.open(folder) as project:
        for day in range(n_days):
            new = table[size + day * DAILY :][:DAILY]
            times = {"add": seconds(project.add, new[["item", "text"]])}
            times["both"] = times["add"] + seconds(project.export, output)
            project.import_votes(simulated_votes(new, table["label"].unique(), day), confirmed=True)
            if day % 5 == 0:
                times["votes"] = seconds(project.export, output)
                times["nothing"] = seconds(project.export, output)
                times["encoding"] = seconds(encode_alone, project, new["text"].tolist())
            days.append(times)
        print(f"The project of {size:,} texts ends with the encoders {project.encoder().name}.\n")
    return pd.DataFrame(days)


def cost(projects: dict[int, Path], table: pd.DataFrame, n_days: int, scratch: Path) -> Iterator[str]:
    found = {
        size: days_of(shutil.copytree(folder, scratch / f"growing-{size}"), table, size, n_days)
        for size, folder in projects.items()
    }
    names = {
        "add": "Add 30",
        "both": "Add 30 and export",
        "encoding": "Load the encoders and encode those 30",
        "votes": "Export after three more votes",
        "nothing": "Export with nothing new",
    }
    rows = [
        [f"{size:,}", name, *(f"{value:.3f}" for value in (own[:10].mean(), own[-10:].mean(), own.mean(), own.max()))]
        for size, days in found.items()
        for name, own in ((name, days[column]) for column, name in names.items())
    ]
    print_table("Seconds", ["Texts", "Step", "First 10 days", "Last 10 days", "Mean", "Worst"], rows)
    small, large = found.values()
    adding, means = large["add"], large.mean()
    if (growth := max(means["add"] / small["add"].mean(), adding[-10:].mean() / adding[:10].mean())) > MOST_GROWTH:
        yield f"adding takes {growth:.1f} times as long in a larger pool"
    if (whole := means["both"] / (means["encoding"] + means["nothing"])) > MOST_WHOLE:
        yield f"adding and exporting takes {whole:.1f} times as long as encoding the new texts and writing the labels"
    beyond = (means["both"] - means["votes"]) / means["encoding"]
    print(f"Beyond the refit that any vote costs, an addition costs {beyond:.1f} times the encoding of its texts.\n")
    if beyond > MOST_BEYOND_REFIT:
        yield f"an addition costs {beyond:.1f} times its own encoding"


def recalls(folder: Path, features: np.ndarray, truth: np.ndarray, n_additions: int, seed: int) -> list[float]:
    """The recall of two new classes in a pool that has grown, and with a basis that is built from all its items.

    Only the votes tell of the new classes: the project has had their names all along, and no drift is noted.
    """
    rng, classes = np.random.default_rng(seed), sorted(set(truth))
    is_new = np.isin(truth, rng.choice(classes, 2, replace=False))
    old, new = (rng.permutation(np.flatnonzero(mask)) for mask in (~is_new, is_new))
    arriving = rng.permutation(np.concatenate([new[:NEW], old[ESTABLISHED:][: 10 * DAILY - NEW]]))
    rows = np.concatenate([old[:ESTABLISHED], arriving])
    features, truth, items = features[rows], truth[rows], pd.DataFrame({"item": [f"i{row}" for row in rows]})
    labelled, unlabelled = np.split(rng.permutation(np.flatnonzero(is_new[rows])), [LABELLED])
    voted = np.concatenate([np.arange(VOTES), labelled])
    votes = items.iloc[voted].assign(labeler=[f"p{row % 5}" for row in voted], label=truth[voted])
    with Project.create(folder, items[:ESTABLISHED], classes, features[:ESTABLISHED]) as project:
        for part in np.split(np.arange(ESTABLISHED, len(rows)), n_additions):
            project.add(items.iloc[part].reset_index(drop=True), features[part])
        project.import_votes(votes, confirmed=True)
        grown = project.labels()
    shutil.rmtree(folder)
    fresh = aggregate(votes, pd.DataFrame(features, items["item"], copy=False), classes=classes).labels
    return [float((labels["label"].to_numpy() == truth)[unlabelled].mean()) for labels in (grown, fresh)]


def new_classes(pools: dict[str, tuple[np.ndarray, np.ndarray]], seeds: int, scratch: Path) -> Iterator[str]:
    rows = []
    for name, n_additions in product(pools, (1, 10)):
        runs = [recalls(scratch / "new", *pools[name], n_additions, seed) for seed in range(seeds)]
        grown, fresh = np.mean(runs, axis=0)
        rows.append([name, str(n_additions), share(grown), share(fresh)])
        if grown < fresh - MOST_LOSS:
            yield f"{name}: new classes in {n_additions} additions have a recall of {grown:.3f}, not {fresh:.3f}"
    print_table("Recall of two new classes", ["Pool", "Additions", "Grown", "Fresh basis"], rows)


def pools_of(data: Path, texts: Path, table: pd.DataFrame) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    with Project.open(texts) as project:
        vectors = project.storage.vectors.parts[0].read(np.arange(max(SIZES)))
    dogs = pd.read_csv(data / "stanford_dogs/items.csv").merge(pd.read_csv(data / "stanford_dogs/truth.csv"))
    return {
        "banking77": (vectors, table["label"].to_numpy()[: len(vectors)]),
        "stanford_dogs": (np.load(data / "stanford_dogs/features.npy").astype(np.float32), dogs["label"].to_numpy()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="holds the data sets' folders")
    parser.add_argument("--days", type=int, default=100, help="0 leaves the times out")
    parser.add_argument("--seeds", type=int, default=6, help="0 leaves the new classes out")
    parser.add_argument("--keep", type=Path, help="a folder for the encoded projects, which a later run uses again")
    arguments = parser.parse_args()
    table, misses = tickets(arguments.folder / "banking77"), []
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        scratch = Path(name)
        projects = {size: prepared((arguments.keep or scratch) / str(size), table[:size]) for size in SIZES}
        if arguments.days:
            misses += cost(projects, table, arguments.days, scratch)
        if arguments.seeds:
            misses += new_classes(pools_of(arguments.folder, projects[max(SIZES)], table), arguments.seeds, scratch)
    conclude(misses)


if __name__ == "__main__":
    main()
