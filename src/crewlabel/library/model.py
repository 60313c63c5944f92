"""A trained classifier with its classes: what is saved, loaded and used on new items."""

import io
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from crewlabel.errors import InputError, listing
from crewlabel.formats.archives.model_files import StoredQuestion, is_onnx, read_model, write_model
from crewlabel.formats.files import replacing
from crewlabel.library import raw_items
from crewlabel.library.model_base import ModelBase, condition_of
from crewlabel.library.model_base import kind_of as kind_of
from crewlabel.library.model_card import card_of
from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.classifiers import Classifier
from crewlabel.models.features import aligned_features
from crewlabel.models.few_items import MOST_ITEMS, for_few_items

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
        named = kind_of(self.model).answer_array(self.label, self.model._names)
        return named if self.answered.all() else np.where(self.answered, named.astype(object), np.array(None))


@dataclass(frozen=True, eq=False)
class Model(ModelBase):
    """A trained classifier that labels new items, and can be saved to a file."""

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
    def classes_(self) -> NDArray[Any]:
        """The classes as an array, as scikit-learn gives them."""
        return self.part()._names.copy()

    @property
    def multiple(self) -> bool:
        """Whether it answers a multi-label question, with a list of classes per item."""
        return kind_of(self).multiple

    @cached_property
    def _names(self) -> NDArray[Any]:
        return pd.Series(list(self.classes)).to_numpy()

    @cached_property
    def _for_few_items(self) -> tuple[Classifier, ...]:
        return for_few_items(tuple(own._classifier for own in self.parts))

    def __getstate__(self) -> dict[str, Any]:
        return {own.name: getattr(self, own.name) for own in fields(self)}  # what is cached cannot be pickled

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
        classifiers = self._for_few_items if len(features) <= MOST_ITEMS else [own._classifier for own in self.parts]
        for own, classifier in zip(self.parts, classifiers, strict=True):
            # Votes of a single class were fitted beside an unnamed other.
            chances = classifier.probabilities(features) if len(features) else np.zeros((0, len(own.classes)))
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

    def card(self) -> str:
        """Return its model card as Markdown: what it was trained on, how well it does, and its limits."""
        return card_of(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file without pickles, which `load_model` and `crewlabel predict` read.

        A name that ends in .onnx gives a file for ONNX Runtime instead, with its tokenizers and its card beside it.
        """
        if is_onnx(Path(path)):
            from crewlabel.library.onnx_files.writing import write_onnx

            for warning in write_onnx(self, Path(path)):
                warnings.warn(warning, stacklevel=2)
            return
        with replacing(Path(path)) as file:
            _write(self, file)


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
