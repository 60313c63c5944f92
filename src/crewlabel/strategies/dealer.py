"""Handing out items between two refits, so that one doubt does not draw everybody's vote at once."""

from collections.abc import Callable, Iterator
from typing import Protocol

from crewlabel.models.arrays import Ints


class Dealer(Protocol):
    """Remembers which items are out with somebody."""

    def mark_out(self, row: int) -> None: ...

    def offers(self, labeler: int, rows: Ints) -> Iterator[int]:
        """`rows`, best for this labeler first and those that are out last. An item is out once it is yielded."""


class RankDealer:
    """Deals in a fixed order per labeler: `rank(labeler, rows)` sorts rows, best first."""

    def __init__(self, rank: Callable[[int, Ints], Ints]) -> None:
        self._rank = rank
        self._out: set[int] = set()

    def mark_out(self, row: int) -> None:
        self._out.add(row)

    def offers(self, labeler: int, rows: Ints) -> Iterator[int]:
        passed_over = []
        for row in map(int, self._rank(labeler, rows)):
            if row in self._out:
                passed_over.append(row)
            else:
                self.mark_out(row)
                yield row
        yield from passed_over
