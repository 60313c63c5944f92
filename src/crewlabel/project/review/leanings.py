"""How far people and machines lean toward a position in a pair, or toward its longer side."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy  # which loads its slower parts on first use

from crewlabel.engine.question import Question
from crewlabel.items import ITEM_KINDS
from crewlabel.models.arrays import Ints
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.store import askings, decisions, items, machines, people, predictions, questions, votes
from crewlabel.store.engine.database import Transaction
from crewlabel.store.side_order import orders_seen


@dataclass(frozen=True)
class Leaning:
    """How often some answers that choose a side go `toward` the `first` that was shown, the `longer`, or side `a`.

    Side a stands in where the order is unknown or always the same. The `source` is `crowd`, `labeler`, `owner` or
    `machine`, and the `name` is a labeler's or a machine's. `low` and `high` bound the `proportion` at 95%.
    """

    question: str
    source: str
    name: str
    toward: str
    answers: int
    proportion: float
    low: float
    high: float


def read_leanings(project: ProjectStorage) -> list[Leaning]:
    """Return the leanings on each question that compares sides. Those of the crowd leave out paused labelers."""
    with project.database.reading() as tx:
        asked = [own for own in questions.read(tx) if own.compares and own.kind.one_class_decides]
        tables = [(own.name, *each) for own in asked for each in _choices(tx, own)]
        answered = sorted({item for *_, table in tables for item in table["item"].tolist()})
        longer = np.zeros(items.count(tx), np.intp)
        longer[answered] = [ITEM_KINDS[own.kind].longer_side(own.content) for own in items.read_many(tx, answered)]
    found = []
    for question, source, name, table in tables:
        side, first, a, item = (table[column].to_numpy() for column in ("side", "first", "a", "item"))
        signs = {"first": first, "a": a, "longer": side * longer[item]}
        found += [Leaning(question, source, name, toward, *_tally(own)) for toward, own in signs.items() if own.any()]
    return found


def _choices(tx: Transaction, question: Question) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Yield each source and name with its answers, as `_table` gives them. Each of a pair's two calls has a row too."""
    side_of = {id_: int(question.sides[number]) for id_, number in question.numbers.items()}
    cast = pd.DataFrame(votes.counted(tx, question.id), columns=list(votes.CountedVote._fields))
    labeler, item = (cast[name].to_numpy(np.intp) for name in ("labeler", "item"))
    order = orders_seen(labeler, item, cast["imported"].to_numpy(bool))
    table, everyone = _table(item, cast["label"].map(side_of).fillna(0), order), people.read_all(tx)
    yield "crowd", "", table[~np.isin(labeler, [own.id for own in everyone if own.paused])]
    decided = decisions.read_final(tx, question)
    yield "owner", "", _table(list(decided), [side_of.get(own.ids[0], 0) for own in decided.values()], 0)
    for machine in machines.read_all(tx):
        rows, scores = predictions.read(tx, machine.id, question)
        scores = np.nan_to_num(scores)
        is_even = (scores == scores[:, question.mirror]).all(axis=1)
        asked = askings.read(tx, machine.id, askings.IN_USE, askings.IN_BOTH_ORDERS)
        picked = {own.item: (own.positions or {}).get(str(question.id), []) for own in asked}
        answers = _table(rows, question.sides[scores.argmax(axis=1)] * ~is_even, 0)
        answers.loc[np.isin(rows, list(picked)), "a"] = 0  # it has seen both orders
        calls = [(item, position) for item, positions in picked.items() for position in positions]
        calls_table = pd.DataFrame(calls, columns=["item", "first"]).assign(side=0, a=0).astype(np.intp)
        yield "machine", machine.name, pd.concat([answers, calls_table])
    for number, own in table.groupby(labeler):
        yield "labeler", everyone[int(str(number))].name, own


def _table(item: object, side: object, order: object) -> pd.DataFrame:
    """Return each answer's `item` and `side`, and its sign toward the `first` if the order varied, or else `a`."""
    table = pd.DataFrame({"item": item, "side": side, "order": order}).astype(np.intp)
    order = table.pop("order")
    return table.assign(first=table["side"] * order, a=table["side"] * (order == 0))


def _tally(signs: Ints) -> tuple[int, float, float, float]:
    """Return how many of the signs are not 0, and the proportion of those that are 1, with Wilson's interval."""
    count, ones = int(np.count_nonzero(signs)), int((signs > 0).sum())
    interval = scipy.stats.binomtest(ones, count).proportion_ci(method="wilson")
    return count, ones / count, float(interval.low), float(interval.high)
