"""What every kind of question provides. `tests/questions/test_contract.py` holds each kind to it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.classifiers import Classifier, MultiLabelClassifier, NamedClassifier, OrderedClassifier
from crewlabel.models.machines.output import MachineOutput
from crewlabel.models.record import VoteRecord

if TYPE_CHECKING:
    from crewlabel.encoders.composing import Value

Answer = str | list[str]  # as users give and get it: a class, or a list of classes
NO_CLASS = -1  # stands in for a class where an answer names none
# Model files tell these kinds, and a single choice, by their classifier's type alone.
_KIND_BY_CLASSIFIER: dict[type, str] = {MultiLabelClassifier: "multi_label", OrderedClassifier: "rating"}


class Gap(NamedTuple):
    """A time in which the classes with these `numbers` could not be given. Their items got `instead`, or else any."""

    numbers: tuple[int, ...]
    instead: int | None
    began_at: float
    ended_at: float


@dataclass(frozen=True)
class Answers:
    """Answers to one question, oldest first, with a row for each class that an answer names."""

    item: Ints
    labeler: Ints  # 0 for all of the owner's decisions
    label: Ints  # the class's number, or NO_CLASS, or the number of classes plus a position in `sets`
    time: Floats
    fresh: Mask  # given since the labeler was last resumed
    sets: Sequence[tuple[int, ...]] = ()  # for each class that has been split, the numbers that it may stand for
    order: Ints | None = None  # of a pair's sides: 1 if the labeler saw a first, -1 if b, and 0 if that is unknown

    def where(self, keep: Mask | Ints) -> "Answers":
        """Return the rows that a mask or an array of indices selects."""
        columns = (self.item[keep], self.labeler[keep], self.label[keep], self.time[keep], self.fresh[keep])
        return Answers(*columns, self.sets, None if self.order is None else self.order[keep])

    def during(self, gap: Gap) -> Mask:
        """Return which rows might have named a missing class, had it been there."""
        within = (gap.began_at <= self.time) & (self.time < gap.ended_at)
        return within if gap.instead is None else within & (self.label == gap.instead)


@dataclass(frozen=True)
class Subproblem:
    """A choice of one class out of several, which is what the models fit. A question has one or more.

    Where classes have been split, `places` gives for each of the question's classes its number here, or NO_CLASS.
    """

    title: str
    classes: tuple[str, ...]
    record: VoteRecord
    places: tuple[int, ...] | None = None

    def among(self, rows: Ints) -> VoteRecord:
        """Return the record of these items alone, numbered from 0. `rows` must ascend."""
        record = self.record
        if len(rows) and rows[-1] == len(rows) - 1 >= max(
            own.item.max(initial=0) for own in (record.votes, record.gold)
        ):
            return record
        kept, decided = np.isin(record.votes.item, rows), np.isin(record.gold.item, rows)
        own = record.votes.where(kept)
        gold = replace(record.gold.where(decided), item=np.searchsorted(rows, record.gold.item[decided]))
        votes, picked = replace(own, item=np.searchsorted(rows, own.item)), record.picked
        return VoteRecord(votes, record.fresh[kept], record.paused, gold, None if picked is None else picked[kept])


def places_of(subproblems: Sequence[Subproblem]) -> Ints | None:
    """Return the `places` of a question's subproblems as rows, or None if they have none."""
    return None if subproblems[0].places is None else np.array([each.places for each in subproblems])


