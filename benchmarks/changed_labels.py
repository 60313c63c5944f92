"""Times fetching changed labels beside fetching all, and measures what the cursors store.

It fails if fetching a few changes takes longer than `labels()`, or if the cursors store over 10 bytes a label.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from report import conclude, print_table
from sqlalchemy import func, select

from crewlabel import Project
from crewlabel.store.label_versions import label_versions

CLASSES, ROUNDS, DECIDED = [f"class {number}" for number in range(10)], 5, 20


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    outcome = work()
    return time.process_time() - start, outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    size, rng = parser.parse_args().items, np.random.default_rng(0)
    names, truth = np.array([f"item {number}" for number in range(size)]), rng.integers(len(CLASSES), size=size)
    features, labels = 4 * np.eye(len(CLASSES))[truth] + rng.normal(size=(size, len(CLASSES))), np.take(CLASSES, truth)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Project.create(Path(scratch, "job"), pd.DataFrame({"item": names}), CLASSES, features) as project,
    ):
        project.import_votes(pd.DataFrame({"item": names, "labeler": "simulated", "label": labels})[:1000])
        project.refit()
        first, (_, cursor) = timed(project.changed_labels)
        later, whole, counts = [], [], []
        for _ in range(ROUNDS):
            project.decide(dict(zip(rng.choice(names, DECIDED), rng.choice(CLASSES, DECIDED), strict=True)))
            project.refit()
            seconds, (changes, cursor) = timed(partial(project.changed_labels, cursor))
            later.append(seconds), counts.append(len(changes)), whole.append(timed(project.labels)[0])
        with project.storage.database.reading() as tx:
            stored = tx.scalar(select(func.sum(func.length(label_versions.c.digests)))) / size
    rows = [
        ["`labels()`", f"{size:,}", f"{np.median(whole):.2f}"],
        ["`changed_labels()`", f"{size:,}", f"{first:.2f}"],
        ["`changed_labels(cursor)`", f"{np.median(counts):,.0f}", f"{np.median(later):.2f}"],
    ]
    print_table("Changed labels", ["Call", "Rows", "CPU seconds"], rows)
    print(f"The cursors store {stored:.1f} bytes a label.")
    checks = {"no slower than labels()": np.median(later) <= np.median(whole), "10 bytes a label": stored <= 10}
    conclude([what for what, held in checks.items() if not held])


if __name__ == "__main__":
    main()
