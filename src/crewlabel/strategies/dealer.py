"""Handing out items between two refits, so that one doubt does not draw everybody's vote at once."""

from collections.abc import Iterable, Iterator

from crewlabel.models.arrays import Ints
from crewlabel.strategies.base import Fit


class Dealer:
    """Remembers which items are out with somebody, starting from `out`."""

    def __init__(self, fit: Fit, out: Iterable[int] = ()) -> None:
        self._fit = fit
        self._out = set(out)

    def mark_out(self, row: int) -> None:
        self._out.add(row)

    def offers(self, labeler: int, rows: Ints) -> Iterator[int]:
        """`rows` in the labeler's order, those that are out last. An item is out once it is yielded."""
        passed_over = []
        for row in map(int, self._fit.rank(labeler, rows)):
            if row in self._out:
                passed_over.append(row)
            else:
                self.mark_out(row)
                yield row
        yield from passed_over