class QuestionKind(ABC):
    """How one kind of question is answered, fitted and labelled.

    An *answer* names classes, as users see it. A *label array* holds the labels of many items, a row for each.
    The argument `places` holds the subproblems' `places` as rows, if they have any.
    Other code never asks which kind it has. Where it would need to, this class gets a member that says what to do.
    """

    name: str  # stored with each question, and the name of its widget
    keyword: str  # by which `Project.create` takes such questions
    option: str  # by which the command `init` takes one, with underscores for hyphens
    title: str  # what the owner is offered below the classes, after "An answer is"
    hint: str  # what the page tells labelers to choose
    wanted: str  # what an error or a prompt says that an answer has to be, before it lists the classes
    answer_type: type  # `str` or `list`
    fewest_classes: int
    not_applicable: str | None  # the class for items that fail a condition; with None, `classes_in` must take []
    label_actions: Mapping[str, str]  # the bulk actions that take a class, with their buttons' titles; the main first
    advice_on_repeats = ""  # for a table that has several rows of one labeler on one item
    needs_next = False  # whether a Next button sends the answer, and not a click; as its widget's `needsNext`
    keeps_order = False  # whether pages show the classes in their own order, and never by group or likelihood
    can_split = True  # whether a class can be split
    can_drop = True  # whether a class can be merged or deleted, which shortens the answers that name it
    split_leaves_gap = False  # whether an answer from before a split says nothing of the parts, as of an added class
    takes_none_of_these = False  # whether an item may fit none of the classes, so that others are looked for
    one_class_decides = False  # whether the owner labels an item by making it an example or a member of one class
    takes_zero_shot = False  # whether the class whose name is most like an item is an answer

    @property
    def multiple(self) -> bool:
        """Whether answers are lists, as routes and model files tell their users."""
        return self.answer_type is list

    def allows(self, classes: list[str]) -> bool:
        """Return whether there is an answer that names just these classes."""
        return self.classes_in(self.answer_of(classes)) == classes

    def check_new_class(self, classes: Sequence[str], name: str) -> None:  # noqa: B027 (most kinds take any)
        """Raise InputError if a class of this name cannot be added after these."""

    def classifier(self, parts: Sequence[Classifier], places: Ints | None = None) -> Classifier:
        """Return the question's classifier from those of its subproblems, such that `has_made` knows it again."""
        joined = self.joined_classifier(parts, places)
        return joined if self.has_made(joined) else NamedClassifier(joined, self.name)

    def has_made(self, classifier: object) -> bool:
        """Return whether a classifier from a model file answers this kind of question."""
        if isinstance(classifier, NamedClassifier):
            return classifier.kind == self.name
        return self.name == _KIND_BY_CLASSIFIER.get(type(classifier), "single_choice")

    @abstractmethod
    def json_schema(self, classes: list[str]) -> dict[str, Any]:
        """Return the JSON schema of the answers, to which a language model is held."""

    @abstractmethod
    def classes_in(self, answer: object) -> list[str] | None:
        """Return the classes that an answer names, or None if it does not have this kind's form."""

    @abstractmethod
    def classes_in_cell(self, cell: str, known: Collection[str]) -> list[str]:
        """Return the classes that a table's cell names. `known` holds the question's classes."""

    @abstractmethod
    def answer_of(self, classes: list[str]) -> Answer:
        """Return the answer that names these classes."""

    @abstractmethod
    def label_array(self, chosen: Sequence[Sequence[int]], n_classes: int) -> Ints:
        """Return the label array for these class numbers, a list per item."""

    @abstractmethod
    def answers(self, labels: Ints, classes: Sequence[Hashable]) -> "pd.Series[Any]":
        """Return the answer for each row of a label array."""

    def answer_array(self, labels: Ints, classes: NDArray[Any]) -> NDArray[Any]:
        """Return the `answers` as an array. A kind may do so faster, for the sake of a model's single predictions."""
        return self.answers(labels, classes.tolist()).to_numpy()

    @abstractmethod
    def has_class(self, labels: Ints, number: int) -> Mask:
        """Return which rows of a label array name this class."""

    @abstractmethod
    def choices(self, n_classes: int) -> int:
        """Return how many classes each subproblem of a question with `n_classes` has."""

    @abstractmethod
    def subproblems(
        self,
        title: str,
        classes: tuple[str, ...],
        gaps: Sequence[Gap],
        votes: Answers,
        decisions: Answers,
        paused: Mask,
    ) -> list[Subproblem]:
        """Divide a question into what the models fit. `gaps` are the times in which some classes were missing."""

    @abstractmethod
    def scores_of(self, numbers: Sequence[int], confidence: float, n_classes: int) -> Floats:
        """Return a score per class for a machine's answer that names these classes, with NaN where it says nothing."""

    @abstractmethod
    def machine_outputs(self, rows: Ints, scores: Floats, places: Ints | None = None) -> list[MachineOutput]:
        """Divide a machine's scores, (rows, classes) with NaN where it says nothing, into one output per subproblem."""

    @abstractmethod
    def probabilities(self, parts: Sequence[Floats], places: Ints | None = None) -> Floats:
        """Join the subproblems' probabilities into an array of (items, classes)."""

    @abstractmethod
    def likeliest(self, probabilities: Floats) -> tuple[Ints, Floats]:
        """Return the label array of the likeliest answers, and the chance that each is right as a whole."""

    @abstractmethod
    def confidence_in(self, labels: Ints, probabilities: Floats) -> Floats:
        """Return the chance that each row of a label array is right as a whole."""

    @abstractmethod
    def likeliest_in_graph(self, probabilities: "Value") -> "Value":
        """Return the answers of `likeliest` in an ONNX graph, as 1 for each chosen class and 0 for the others."""

    @abstractmethod
    def confidence_in_graph(self, chosen: "Value", probabilities: "Value") -> "Value":
        """Return what `confidence_in` does, in an ONNX graph."""

    @abstractmethod
    def answers_in_graph(self, chosen: "Value", classes: Sequence[str]) -> tuple["Value", list[int]]:
        """Return the names of the chosen classes in an ONNX graph, and the shape of one item's."""

    @abstractmethod
    def chance_level(self, n_classes: int) -> float:
        """Return the confidence of a label that is a blind guess."""

    @abstractmethod
    def agreement(self, parts: Floats) -> Floats:
        """Join each item's share of right answers in the subproblems, (subproblems, items), into one per item."""

    @abstractmethod
    def confusions(self, labels: Ints, items: Ints, subproblem: Subproblem) -> list[tuple[str, str, int]]:
        """Return the pairs of a label and a different vote on its item, with their counts, the commonest first.

        `labels` is the label array of the ascending `items`, and `subproblem` is the question's first.
        """

    @abstractmethod
    def joined_classifier(self, parts: Sequence[Classifier], places: Ints | None = None) -> Classifier:
        """Join the subproblems' classifiers into one whose output is like that of `probabilities`."""
