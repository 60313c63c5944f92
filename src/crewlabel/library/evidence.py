"""What a person needs in order to judge one labeler."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crewlabel.engine.findings import SubproblemFindings
from crewlabel.models.careless import one_side, sequential
from crewlabel.strategies.careless.assessment import PATTERNS

_FAIRLY_SURE = 0.7  # the confidence from which a label is held against a vote, as for a check item


@dataclass(frozen=True, eq=False)
class Evidence:
    """One labeler's estimated accuracy and test result, with the votes that they rest on.

    `votes` has a row per vote, oldest first. Its `expected` and `confidence` are the item's label without that vote.
    Its `quality` and `statistic` are Q and the test's statistic up to that vote.

    The labeler fails the test at `threshold`, and `pattern` then names the kind of carelessness that fits best, or
    says that they only disagree with the majority, for which nobody is paused.

    `about` names the question that speaks most against them, with the class if it is multi-label.
    """

    accuracy: float
    interval: tuple[float, float]
    statistic: float
    threshold: float
    pattern: str | None
    votes: pd.DataFrame
    about: str

    @property
    def confusion(self) -> pd.DataFrame:
        """The vote counts on items whose class is fairly sure: a row per expected class, a column per answer."""
        sure = self.votes[self.votes["confidence"] >= _FAIRLY_SURE]
        return sure.groupby(["expected", "label"], observed=False).size().unstack()

    @property
    def disagreements(self) -> pd.DataFrame:
        """The votes against a fairly sure label, the clearest first."""
        against = (self.votes["label"] != self.votes["expected"]) & (self.votes["confidence"] >= _FAIRLY_SURE)
        return self.votes[against].sort_values("confidence", ascending=False, kind="stable")


def evidence_on(labeler: int, subproblem: SubproblemFindings, items: "Sequence[Hashable] | pd.Index[Any]") -> Evidence:
    """Return the evidence on the labeler with this number. `items` gives the names to show."""
    found = subproblem.findings
    own = slice(*np.searchsorted(found.labeler, [labeler, labeler + 1]))
    tested = found.tested[own]
    path = np.concatenate([[np.nan], sequential.path(found.ratios[:, own][:, tested])])[np.cumsum(tested)]
    if found.side_ratios is not None:
        known = (ratios := found.side_ratios[:, own]).any(axis=0)
        by_position = np.concatenate([[0], sequential.path(ratios[:, known], one_side.KIND_WEIGHTS)])
        path = one_side.mixed(np.nan_to_num(path), by_position[np.cumsum(known)])
    names = pd.Index(list(subproblem.classes), tupleize_cols=False)
    votes = pd.DataFrame(
        {
            "item": [items[row] for row in found.item[own].tolist()],
            "label": pd.Categorical.from_codes(found.label[own], names),
            "expected": pd.Categorical.from_codes(found.expected[own], names),
            "confidence": found.confidence[own],
            "quality": np.cumsum(found.margin[own]) / np.arange(1, len(tested) + 1),
            "statistic": path,
        }
    )
    statistic, threshold = float(found.statistic[labeler]), float(found.threshold)
    pattern = PATTERNS[found.kind[labeler]] if statistic >= threshold else None
    interval = (float(found.low[labeler]), float(found.high[labeler]))
    return Evidence(float(found.accuracy[labeler]), interval, statistic, threshold, pattern, votes, subproblem.title)
