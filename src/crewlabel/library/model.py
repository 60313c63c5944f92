"""A trained classifier with its classes: what is saved, loaded and used on new items."""

import io
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from crewlabel.encoders import EncoderSpec, stored_spec
from crewlabel.errors import InputError, listing
from crewlabel.formats.archives.model_files import StoredQuestion, read_model, write_model
from crewlabel.formats.files import replacing
from crewlabel.library import raw_items
from crewlabel.library.promises import Promise, checked_accuracy, promise_of, why_no_promise
from crewlabel.library.tables import DEFAULT_QUESTION
from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.classifiers import Classifier
from crewlabel.models.features import aligned_features
from crewlabel.models.stats.abstention import NO_ANSWERS, Accuracy, HeldOutAnswers
from crewlabel.questions import QUESTION_KINDS, QuestionKind

Items = Iterable[Any] | ArrayLike | pd.DataFrame  # raw items, or their features


class Prediction(NamedTuple):
    """What the `model` of one question says of some items. It abstains on those that are not `answered`."""

    model: "Model"
    label: Ints  # a label array of the question's kind
    confidence: Floats
    probabilities: Floats
    answered: Mask

    def answers(self) -> NDArray[Any]:
        """Return each item's class or list of classes, with None where the model abstains."""
        own = self.model
        named = kind_of(own).answers(self.label, own.classes).to_numpy() if own.multiple else own._names[self.label]
        return named if self.answered.all() else np.where(self.answered, named.astype(object), np.array(None))


