"""One run of the accuracy benchmark: a method with one setting and seed, on one recorded crowd."""

import functools
import inspect
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import Mock

import cache
import numpy as np
import pandas as pd
from peers import logistic
from peers.roster import PEERS, Setting
from threadpoolctl import threadpool_limits

import crewlabel
from crewlabel.study.datasets import Dataset, load_dataset
from crewlabel.study.replay import Method, recorded_answers, replay

BUDGETS = (0.1, 0.25, 0.5, 1)  # votes per item
STRATEGIES = ("pooled", "random", "cal")

dataset = functools.cache(load_dataset)
_data_digest = functools.cache(cache.data_digest)


@dataclass(frozen=True)
class Run:
    """A replay up to each of `BUDGETS`, or with `everything` one fit to all recorded votes."""

    folder: Path
    method: str
    setting: Setting
    seed: int
    everything: bool = False

    def entry(self) -> Path:
        protocol = "everything" if self.everything else (BUDGETS, _replay_digest())
        key = cache.digest(_method_digest(self.method), _data_digest(self.folder), protocol, self.setting, self.seed)
        return cache.entry(self.folder.name, self.method, key)


def perform(run: Run, entry: Path) -> None:
    """Save the delivered labels, as class numbers by budget, way of delivering and item."""
    data = dataset(run.folder)
    with threadpool_limits(1):
        tables = _tables(run, data)
    ways = list(tables[0].columns.drop(["item", "label"])) if run.method in PEERS else ["label"]
    labels = [[pd.Index(data.classes).get_indexer(table[way]) for way in ways] for table in tables]
    extra = {} if run.method in PEERS else {"confidence": np.array([table["confidence"] for table in tables])}
    cache.save(entry, ways=np.array(ways), labels=np.array(labels, dtype=np.int16), **extra)


def make_method(name: str, data: Dataset, setting: Setting, seed: int) -> Method:
    if name in PEERS:
        return PEERS[name].method(data.features, data.classes, seed, **setting)
    answers = recorded_answers(data.votes, data.features.index)
    options = {"shares": answers} if name == "cal" else {}
    # Named at the start, because each newcomer would bring a refit that the peers do not get.
    return crewlabel.Learner(data.features, data.classes, answers, strategy=name, seed=seed, careless="off", **options)


def _tables(run: Run, data: Dataset) -> list[pd.DataFrame]:
    method = make_method(run.method, data, run.setting, run.seed)
    answers, n_items = recorded_answers(data.votes, data.features.index), len(data.features)
    if not run.everything:
        return list(replay(method, answers, n_items, [round(budget * n_items) for budget in BUDGETS], run.seed))
    for labeler, own in answers.items():
        for row, label in own.items():
            method.tell(labeler, row, label)
    return [method.labels()]


@functools.cache
def _method_digest(name: str) -> str:
    if name not in PEERS:
        package = Path(crewlabel.__file__).parent
        return cache.code_digest([package / "models", package / "strategies", package / "library"])
    sources = [*PEERS[name].method.__mro__[:-1], logistic]
    return cache.code_digest(sorted({Path(inspect.getfile(source)) for source in sources}), PEERS[name].libraries)


@functools.cache
def _replay_digest() -> str:
    """What the replay does to a method, so that only a change of the protocol repeats the peers' slow runs."""
    spy = Mock()
    spy.ask.side_effect = lambda labeler, among: min(among)
    answers = {name: {row: str(row % 3) for row in range(0, 200, step)} for step, name in enumerate("abc", 1)}
    list(replay(spy, answers, 200, [18, 100], seed=1))
    return cache.digest([(name, () if name == "ask" else args) for name, args, _ in spy.mock_calls])
