"""What votes cannot settle, as users are told of it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from crewlabel.engine.labels import Labels
from crewlabel.engine.question import Decisions
from crewlabel.errors import counted, listing
from crewlabel.models.disputes import FEWEST_DISPUTED, ITEMS_TO_SETTLE
from crewlabel.models.votes import Choice


@dataclass(frozen=True)
class Split:
    """Doubt about `disputed` items that votes do not resolve. The owner's labels for `items` would settle it.

    The crowd is contradicted there by a minority of `labelers` who agree with each other, or by `machines`. If both
    are empty, more votes no longer help, and the items are those whose labels are still in doubt.
    """

    labelers: list[Any]
    disputed: int
    items: list[Any]
    machines: list[str] = field(default_factory=list)

    @property
    def heading(self) -> str:
        """A few words that name the trouble."""
        if self.machines:
            return f"The crowd and {'the machines' if self.machines[1:] else 'a machine'} disagree"
        return "The crowd is split" if self.labelers else "Votes leave some labels in doubt"

    @property
    def finding(self) -> str:
        """What was found, and what follows from it until the owner has answered."""
        items = counted(self.disputed, "item")
        if self.machines:
            return (
                f"The votes lead to other labels than {listing(self.machines)} on {items}. They cannot show which side "
                "is right, so in close cases the machine's answer stands."
            )
        if self.labelers:
            return (
                f"{len(self.labelers):,} labelers ({listing(self.labelers)}) agree with each other, and contradict the "
                f"rest on {items}. Votes cannot show which side is right, so nobody is paused for it."
            )
        return f"The model is unsure of {items}, and more votes would change little."

    def __str__(self) -> str:
        effect = "settle it" if self.machines or self.labelers else "help most"
        asked = listing(self.items, len(self.items))
        return f"{self.heading}. {self.finding} Your own labels for these items would {effect}: {asked}."


def left_in_doubt(labels: Labels, decided: Decisions, sure: float) -> Split | None:
    """Return what to ask the owner once votes no longer help: the least sure of the items that are less than `sure`.

    Return None if those are few, or if the owner's labels have already checked the crowd. The items are by number.
    """
    wanted = ITEMS_TO_SETTLE - sum(own.choice != Choice.PICKED for own in decided.values())
    rows = np.flatnonzero(labels.confidence < sure)
    if wanted <= 0 or len(rows) < FEWEST_DISPUTED:
        return None
    return Split(
        [], len(rows), labels.items[rows[np.argsort(labels.confidence[rows], kind="stable")[:wanted]]].tolist()
    )