@dataclass(frozen=True, eq=False)
class Model:
    """A trained classifier that labels new items, and can be saved to a file.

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
    _parts: tuple["Model", ...] = ()

    @classmethod
    def joined(cls, models: Iterable["Model"]) -> "Model":
        """Return one model that answers the questions of all these, which must read the same features."""
        parts = tuple(part for model in models for part in model.parts)
        if not parts:
            raise InputError("There are no models to join. Give at least one.")
        if len({(own.spec, own.n_features_in_, (*(own.columns or ()),), (*own.shown_columns,)) for own in parts}) > 1:
            raise InputError("These models read different features. Join only those of one project and one moment.")
        if len({own.question for own in parts}) < len(parts):
            raise InputError(f"The models answer {listing(own.question for own in parts)}. Give one for each question.")
        first, *others = parts
        shared = first.encoder, first.columns, first.shown_columns
        return cls(first._classifier, (), "", *shared, _parts=parts) if others else first

    def __repr__(self) -> str:
        what = f"questions {listing(self.questions)}" if self._parts else f"classes {listing(self.classes)}"
        return f"<crewlabel.Model of {self.n_features_in_} features and the {what}>"

    @property
    def parts(self) -> tuple["Model", ...]:
        """The model of each question."""
        return self._parts or (self,)

    @property
    def questions(self) -> list[str]:
        """The names of the questions that it answers."""
        return [own.question for own in self.parts]

    def part(self, question: str | None = None) -> "Model":
        """Return the model of one question, which needs no name if it is the only one."""
        found = [own for own in self.parts if question in (None, own.question)]
        if len(found) != 1:
            raise InputError(f"The model answers {listing(self.questions)}. Name one of them, as in model.part(NAME).")
        return found[0]

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes as an array, as scikit-learn gives them."""
        return self.part()._names.copy()

    @property
    def multiple(self) -> bool:
        """Whether it answers a multi-label question, with a list of classes per item."""
        return kind_of(self).multiple

    @property
    def n_features_in_(self) -> int:
        """The number of features that an item must have."""
        return self._classifier.width

    @cached_property
    def spec(self) -> EncoderSpec | None:
        """The identity of its encoder, or None if it takes only features."""
        return stored_spec(self.encoder) if self.encoder else None

    @cached_property
    def _names(self) -> NDArray[Any]:
        return pd.Series(list(self.classes)).to_numpy()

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

    def features_of(self, items: Items) -> Floats:
        """Return the features of raw items, as the project would compute them. Features are checked and returned."""
        items = raw_items.listed(items)
        if not len(items):
            return np.zeros((0, self.n_features_in_), np.float32)
        if self.spec and not raw_items.are_features(items):
            return raw_items.encoded(items, self.spec, self.shown_columns)
        if not isinstance(items, pd.DataFrame) and isinstance(next(iter(items)), str | bytes | PathLike | Mapping):
            if not (self.columns and all(isinstance(own, Mapping) for own in items)):
                raise InputError(
                    "This model was trained on your own features, and has no encoder for raw items. "
                    f"Give {self.n_features_in_} numbers for each item, computed as the pool's were."
                )
            items = pd.DataFrame(list(items))
        return aligned_features(items, self.n_features_in_, self.columns)

    def predictions(self, items: Items, accuracy: float | None = None) -> list[Prediction]:
        """Return what it says of the items on each question. It raises as `check_accuracy` does, but does not warn."""
        if accuracy is not None:
            self.check_accuracy(accuracy)
        features, found = self.features_of(items), dict[str, Prediction]()
        for own in self.parts:
            # Votes of a single class were fitted beside an unnamed other.
            chances = own._classifier.probabilities(features) if len(features) else np.zeros((0, len(own.classes)))
            chances = chances[:, : len(own.classes)]
            label, confidence = kind_of(own).likeliest(chances)
            if own.only_if and (earlier := found.get(own.only_if["question"])):
                label = _given_earlier(own, chances, earlier)
                confidence = kind_of(own).confidence_in(label, chances)
            least = -np.inf if accuracy is None else own.held_out.threshold(accuracy)
            found[own.question] = Prediction(own, label, confidence, chances, confidence >= least)
        return list(found.values())

    def predict_proba(self, features: Items) -> Any:
        """Return the probabilities, with a row per item and a column per class in the order of `classes`.

        For several questions, it is a dict of those by question.
        """
        found = {own.model.question: own.probabilities for own in self.predictions(features)}
        return found if self._parts else found[self.question]

    def predict(self, features: Items, *, accuracy: float | None = None) -> Any:
        """Return each item's likeliest class, or its list of classes if the model is `multiple`.

        It takes raw items, or their features. For several questions, it returns a DataFrame with a column for each.
        With `accuracy`, it answers only where it can keep that, and gives None elsewhere.
        """
        for warning in [] if accuracy is None else self.check_accuracy(accuracy):
            warnings.warn(warning, stacklevel=2)
        found = {own.model.question: own.answers() for own in self.predictions(features, accuracy)}
        if not self._parts:
            return found[self.question]
        index = features.index if isinstance(features, pd.Series | pd.DataFrame) else None
        return pd.DataFrame(found, index, dtype=object)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file without pickles, which `load_model` and `crewlabel predict` read."""
        with replacing(Path(path)) as file:
            _write(self, file)


def condition_of(model: Model, earlier: Model) -> tuple[list[int], list[int]]:
    """Return the numbers of the `earlier` classes after which a question is asked, and of its own for otherwise."""
    assert model.only_if is not None
    return (
        [number for number, name in enumerate(earlier.classes) if name in model.only_if["classes"]],
        [number for number, name in enumerate(model.classes) if name in model.only_if["otherwise"]],
    )


def _given_earlier(model: Model, chances: Floats, earlier: Prediction) -> Ints:
    """Return the likeliest labels that agree with those on the question after which this one is asked."""
    (meeting, otherwise), kind = condition_of(model, earlier.model), kind_of(model)
    is_asked = np.zeros(len(chances), dtype=bool)
    for number in meeting:
        is_asked |= kind_of(earlier.model).has_class(earlier.label, number)
    if otherwise:
        chances = chances.copy()
        chances[:, otherwise] = 0
        chances /= chances.sum(axis=1, keepdims=True)
    label = kind.likeliest(chances)[0]
    label[~is_asked] = kind.label_array([otherwise], len(model.classes))[0]
    return label


def kind_of(model: Model) -> QuestionKind:
    """Return the kind of question that a model of one question answers."""
    classifier = model.part()._classifier
    return next(kind for kind in QUESTION_KINDS.values() if kind.has_made(classifier))


def model_parts(model: Model) -> tuple[Classifier, dict[str, Any]]:
    """Return the classifier of one question, and by name the model's other fields that JSON can hold."""
    names = [own.name for own in fields(model) if own.name not in ("_classifier", "_parts", "held_out")]
    return model._classifier, {name: getattr(model, name) for name in names}


def _write(model: Model, file: BinaryIO) -> None:
    names = [*(name for own in model.parts for name in own.classes), *(model.columns or ())]
    if odd := [name for name in names if not isinstance(name, str | int | float)]:
        raise InputError(f"A model file cannot hold the names {listing(odd)}. Use texts or numbers.")
    write_model(file, [StoredQuestion(*model_parts(own), own.held_out) for own in model.parts])


def _read(source: Path | BinaryIO) -> Model:
    return Model.joined(Model(own.classifier, **own.about, held_out=own.held_out) for own in read_model(source))


def model_bytes(model: Model) -> bytes:
    """Return the content of a model's file."""
    _write(model, file := io.BytesIO())
    return file.getvalue()


def model_from_bytes(data: bytes) -> Model:
    """Return the model in a file with this content."""
    return _read(io.BytesIO(data))


def load_model(path: str | PathLike[str]) -> Model:
    """Read a file that `crewlabel export --what model` or `Model.save` wrote. No code in it can run."""
    return _read(Path(path))
