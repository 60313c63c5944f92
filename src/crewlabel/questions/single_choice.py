"""A question whose answer is exactly one class."""

from collections.abc import Collection, Hashable, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.classifiers import Classifier, NestedClassifier, nested_probabilities
from crewlabel.models.machines.output import MachineOutput
from crewlabel.questions.base import Answer, Answers, Gap, QuestionKind, Subproblem
from crewlabel.questions.split_classes import membership, nested_choices

if TYPE_CHECKING:
    from crewlabel.encoders.composing import Value

_ROUNDING = 0.005  # by which scores that were meant to sum to 1 may fall short


class SingleChoice(QuestionKind):
    """A label array holds a class number per item. The question is its own only subproblem, until a class is split."""

    name = "single_choice"
    keyword = "questions"
    option = "question"
    title = "One of these"
    hint = "one class"
    wanted = "one of"
    answer_type = str
    fewest_classes = 2
    not_applicable = "not applicable"
    label_actions = MappingProxyType({"label": "Set label"})
    takes_none_of_these = one_class_decides = takes_zero_shot = True

    def json_schema(self, classes: list[str]) -> dict[str, Any]:
        return {"type": "string", "enum": classes}

    def classes_in(self, answer: object) -> list[str] | None:
        return [answer] if isinstance(answer, str) else None

    def classes_in_cell(self, cell: str, known: Collection[str]) -> list[str]:
        return [cell]

    def answer_of(self, classes: list[str]) -> Answer:
        return classes[0]

    def label_array(self, chosen: Sequence[Sequence[int]], n_classes: int) -> Ints:
        return np.array([numbers[0] if numbers else 0 for numbers in chosen], dtype=np.intp)

    def answers(self, labels: Ints, classes: Sequence[Hashable]) -> "pd.Series[Any]":
        return pd.Series(list(classes)).take(labels).reset_index(drop=True)

    def answer_array(self, labels: Ints, classes: NDArray[Any]) -> NDArray[Any]:
        return classes[labels]

    def has_class(self, labels: Ints, number: int) -> Mask:
        return np.asarray(labels == number)

    def choices(self, n_classes: int) -> int:
        return n_classes

    def subproblems(
        self,
        title: str,
        classes: tuple[str, ...],
        gaps: Sequence[Gap],
        votes: Answers,
        decisions: Answers,
        paused: Mask,
    ) -> list[Subproblem]:
        return nested_choices(title, classes, votes, decisions, paused)

    def scores_of(self, numbers: Sequence[int], confidence: float, n_classes: int) -> Floats:
        scores = np.full(n_classes, np.nan)
        scores[numbers[0]] = max(confidence, 1.1 / n_classes)  # however unsure, it is still the answer
        return scores

    def machine_outputs(self, rows: Ints, scores: Floats, places: Ints | None = None) -> list[MachineOutput]:
        """Share what an item's scores leave to 1 among its classes without a score."""
        missing = np.isnan(scores)
        rest = 1 - np.nansum(scores, axis=1, keepdims=True)
        each = np.where(rest > _ROUNDING, rest, 0) / np.maximum(missing.sum(axis=1, keepdims=True), 1)
        chances = np.where(missing, each, scores).astype(np.float32)
        outputs = []
        for own in [chances] if places is None else (chances @ membership(row) for row in places):
            said = ~missing.all(axis=1) & own.any(axis=1)
            outputs.append(MachineOutput(rows[said], own[said] / own[said].sum(axis=1, keepdims=True)))
        return outputs

    def probabilities(self, parts: Sequence[Floats], places: Ints | None = None) -> Floats:
        return parts[0] if places is None else nested_probabilities(parts, places)

    def likeliest(self, probabilities: Floats) -> tuple[Ints, Floats]:
        labels = probabilities.argmax(axis=1)
        return labels, self.confidence_in(labels, probabilities)

    def confidence_in(self, labels: Ints, probabilities: Floats) -> Floats:
        return probabilities[np.arange(len(labels)), labels]

    def likeliest_in_graph(self, probabilities: "Value") -> "Value":
        likeliest = probabilities.op("ArgMax", dtype=np.int64, axis=1)
        return likeliest.equals(probabilities.length(1).places()).cast(np.float64)

    def confidence_in_graph(self, chosen: "Value", probabilities: "Value") -> "Value":
        return (chosen * probabilities).reduce("Sum", 1)

    def answers_in_graph(self, chosen: "Value", classes: Sequence[str]) -> tuple["Value", list[int]]:
        numbers = chosen.op("ArgMax", dtype=np.int64, axis=1, keepdims=0)
        return chosen.graph.constant(np.array(classes, dtype=object)).take(numbers), []

    def chance_level(self, n_classes: int) -> float:
        return 1 / n_classes

    def agreement(self, parts: Floats) -> Floats:
        """A choice among split classes is right only if each choice along its way is."""
        return cast(Floats, parts.prod(axis=0))

    def confusions(self, labels: Ints, items: Ints, subproblem: Subproblem) -> list[tuple[str, str, int]]:
        votes, names = subproblem.among(items).counted, subproblem.classes
        label = labels[votes.item] if subproblem.places is None else np.array(subproblem.places)[labels[votes.item]]
        pairs, counts = np.unique((label * len(names) + votes.label)[label != votes.label], return_counts=True)
        commonest = np.argsort(-counts, kind="stable")
        return [(names[pairs[at] // len(names)], names[pairs[at] % len(names)], int(counts[at])) for at in commonest]

    def joined_classifier(self, parts: Sequence[Classifier], places: Ints | None = None) -> Classifier:
        return parts[0] if places is None else NestedClassifier(tuple(parts), places)
