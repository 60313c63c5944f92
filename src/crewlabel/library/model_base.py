"""What a model consists of, and what it can promise. Its predictions, its card and its ONNX file rest on this."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from crewlabel.encoders import EncoderSpec, stored_spec
from crewlabel.errors import InputError, listing
from crewlabel.library.promises import Promise, checked_accuracy, promise_of, why_no_promise
from crewlabel.library.tables import DEFAULT_QUESTION
from crewlabel.models.classifiers import Classifier
from crewlabel.models.stats.abstention import NO_ANSWERS, Accuracy, HeldOutAnswers
from crewlabel.questions import QUESTION_KINDS, QuestionKind


@dataclass(frozen=True, eq=False)
class ModelBase:
    """The fields of a `Model`.

    `encoder` describes the encoder that made the features, and `columns` names the features. Either may be None.
    `shown_columns` names the other columns that were encoded with each text. `only_if` has the earlier `question`
    and the `classes` after which this one is asked, and the classes that answer it `otherwise`. `facts` are what the
    card says of its training.

    A model of several questions has one for each in `parts`, and no `question`, `classes` or `held_out` of its own.
    """

    _classifier: Classifier
    classes: Sequence[Hashable]
    question: str = DEFAULT_QUESTION
    encoder: dict[str, Any] | None = None
    columns: Sequence[Hashable] | None = None
    shown_columns: Sequence[str] = ()
    held_out: HeldOutAnswers = NO_ANSWERS
    only_if: Mapping[str, Any] | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    _parts: tuple[Self, ...] = ()

    @property
    def parts(self) -> tuple[Self, ...]:
        """The model of each question."""
        return self._parts or (self,)

    @property
    def questions(self) -> list[str]:
        """The names of the questions that it answers."""
        return [own.question for own in self.parts]

    def part(self, question: str | None = None) -> Self:
        """Return the model of one question, which needs no name if it is the only one."""
        found = [own for own in self.parts if question in (None, own.question)]
        if len(found) != 1:
            raise InputError(f"The model answers {listing(self.questions)}. Name one of them, as in model.part(NAME).")
        return found[0]

    @property
    def n_features_in_(self) -> int:
        """The number of features that an item must have."""
        return self._classifier.width

    @cached_property
    def spec(self) -> EncoderSpec | None:
        """The identity of its encoder, or None if it takes only features."""
        return stored_spec(self.encoder) if self.encoder else None

    @property
    def accuracy(self) -> Accuracy | None:
        """Its accuracy on new items if it answers all, with an interval. It is None without random answers."""
        return self.part().held_out.accuracy()

    def promise(self, accuracy: float) -> Promise:
        """Return the confidence from which it answers at this accuracy, and the share of new items that have it."""
        return promise_of(self.part().held_out, accuracy)

    def check_accuracy(self, accuracy: float) -> list[str]:
        """Return a warning for each question on which it would answer nothing at this accuracy.

        Raise InputError if that is no accuracy, or if the random answers are too few to show it even if all were right.
        """
        accuracy, found = checked_accuracy(accuracy), []
        for own in self.parts:
            if why := why_no_promise(own.held_out, own.question, accuracy):
                if own.held_out.is_too_small(accuracy):
                    more = own.held_out.more_needed(accuracy)
                    raise InputError(why, code="too_few_answers", question=own.question, more_needed=more)
                found.append(f"{why} Until then, it abstains on every item.")
        return found


def condition_of(model: ModelBase, earlier: ModelBase) -> tuple[list[int], list[int]]:
    """Return the numbers of the `earlier` classes after which a question is asked, and of its own for otherwise."""
    assert model.only_if is not None
    return (
        [number for number, name in enumerate(earlier.classes) if name in model.only_if["classes"]],
        [number for number, name in enumerate(model.classes) if name in model.only_if["otherwise"]],
    )


def kind_of(model: ModelBase) -> QuestionKind:
    """Return the kind of question that a model of one question answers."""
    classifier = model.part()._classifier
    return next(kind for kind in QUESTION_KINDS.values() if kind.has_made(classifier))
