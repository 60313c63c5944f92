"""The one budget for the risk of confirming a target that the labels miss.

Audits and the rounds of a proof both spend it. Each takes a part of what the earlier ones have left, and that part is
fixed before its sample is drawn. So all of them together, in any order, take no more than 1 - confidence.
"""

from dataclasses import dataclass, replace

_LEFT_BY_FIRST_ROUND = 0.06  # so little, since the first round is usually the only one


@dataclass(frozen=True)
class RiskBudget:
    """The budget at this `confidence`, after so many `audits` and `rounds`."""

    confidence: float = 0.95
    audits: int = 0
    rounds: int = 0

    @property
    def left(self) -> float:
        """The risk that is not spent yet."""
        return (1 - self.confidence) / (self.audits + 1) * (_LEFT_BY_FIRST_ROUND / self.rounds if self.rounds else 1)

    @property
    def for_audit(self) -> float:
        """The risk that the next audit takes. For the very first, it is that of one side of an interval."""
        return self.left - replace(self, audits=self.audits + 1).left

    @property
    def for_round(self) -> float:
        """The risk that the next round of the proof takes."""
        return self.left - replace(self, rounds=self.rounds + 1).left
