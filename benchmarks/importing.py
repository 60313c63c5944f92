"""Importing a million generated votes on SQLite: against the first release, and beside a simulated labeler at work.

That labeler also works while a million items are added.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from generated import COMMAND, Cost, run
from release import importing_from, unpacked_release
from report import conclude, print_table

from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers import labeling
from crewlabel.project.labelers.invitations import identify, invite

PER_ITEM, LABELERS = 5, 200
LEAST_RATIO, LONGEST_WAIT = 5, 1


def write_inputs(folder: Path, n_votes: int) -> None:
    rng, rows = np.random.default_rng(0), np.arange(n_votes)
    pd.DataFrame({"item": range(n_votes // PER_ITEM), "x": 1}).to_csv(folder / "items.csv", index=False)
    pd.DataFrame({"item": n_votes + rows, "x": 1}).to_csv(folder / "more.csv", index=False)
    votes = {"item": rows // PER_ITEM, "labeler": rows % LABELERS, "label": rng.choice(["a", "b", "c"], n_votes)}
    pd.DataFrame(votes).sample(frac=1, random_state=0).to_csv(folder / "votes.csv", index=False)


def new_project(inputs: Path, name: str) -> Path:
    run("init", inputs / name, "--items", inputs / "items.csv", "--classes", "a,b,c")
    return inputs / name


def measured(inputs: Path, name: str) -> tuple[Cost, float]:
    """The import's cost, and its processor seconds."""
    project, before = new_project(inputs, name), os.times()
    cost = run("import", project, inputs / "votes.csv")
    return cost, sum(os.times()[2:4]) - sum(before[2:4])


def waits_during(inputs: Path, command: str, file: str) -> tuple[float, list[float]]:
    """The seconds that a command takes in another process, and those of each claim plus vote meanwhile."""
    folder, waits = new_project(inputs, command), []
    began = time.perf_counter()
    with ProjectStorage(folder) as project:
        labeler = identify(project, invite(project, ["simulated"])[0].token).id
        with subprocess.Popen([*COMMAND, command, folder, inputs / file], stderr=subprocess.DEVNULL) as other:
            while other.poll() is None:
                start = time.perf_counter()
                (lease,) = labeling.claim(project, labeler, 1).leases
                labeling.submit(project, labeler, lease.name, {"label": "a"})
                waits.append(time.perf_counter() - start)
                time.sleep(0.2)
    assert other.returncode == 0
    return time.perf_counter() - began, waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, default=1_000_000)
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(inputs := Path(scratch), parser.parse_args().votes)
        with importing_from(unpacked_release(inputs)):
            found = {"The release": measured(inputs, "release")}
        found["Now"] = measured(inputs, "now")
        busy = {"import": waits_during(inputs, "import", "votes.csv"), "add": waits_during(inputs, "add", "more.csv")}
    rows = [
        [name, f"{cost.seconds:.1f}", f"{used:.1f}", f"{cost.megabytes:,.0f}"] for name, (cost, used) in found.items()
    ]
    print_table("Import", ["", "Seconds", "Processor seconds", "Peak MB"], rows)
    ratio = found["The release"][0].seconds / found["Now"][0].seconds
    print(f"That is {ratio:.1f} times as fast.")
    rows = [[f"`{name}`", f"{own:.0f}", str(len(waits)), f"{max(waits):.2f}"] for name, (own, waits) in busy.items()]
    print_table("Beside a labeler", ["Command", "Seconds", "Claims plus votes", "The longest, s"], rows)
    longest = max(max(waits) for _, waits in busy.values())
    conclude(["the speed"] * (ratio < LEAST_RATIO) + ["the longest wait"] * (longest > LONGEST_WAIT))


if __name__ == "__main__":
    main()
