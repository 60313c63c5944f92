"""One version's side of `keeping_up.py`. It reads a task per line, and answers in JSON."""

import json
import random
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import numpy as np
from generated import CLASSES, ERROR
from threadpoolctl import threadpool_limits

from crewlabel.store import items


def timed(work: Callable[[], object]) -> tuple[float, float]:
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - processor


class Release:
    """A project whose simulated labelers each vote once per round, on the item that they are given."""

    def __init__(self, folder: Path, n_labelers: int) -> None:
        self.open(folder)
        invitations = self.people.invite(self.project, list(map(str, range(n_labelers))))
        self.crowd = [self.people.identify(self.project, each.token).id for each in invitations]
        self.random = random.Random(0)

    def open(self, folder: Path) -> None:
        self.people, self.labeling = (import_module(f"crewlabel.project.{name}") for name in ("people", "labeling"))
        self.project = import_module("crewlabel.project.folder").Project(folder)
        self.refitter = import_module("crewlabel.project.refitting").Refitter(self.project)

    def vote(self) -> None:
        for labeler in self.crowd:
            (lease,) = self.labeling.claim(self.project, labeler, 1).leases
            with self.project.database.reading() as tx:
                item = items.by_key(tx, lease.key)[0]
            label = (item + (self.random.random() < ERROR) * self.random.randrange(1, CLASSES)) % CLASSES
            self.labeling.submit(self.project, labeler, lease.name, {"label": str(label)})

    def start(self) -> None:
        """Everybody is at work from here on, and the pool is prepared."""
        self.vote()
        self.publish()

    def round(self) -> tuple[float, float]:
        self.vote()
        return timed(self.publish)

    def publish(self) -> None:
        self.refitter.refit(import_module("crewlabel.project.state").read_state(self.project))


class Now(Release):
    def open(self, folder: Path) -> None:
        self.people = import_module("crewlabel.project.labelers.invitations")
        self.labeling = import_module("crewlabel.project.labelers.labeling")
        self.project = import_module("crewlabel.project.folder.storage").ProjectStorage(folder)
        self.refitter = import_module("crewlabel.worker.refit").Refitter(self.project)

    def start(self) -> None:
        self.vote()
        fitted = self.refitter.refit()
        self.before = fitted.results.labels[0].label
        self.updates = import_module("crewlabel.worker.updates").Updates.of(self.project, fitted)

    def publish(self) -> None:
        self.updated = self.updates.publish().results.labels[0].label

    def compare(self) -> dict[str, float]:
        labels = {"before": self.before, "update": self.updated, "refit": self.refitter.fit().results.labels[0].label}
        right = {name: np.mean(own == np.arange(len(own)) % CLASSES) for name, own in labels.items()}
        return right | {"differ": np.mean(labels["update"] != labels["refit"])}

    def refit(self) -> list[tuple[float, float]]:
        return [timed(self.refitter.refit) for _ in range(3)]


if __name__ == "__main__":
    with threadpool_limits(1):
        side = {"release": Release, "now": Now}[sys.argv[2]](Path(sys.argv[1]), int(sys.argv[3]))
        for task in sys.stdin:
            print(json.dumps(getattr(side, task.strip())()), flush=True)
