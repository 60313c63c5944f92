"""A split in the crowd, as users are told of it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from crewlabel.errors import listing
from crewlabel.strategies.careless.assessment import Assessment


@dataclass(frozen=True)
class Split:
    """A minority of `labelers` who agree with each other, and contradict the rest on `disputed` items.

    Votes cannot say which side is right. The owner's labels for `items` would settle it.
    """

    labelers: list[Any]
    disputed: int
    items: list[Any]

    def __str__(self) -> str:
        return (
            f"The crowd is split: {len(self.labelers):,} labelers ({listing(self.labelers)}) agree with each other, "
            f"and contradict the rest on {self.disputed:,} items. Votes cannot show which side is right, so nobody is "
            f"paused for it. Your own labels for these items would settle it: {listing(self.items, len(self.items))}."
        )


def split_of(
    assessment: Assessment,
    labelers: "Sequence[Hashable] | pd.Index[Any]",
    items: "Sequence[Hashable] | pd.Index[Any]",
) -> Split | None:
    """Return the split under these names of labelers and items, or None if there is none to settle."""
    dispute = assessment.dispute
    if dispute is None or not len(to_settle := dispute.to_settle(assessment.record.gold)):
        return None
    names = [labelers[number] for number in dispute.labelers.tolist()]
    return Split(names, len(dispute.items), [items[row] for row in to_settle.tolist()])
