"""A dispute in the crowd, as users are told of it."""

from dataclasses import dataclass
from typing import Any

from crewlabel.errors import listing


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
