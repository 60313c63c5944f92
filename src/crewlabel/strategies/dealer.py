"""Handing out items between two refits, so that one doubt does not draw everybody's vote at once."""

from collections.abc import Callable, Iterator, Sequence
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


class JointDealer:
    """Lets several dealers choose in turn, each as often as its `share` says."""

    def __init__(self, dealers: Sequence[Dealer], shares: Sequence[float]) -> None:
        self._dealers, self._shares, self._chosen = dealers, shares, [0] * len(dealers)

    def mark_out(self, row: int) -> None:
        for dealer in self._dealers:
            dealer.mark_out(row)

    def offers(self, labeler: int, rows: Ints) -> Iterator[int]:
        offers = [dealer.offers(labeler, rows) for dealer in self._dealers]
        given: set[int] = set()
        while len(given) < len(rows):
            turn = min(range(len(offers)), key=lambda n: (self._chosen[n] + 0.5) / self._shares[n])
            self._chosen[turn] += 1
            given.add(row := next(row for row in offers[turn] if row not in given))
            self.mark_out(row)
            yield row
