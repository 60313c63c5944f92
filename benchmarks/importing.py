"""Time and peak memory of `crewlabel import` for 100,000 and a million generated votes, on SQLite and Linux."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from report import conclude, print_table

COMMAND = [sys.executable, "-m", "crewlabel"]
PER_ITEM, LABELERS, MOST_GROWTH = 5, 200, 12


def measured(n_votes: int, folder: Path) -> tuple[float, float]:
    """Processor seconds and megabytes."""
    rng, rows = np.random.default_rng(0), np.arange(n_votes)
    pd.DataFrame({"item": range(n_votes // PER_ITEM), "x": 1}).to_csv(folder / "items.csv", index=False)
    votes = {"item": rows // PER_ITEM, "labeler": rows % LABELERS, "label": rng.choice(["a", "b", "c"], n_votes)}
    pd.DataFrame(votes).sample(frac=1, random_state=0).to_csv(folder / "votes.csv", index=False)
    subprocess.run(
        [*COMMAND, "init", folder / "job", "--items", folder / "items.csv", "--classes", "a,b,c"], check=True
    )
    _, status, used = os.wait4(subprocess.Popen([*COMMAND, "import", folder / "job", folder / "votes.csv"]).pid, 0)
    if status:
        sys.exit("The import failed.")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def main() -> None:
    found = {}
    for n_votes in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as scratch:
            found[f"{n_votes:,}"] = measured(n_votes, Path(scratch))
    found["Growth"] = growth = np.divide(found["1,000,000"], found["100,000"])
    rows = [[name, f"{seconds:.1f}", f"{megabytes:,.1f}"] for name, (seconds, megabytes) in found.items()]
    print_table("Import", ["Votes", "Processor seconds", "Peak MB"], rows)
    conclude([what for what, factor in zip(("time", "memory"), growth, strict=True) if factor > MOST_GROWTH])


if __name__ == "__main__":
    main()
