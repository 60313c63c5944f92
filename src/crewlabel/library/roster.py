"""A `Learner`'s labelers, and what each has done."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from crewlabel.errors import InputError, listing
from crewlabel.models.arrays import Ints, Mask
from crewlabel.models.record import VoteRecord
from crewlabel.models.votes import Gold, Votes


@dataclass
class Member:
    """One labeler of a `Learner`, with their standing, their votes and what they were asked."""

    number: int
    standing: str = "active"  # or flagged, or paused
    paused_by_test: bool = False
    revoked: bool = False
    votes: dict[int, int] = field(default_factory=dict)  # row -> class number, oldest first
    excused: set[int] = field(default_factory=set)  # rows that they voted on before they were last resumed
    asked: set[int] = field(default_factory=set)  # rows asked since the last refit and not yet answered
    checks: list[bool] = field(default_factory=list)  # whether each row that they were asked was a check item

    @property
    def present(self) -> bool:
        """Whether the labeler still takes work, being neither revoked nor paused."""
        return not self.revoked and self.standing != "paused"

    @property
    def status(self) -> str:
        """The status in the labelers table: revoked, or else the labeler's standing."""
        return "revoked" if self.revoked else self.standing

    def record_vote(self, row: int, label: int | None) -> None:
        """Record a vote, which replaces the labeler's earlier one on that row. None withdraws it."""
        self.asked.discard(row)
        if label != self.votes.get(row):
            self.votes.pop(row, None)
            self.excused.discard(row)
            if label is not None:
                self.votes[row] = label

    def seen(self) -> Ints:
        """Return the rows that the labeler has voted on or has been asked about since the last refit."""
        return np.fromiter(chain(self.votes, self.asked), np.intp)


class Roster:
    """A `Learner`'s labelers by name, numbered in the order of joining."""

    def __init__(self) -> None:
        self._members: dict[Hashable, Member] = {}

    def __contains__(self, name: Hashable) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[Member]:
        return iter(self._members.values())

    def __getitem__(self, name: Hashable) -> Member:
        if name not in self._members:
            raise InputError(f"There is no labeler {name!r}. The labelers are {listing(self._members)}.")
        return self._members[name]

    @property
    def names(self) -> list[Hashable]:
        """The labelers' names, in the order of joining."""
        return list(self._members)

    def add(self, name: Hashable) -> None:
        """Add a labeler, with the next number."""
        self._members[name] = Member(len(self._members))

    def present(self) -> Mask:
        """Return the mask of the labelers who still take work."""
        return np.array([member.present for member in self], dtype=bool)

    def record(self, gold: Gold) -> VoteRecord:
        """Return everybody's votes and pauses as arrays, together with the owner's labels."""
        sizes = np.array([len(member.votes) for member in self], dtype=np.intp)
        votes = Votes(
            np.fromiter(chain.from_iterable(member.votes for member in self), np.intp),
            np.repeat(np.arange(len(sizes)), sizes),
            np.fromiter(chain.from_iterable(member.votes.values() for member in self), np.intp),
        )
        excused = np.array([len(member.excused) for member in self], dtype=np.intp)  # these are the oldest
        fresh = np.arange(len(votes)) >= np.repeat(np.cumsum(sizes) - sizes + excused, sizes)
        paused = np.array([member.standing == "paused" for member in self], dtype=bool)
        return VoteRecord(votes, fresh, paused, gold)
