"""The votes, pauses and gold labels of one question."""

from dataclasses import dataclass
from functools import cached_property

from crewlabel.models.arrays import Floats, Mask
from crewlabel.models.votes import Gold, Votes


@dataclass(frozen=True)
class VoteRecord:
    """All live votes on one question, with the paused labelers and the owner's labels."""

    votes: Votes  # each labeler's in the order that they were cast
    fresh: Mask  # per vote: cast since its labeler was last resumed
    paused: Mask  # per labeler
    gold: Gold
    # Per vote on a pair: 1 for the side that was shown first, -1 for the second, 0 for neither, and NaN if unknown.
    picked: Floats | None = None

    @cached_property
    def counts(self) -> Mask:
        """The mask of the votes that count, which are those of labelers who are not paused."""
        return ~self.paused[self.votes.labeler]

    @cached_property
    def counted(self) -> Votes:
        """The votes of the labelers who are not paused."""
        return self.votes.where(self.counts) if self.paused.any() else self.votes
