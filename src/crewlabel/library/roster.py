"""A `Learner`'s labelers, and what each has done."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from crewlabel.errors import InputError, listing
from crewlabel.models.arrays import Ints, Mask
from crewlabel.questions.base import Answers


@dataclass
class Member:
    """One labeler of a `Learner`, with their standing, their votes and what they were asked."""

    number: int
    standing: str = "active"  # or flagged, or paused
    paused_by_test: bool = False
    revoked: bool = False
    voted: set[int] = field(default_factory=set)  # rows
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

    def seen(self) -> Ints:
        """Return the rows that the labeler has voted on or has been asked about since the last refit."""
        return np.fromiter(chain(self.voted, self.asked), np.intp)


class Roster:
    """A `Learner`'s labelers by name, numbered in the order of joining, and their votes."""

    def __init__(self) -> None:
        self._members: dict[Hashable, Member] = {}
        # By labeler and row, oldest first, and then by question.
        self._votes: dict[tuple[int, int], dict[int, list[int]]] = {}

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

    def record_vote(self, member: Member, row: int, answers: Mapping[int, list[int] | None]) -> None:
        """Record answers by question, which replace the labeler's earlier ones on that row. None withdraws one."""
        member.asked.discard(row)
        earlier = self._votes.get((member.number, row), {})
        vote = {question: ids for question, ids in {**earlier, **answers}.items() if ids is not None}
        if vote != earlier:
            self._votes.pop((member.number, row), None)
            member.excused.discard(row)
            member.voted.discard(row)
            if vote:
                self._votes[member.number, row] = vote
                member.voted.add(row)

    def answers(self, question: int) -> Answers:
        """Return everybody's answers to a question, oldest first."""
        excused = [member.excused for member in self]
        rows = [
            (row, labeler, id_, time, row not in excused[labeler])
            for time, ((labeler, row), vote) in enumerate(self._votes.items())
            for id_ in vote.get(question, ())
        ]
        item, labeler, label, time, fresh = np.array(rows, dtype=np.intp).reshape(-1, 5).T.copy()
        return Answers(item, labeler, label, time.astype(float), fresh.astype(bool))
