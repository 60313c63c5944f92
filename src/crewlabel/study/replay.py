"""The replay of a recorded crowd, in which a method spends the votes in the order that it would have chosen."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np
import pandas as pd


class Method(Protocol):
    """What a study needs of `Learner`, or of a method that is compared with it."""

    def ask(self, labeler: Hashable, among: Iterable[int] | None = None) -> int | None:
        """Return the row that `labeler` should vote on next, one of `among` if given, or None if there is none."""

    def tell(self, labeler: Hashable, row: int, label: Hashable) -> None:
        """Record a vote."""

    def refit(self) -> None:
        """Learn from all votes so far."""

    def labels(self) -> pd.DataFrame:
        """Return the labels table, in item order."""


def refit_period(n_items: int) -> int:
    """Return the default number of votes between two refits."""
    return max(1, n_items // 40)


def recorded_answers(votes: pd.DataFrame, items: pd.Index) -> dict[str, dict[int, str]]:
    """Return each labeler's recorded answers, by row of `items`."""
    answers: dict[str, dict[int, str]] = defaultdict(dict)
    for row, labeler, label in zip(
        items.get_indexer(pd.Index(votes["item"])), votes["labeler"], votes["label"], strict=True
    ):
        answers[labeler][int(row)] = label
    return dict(answers)


def arrivals(answers: dict[str, dict[int, str]], seed: int) -> Iterator[str]:
    """Return the labelers of the shuffled votes, which is the order in which people arrive."""
    turns = [labeler for labeler, own in answers.items() for _ in own]
    return (turns[i] for i in np.random.default_rng(seed).permutation(len(turns)))


def replay(
    method: Method,
    answers: dict[str, dict[int, str]],
    n_items: int,
    budgets: Sequence[int],
    seed: int,
    period: int | None = None,
) -> Iterator[pd.DataFrame]:
    """Yield the method's labels table as each of the rising `budgets` is spent.

    People arrive in the order of the shuffled votes. The method picks among the items that this person
    really voted on, and gets the recorded answer.
    """
    left = {labeler: dict(own) for labeler, own in answers.items()}
    arriving = arrivals(answers, seed)
    period = period or refit_period(n_items)
    spent = 0
    for budget in budgets:
        while spent < budget and (labeler := next(arriving, None)) is not None:
            row = method.ask(labeler, among=left[labeler])
            if row is not None:
                method.tell(labeler, row, left[labeler].pop(row))
                spent += 1
                if spent % period == 0:
                    method.refit()
        yield method.labels()
