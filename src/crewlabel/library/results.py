"""The engine's results under the names that the user of `Learner` or `aggregate` has given."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from crewlabel.engine.conditions import pairs
from crewlabel.engine.disputes import Split
from crewlabel.engine.findings import most_against
from crewlabel.engine.job_fit import JobFit
from crewlabel.engine.labels import Labels
from crewlabel.errors import InputError, listing
from crewlabel.library.evidence import Evidence, evidence_on
from crewlabel.library.model import Model
from crewlabel.library.questions import question_number
from crewlabel.library.tables import labelers_table, labels_table
from crewlabel.models.stats.estimates import Estimate
from crewlabel.strategies.careless.joint_assessment import JointAssessment


@dataclass(frozen=True, eq=False)
class NamedResults:
    """A fit, the labels that are `delivered` for each question, and the names of the items, labelers and features.

    A method's `question` is a name, which may be left out if there is only one question or the result covers all.
    """

    fit: JobFit
    delivered: Sequence[Labels]
    items: "list[Hashable] | pd.Index[Any]"
    labelers: "Sequence[Hashable] | pd.Index[Any]"
    columns: Sequence[Hashable] | None

    @property
    def assessment(self) -> JointAssessment:
        """The test of the labelers."""
        assert self.fit.assessment is not None  # in memory, every item has its vector
        return self.fit.assessment

    def labels(self, question: str | None = None) -> pd.DataFrame:
        """Return the labels table, in the order of the items and then of the questions."""
        tables = [labels_table(self.items, self.delivered[number]) for number in self._numbers(question)]
        return pd.concat(tables).sort_index(kind="stable", ignore_index=True) if tables[1:] else tables[0]

    def probabilities(self, question: str | None) -> pd.DataFrame:
        """Return a question's probabilities, with a row per item and a column per class."""
        number = question_number(self.fit.job.questions, question)
        return pd.DataFrame(self.fit.probabilities(number), self.items, list(self.delivered[number].classes))

    def estimate(self, question: str | None) -> Estimate:
        """Return the estimated accuracy of a question's labels."""
        number = question_number(self.fit.job.questions, question)
        return self.fit.estimate(number, self.delivered[number])

    def model(self, question: str | None) -> Model:
        """Return a question's classifier."""
        number = question_number(self.fit.job.questions, question)
        own = self.delivered[number]
        return Model(self.fit.classifier(number), list(own.classes), own.question, columns=self.columns)

    def dispute(self, question: str | None = None) -> Split | None:
        """Return the first dispute that the owner has yet to settle, or None."""
        if (found := next(filter(None, map(self.fit.dispute, self._numbers(question))), None)) is None:
            return None
        labelers = [self.labelers[number] for number in found.labelers]
        return replace(found, labelers=labelers, items=[self.items[row] for row in found.items])

    def labelers_table(self, status: Sequence[str]) -> pd.DataFrame:
        """Return the labelers table. A labeler's answers on one item are one vote."""
        votes = self.fit.job.votes
        is_first = ~pd.Index(np.concatenate([pairs(own) for own in votes])).duplicated()
        counts = np.bincount(np.concatenate([own.labeler for own in votes])[is_first], minlength=len(status))
        return labelers_table(self.labelers, counts, status, self.assessment.estimates())

    def evidence(self, labeler: Hashable) -> Evidence:
        """Return the evidence on a labeler, from the question that speaks most against them."""
        names, findings = list(self.labelers), self.fit.findings()
        if labeler not in names:
            raise InputError(f"There is no labeler {labeler!r}. The labelers are {listing(names)}.")
        number = names.index(labeler)
        return evidence_on(number, most_against(number, findings) or findings[0], self.items)

    def _numbers(self, question: str | None) -> Sequence[int]:
        questions = self.fit.job.questions
        return range(len(questions)) if question is None else [question_number(questions, question)]
