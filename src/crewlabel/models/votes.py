"""What people have said about one question: the live votes, and the owner's labels."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from crewlabel.errors import InputError
from crewlabel.models.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Votes:
    """Votes as three arrays of equal length: the item's row, the labeler's number and the class's number."""

    item: Ints
    labeler: Ints
    label: Ints

    def __len__(self) -> int:
        return len(self.item)

    def where(self, keep: Mask | Ints) -> "Votes":
        """Return the votes that a mask or an array of indices selects."""
        return Votes(self.item[keep], self.labeler[keep], self.label[keep])

    def tally(self, n_classes: int) -> tuple[Ints, Floats]:
        """Return the rows that have votes, ascending, and their votes per class: (voted,) and (voted, classes)."""
        is_voted = np.bincount(self.item) > 0
        rows, position = np.flatnonzero(is_voted), (np.cumsum(is_voted) - 1)[self.item]
        counts = np.bincount(position * n_classes + self.label, minlength=len(rows) * n_classes)
        return rows, counts.reshape(len(rows), n_classes).astype(np.float64)

    def mean_by_labeler(self, values: Floats | Mask, n_labelers: int) -> Floats:
        """Average one value per vote over each labeler's votes; NaN for someone without any."""
        counts = np.bincount(self.labeler, minlength=n_labelers)
        sums = np.bincount(self.labeler, weights=values, minlength=n_labelers)
        return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)


class Choice(IntEnum):
    """How an item came to get the owner's label, which decides what the label says of other items."""

    UNKNOWN = 0  # the owner has not said
    BLIND = 1  # drawn at random, or for being doubtful
    PICKED = 2  # by somebody who saw the item beside its label, so perhaps because that was wrong

    @classmethod
    def stated(cls, *, picked: bool, sampled: bool) -> "Choice":
        """Return the choice that the owner states with these two options, of which at most one may be set."""
        if picked and sampled:
            raise InputError("The items cannot be both picked and sampled. If some were picked, say only that.")
        return cls.PICKED if picked else cls.BLIND if sampled else cls.UNKNOWN


@dataclass(frozen=True)
class Gold:
    """The owner's own labels, which are final: rows, their classes' numbers, and the `Choice` of each if known."""

    item: Ints
    label: Ints
    choice: Ints | None = None

    def __len__(self) -> int:
        return len(self.item)

    def chosen(self, how: Choice) -> Mask:
        """Return a mask of the labels whose items were chosen in this way."""
        return np.full(len(self), how == Choice.UNKNOWN) if self.choice is None else np.asarray(self.choice == how)

    def where(self, keep: Mask) -> "Gold":
        """Return the labels that a mask selects."""
        return Gold(self.item[keep], self.label[keep], None if self.choice is None else self.choice[keep])

    def imposed(self, chances: Floats) -> Floats:
        """Give each gold label probability 1 in `chances`, (items, classes), in place, and return that array."""
        chances[self.item] = 0
        chances[self.item, self.label] = 1
        return chances


_NONE: Ints = np.zeros(0, dtype=np.intp)
NO_VOTES, NO_GOLD = Votes(_NONE, _NONE, _NONE), Gold(_NONE, _NONE)
