"""What the default machine does to the owner's predictions, and where it answers at all. Exits with an error on a miss.

Each pool goes from its raw texts through a `Project` with every default on. Nobody votes.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from report import conclude, print_table, share

from crewlabel import Project

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
POOLS = {  # the column with the text, and the owner's predictions
    "stance": ("text", "predictions.csv"),
    "pandalm": ("prompt", "predictions/gpt-3.5.csv"),
    "cebab": ("text", "predictions/gpt-4o.csv"),
    "banking77": ("text", None),
}
MOST_LOST = 0.015
MOST_OVERSTATED = 0.1


def right(labels: pd.DataFrame, truth: pd.Series) -> float:
    """The share of all items whose label is right. An item without a label counts as wrong."""
    return float((labels.set_index("item")["label"].reindex(truth.index) == truth).mean())


def measure(name: str, folder: Path, project: Project, truth: pd.Series, rows: list[list[str]]) -> Iterator[str]:
    labels = project.labels()
    row = [name, "no labels", "", "", ""]
    if labels["label"].notna().any():
        found, estimated = right(labels, truth), labels["confidence"].mean()
        row[1:3] = share(found), share(estimated)
        if estimated > found + MOST_OVERSTATED:
            yield f"{name}: the class names give {found:.3f}, and claim {estimated:.3f}"
    if file := POOLS[name][1]:
        project.add_machine("own", folder / file)
        alone, found = right(pd.read_csv(folder / file), truth), right(project.labels(), truth)
        row[3:] = share(alone), share(found)
        if found < alone - MOST_LOST:
            yield f"{name}: {found:.3f} with predictions that give {alone:.3f} alone"
    rows.append(row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="holds the data sets' folders")
    parser.add_argument("--pools", nargs="+", choices=POOLS, default=list(POOLS))
    arguments = parser.parse_args()
    missed, rows = [], []
    for name in arguments.pools:
        folder, columns = arguments.folder / name, {"text": POOLS[name][0]}
        truth = pd.read_csv(folder / "truth.csv", index_col="item")["label"]
        with (
            tempfile.TemporaryDirectory() as scratch,
            Project.create(Path(scratch, name), folder / "items.csv", sorted(set(truth)), columns=columns) as project,
        ):
            missed += measure(name, folder, project, truth, rows)
    print_table("Labels right", ["Pool", "Class names", "Estimated", "The predictions alone", "With them"], rows)
    conclude(missed)


if __name__ == "__main__":
    main()
