"""A question whose answer is any number of classes, perhaps none."""

from collections.abc import Collection, Hashable, Sequence
from itertools import compress
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from crewlabel.formats.tables.json_records import parsed
from crewlabel.formats.tables.table import cell_text
from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.classifiers import Classifier, MultiLabelClassifier
from crewlabel.models.machines.output import MachineOutput
from crewlabel.models.record import VoteRecord
from crewlabel.models.votes import Gold, Votes
from crewlabel.questions.base import NO_CLASS, Answer, Answers, Gap, QuestionKind, Subproblem

if TYPE_CHECKING:
    from crewlabel.encoders.composing import Value


class MultiLabel(QuestionKind):
    """Each class is a subproblem of no against yes, and a label array holds a row of 0 and 1 per item."""

    name = "multi_label"
    keyword = option = "multi_label"
    title = "Any number of these"
    hint = "any number of classes"
    wanted = "a list, perhaps empty, out of"
    answer_type = list
    fewest_classes = 1
    not_applicable = None
    label_actions = MappingProxyType(
        {"add-class": "Add class", "drop-class": "Take class off", "label": "Only this class"}
    )
    advice_on_repeats = "A multi-label answer needs all its classes in one cell, as a|b. Importing again corrects it."
    needs_next = split_leaves_gap = True

    def json_schema(self, classes: list[str]) -> dict[str, Any]:
        return {"type": "array", "items": {"type": "string", "enum": classes}}

    def classes_in(self, answer: object) -> list[str] | None:
        names: list[Any] = answer if isinstance(answer, list) else [answer]
        return names if all(isinstance(name, str) for name in names) else None

    def classes_in_cell(self, cell: str, known: Collection[str]) -> list[str]:
        """Read a cell as one class, as a JSON list, or as several classes with bars between them."""
        if cell in known:
            return [cell]
        listed = parsed(cell.strip())
        return [cell_text(name) for name in listed] if isinstance(listed, list) else cell.split("|")

    def answer_of(self, classes: list[str]) -> Answer:
        return classes

    def label_array(self, chosen: Sequence[Sequence[int]], n_classes: int) -> Ints:
        labels = np.zeros((len(chosen), n_classes), dtype=np.intp)
        for row, numbers in enumerate(chosen):
            labels[row, list(numbers)] = 1
        return labels

    def answers(self, labels: Ints, classes: Sequence[Hashable]) -> "pd.Series[Any]":
        return pd.Series([list(compress(classes, row)) for row in labels.tolist()], dtype=object)

    def has_class(self, labels: Ints, number: int) -> Mask:
        return np.asarray(labels[:, number] == 1)

    def choices(self, n_classes: int) -> int:
        return 2

    def subproblems(
        self,
        title: str,
        classes: tuple[str, ...],
        gaps: Sequence[Gap],
        votes: Answers,
        decisions: Answers,
        paused: Mask,
    ) -> list[Subproblem]:
        voted, said, asked = _yes_or_no(votes, len(classes), gaps)
        decided, owned, known = _yes_or_no(decisions, len(classes), gaps)
        subproblems = []
        for number, name in enumerate(classes):
            rows, gold_rows = voted[asked[:, number]], decided[known[:, number]]
            own = Votes(votes.item[rows], votes.labeler[rows], said[asked[:, number], number].astype(np.intp))
            gold = Gold(decisions.item[gold_rows], owned[known[:, number], number].astype(np.intp))
            record = VoteRecord(own, votes.fresh[rows], paused, gold)
            subproblems.append(Subproblem(f"{title}: {name}", (f"not {name}", name), record))
        return subproblems

    def scores_of(self, numbers: Sequence[int], confidence: float, n_classes: int) -> Floats:
        each = max(confidence ** (1 / n_classes), 0.55)  # the confidence is that of the whole list
        return np.where(np.isin(np.arange(n_classes), numbers), each, 1 - each)

    def machine_outputs(self, rows: Ints, scores: Floats, places: Ints | None = None) -> list[MachineOutput]:
        said = [(~np.isnan(yes), np.minimum(yes, 1).astype(np.float32)) for yes in scores.T]
        return [MachineOutput(rows[known], np.column_stack([1 - yes[known], yes[known]])) for known, yes in said]

    def probabilities(self, parts: Sequence[Floats], places: Ints | None = None) -> Floats:
        return np.column_stack([part[:, 1] for part in parts])

    def likeliest(self, probabilities: Floats) -> tuple[Ints, Floats]:
        return (probabilities > 0.5).astype(np.intp), np.maximum(probabilities, 1 - probabilities).prod(axis=1)

    def confidence_in(self, labels: Ints, probabilities: Floats) -> Floats:
        return np.asarray(np.where(labels, probabilities, 1 - probabilities).prod(axis=1))

    def likeliest_in_graph(self, probabilities: "Value") -> "Value":
        return (probabilities > 0.5).cast(np.float64)

    def confidence_in_graph(self, chosen: "Value", probabilities: "Value") -> "Value":
        return (chosen > 0).choose(probabilities, probabilities * -1 + 1).op("Log").reduce("Sum", 1).op("Exp")

    def answers_in_graph(self, chosen: "Value", classes: Sequence[str]) -> tuple["Value", list[int]]:
        """A class that does not apply has an empty name."""
        numbers = chosen.cast(np.int64) * np.arange(1, len(classes) + 1)
        return chosen.graph.constant(np.array(["", *classes], dtype=object)).take(numbers), [len(classes)]

    def chance_level(self, n_classes: int) -> float:
        return 0

    def agreement(self, parts: Floats) -> Floats:
        return cast(Floats, parts.mean(axis=0))

    def confusions(self, labels: Ints, items: Ints, subproblem: Subproblem) -> list[tuple[str, str, int]]:
        return []  # no class takes the place of another

    def joined_classifier(self, parts: Sequence[Classifier], places: Ints | None = None) -> Classifier:
        return MultiLabelClassifier(tuple(parts))


def _yes_or_no(answers: Answers, n_classes: int, gaps: Sequence[Gap]) -> tuple[Ints, Mask, Mask]:
    """Return each answer's first row, and two arrays of (answers, classes): which it names, and which it judges.

    An answer says nothing of a class that was missing, nor of the parts of a split class that it names.
    """
    answer, _ = pd.factorize(answers.item * (answers.labeler.max(initial=0) + 1) + answers.labeler)
    first = np.unique(answer, return_index=True)[1]
    named = np.zeros((len(first), n_classes), dtype=bool)
    has_class = (answers.label != NO_CLASS) & (answers.label < n_classes)
    named[answer[has_class], answers.label[has_class]] = True
    judged = np.ones_like(named)
    for gap in gaps:
        judged[np.ix_(answer[answers.during(gap)], np.array(gap.numbers, dtype=np.intp))] = False
    for code, parts in enumerate(answers.sets, n_classes):
        judged[np.ix_(answer[answers.label == code], np.array(parts, dtype=np.intp))] = False
    return first, named, named | judged
