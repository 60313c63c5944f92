"""What each subproblem says about the labelers, and which of them to show for one labeler."""

from collections.abc import Sequence
from dataclasses import dataclass

from crewlabel.strategies.careless.assessment import OWN_VIEW, Findings


@dataclass(frozen=True)
class SubproblemFindings:
    """What one subproblem's fit says about the labelers."""

    title: str
    classes: tuple[str, ...]
    findings: Findings


def most_against(labeler: int, subproblems: Sequence[SubproblemFindings]) -> SubproblemFindings | None:
    """Return the subproblem that speaks most against a labeler, or None if they have no votes."""

    def against(each: SubproblemFindings) -> tuple[bool, float]:
        # Disagreeing with the majority pauses nobody, so it is shown only where nothing else speaks against them.
        statistic = each.findings.statistic[labeler]
        return statistic >= each.findings.threshold and each.findings.kind[labeler] != OWN_VIEW, statistic

    return max((each for each in subproblems if labeler in each.findings.labeler), key=against, default=None)
