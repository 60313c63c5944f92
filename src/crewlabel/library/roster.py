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
    number: int
    standing: str = "active"  # or flagged, or paused
    revoked: bool = False
    votes: dict[int, int] = field(default_factory=dict)  # row -> class number, oldest first
    excused: set[int] = field(default_factory=set)  # rows that they voted on before they were last resumed
    asked: set[int] = field(default_factory=set)  # and not answered, since the last refit
    checks: list[bool] = field(default_factory=list)  # whether each row that they were asked was a check item

    @property
    def present(self) -> bool:
        return not self.revoked and self.standing != "paused"

    @property
    def status(self) -> str:
        return "revoked" if self.revoked else self.standing

    def record_vote(self, row: int, label: int | None) -> None:
        self.asked.discard(row)
        if label != self.votes.get(row):
            self.votes.pop(row, None)
            self.excused.discard(row)
            if label is not None:
                self.votes[row] = label

    def seen(self) -> Ints:
        return np.fromiter(chain(self.votes, self.asked), np.intp)


class Roster:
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
        return list(self._members)

    def add(self, name: Hashable) -> None:
        self._members[name] = Member(len(self._members))

    def present(self) -> Mask:
        return np.array([member.present for member in self], dtype=bool)

    def record(self, gold: Gold) -> VoteRecord:
        sizes = np.array([len(member.votes) for member in self], dtype=np.intp)
        votes = Votes(
            np.fromiter(chain.from_iterable(member.votes for member in self), np.intp),
            np.repeat(np.arange(len(sizes)), sizes),
            np.fromiter(chain.from_iterable(member.votes.values() for member in self), np.intp),
        )
        excused = np.array([len(member.excused) for member in self], dtype=np.intp)  # these are the oldest
        fresh = np.arange(len(votes)) >= np.repeat(np.cumsum(sizes) - sizes + excused, sizes)
        return VoteRecord(votes, fresh, np.array([member.standing == "paused" for member in self], dtype=bool), gold)
