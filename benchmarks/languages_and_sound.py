"""Texts in eight languages and spoken digits, through a project with default settings, at 0.25 votes per item.

Ten simulated labelers err 15% of the time. Each takes one item in turn, and the project refits after every round.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from report import conclude, print_table, share

from crewlabel import Project
from crewlabel.project.labelers import labeling
from crewlabel.project.labelers.invitations import identify
from crewlabel.store import items

DATA = Path(__file__).resolve().parents[2] / "shared/data"
BOUNDS = {"sib200": 0.89, "spoken_digits": 0.95}
MOST_BELOW_MEAN = 0.08  # for any language
VOTES_PER_ITEM, LABELERS, ERROR = 0.25, 10, 0.15


def work(project: Project, truth: pd.Series, seed: int) -> None:
    """Have the simulated labelers spend the votes, unless the project stops by itself before."""
    rng, storage, classes = np.random.default_rng(seed), project.storage, sorted(set(truth))
    crowd = [identify(storage, token).id for token in project.invite(*map(str, range(LABELERS)))["token"]]
    with storage.database.reading() as tx:
        names, keys = items.names_and_keys(tx)
    right = dict(zip(keys, truth[names], strict=True))
    left = int(VOTES_PER_ITEM * len(truth))
    while left:
        project.refit()
        leases = [(who, lease) for who in crowd[:left] for lease in labeling.claim(storage, who, 1).leases]
        for who, lease in leases:
            others = [name for name in classes if name != right[lease.key]]
            answer = str(rng.choice(others)) if rng.random() < ERROR else right[lease.key]
            labeling.submit(storage, who, lease.name, {"label": answer})
        left = left - len(leases) if leases else 0


def measure(folder: Path, encoder: str | None, seeds: range) -> tuple[str, pd.DataFrame]:
    """Return the encoder's name, and whether each item's label is right, with a column for each seed."""
    truth = pd.read_csv(folder / "truth.csv", dtype=str).set_index("item")["label"]
    given = folder / "clips" if (folder / "clips").exists() else folder / "items.csv"
    found = {}
    for seed in seeds:
        with (
            tempfile.TemporaryDirectory() as scratch,
            Project.create(Path(scratch, "job"), given, sorted(set(truth)), encoder=encoder, seed=seed) as project,
        ):
            work(project, truth, seed)
            found[seed] = project.labels().set_index("item")["label"].reindex(truth.index) == truth
            name = project.encoder().name
    return name, pd.DataFrame(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=list(BOUNDS), choices=list(BOUNDS))
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--encoder", help="instead of the default")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    misses = []
    for name in arguments.sets:
        encoder, right = measure(arguments.data / name, arguments.encoder, range(arguments.seeds))
        mean, table = right.to_numpy().mean(), pd.read_csv(arguments.data / name / "items.csv", index_col="item")
        by_language = right.mean(axis=1).groupby(table["language"]).mean() if "language" in table else {}
        rows = [("all", f"{share(mean)} ({share(right.mean().min())} to {share(right.mean().max())})")]
        rows += [(language, share(own)) for language, own in by_language.items()]
        print_table(f"{name} with {encoder}", ["Items", "Right"], rows)
        if mean < BOUNDS[name]:
            misses.append(f"{name} has {share(mean)} right, below {BOUNDS[name]}")
        misses += [
            f"{each} has {share(own)} right" for each, own in by_language.items() if own < mean - MOST_BELOW_MEAN
        ]
    conclude(misses)


if __name__ == "__main__":
    main()
