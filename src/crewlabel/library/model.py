"""A trained classifier with its classes: what is saved, loaded and used on new items."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike, NDArray

from crewlabel.errors import InputError, listing
from crewlabel.formats.archives.model_files import read_model, write_model
from crewlabel.formats.files import replacing
from crewlabel.library.tables import DEFAULT_QUESTION
from crewlabel.models.arrays import Floats
from crewlabel.models.classifiers import Classifier
from crewlabel.models.features import aligned_features
from crewlabel.models.stats.abstention import NO_ANSWERS, HeldOutAnswers
from crewlabel.questions import QUESTION_KINDS, QuestionKind


@dataclass(frozen=True, eq=False)
class Model:
    """A trained classifier that labels new items, and can be saved to a file.

    `encoder` describes the encoder that made the features, and `columns` names the features. Either may be None.
    `shown_columns` names the other columns that were encoded with each text.
    """

    _classifier: Classifier
    classes: Sequence[Hashable]
    question: str = DEFAULT_QUESTION
    encoder: dict[str, Any] | None = None
    columns: Sequence[Hashable] | None = None
    shown_columns: Sequence[str] = ()
    held_out: HeldOutAnswers = NO_ANSWERS

    def __repr__(self) -> str:
        return f"<crewlabel.Model of {self.n_features_in_} features and the classes {listing(self.classes)}>"

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes as an array, as scikit-learn gives them."""
        return pd.Series(list(self.classes)).to_numpy()

    @property
    def multiple(self) -> bool:
        """Whether it answers a multi-label question, with a list of classes per item."""
        return kind_of(self).multiple

    @property
    def n_features_in_(self) -> int:
        """The number of features that an item must have."""
        return self._classifier.width

    def predict_proba(self, features: ArrayLike | pd.DataFrame) -> Floats:
        """Return the probabilities, with a row per item and a column per class in the order of `classes`."""
        chances = self._classifier.probabilities(aligned_features(features, self.n_features_in_, self.columns))
        return chances[:, : len(self.classes)]  # votes of a single class were fitted beside an unnamed other

    def predict(self, features: ArrayLike | pd.DataFrame) -> NDArray[Any]:
        """Return each item's likeliest class, or its list of classes if the model is `multiple`."""
        labels, _ = kind_of(self).likeliest(self.predict_proba(features))
        return kind_of(self).answers(labels, self.classes).to_numpy()

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file without pickles, which `load_model` and `crewlabel predict` read."""
        if odd := [n for n in [*self.classes, *(self.columns or ())] if not isinstance(n, str | int | float)]:
            raise InputError(f"A model file cannot hold the names {listing(odd)}. Use texts or numbers.")
        with replacing(Path(path)) as file:
            write_model(file, *model_parts(self))


def kind_of(model: Model) -> QuestionKind:
    """Return the kind of question that a model answers."""
    return next(kind for kind in QUESTION_KINDS.values() if kind.has_made(model._classifier))


def model_parts(model: Model) -> tuple[Classifier, dict[str, Any]]:
    """Return what a model file holds: the classifier, and the model's other fields by name."""
    about = {"classes": model.classes, "question": model.question, "encoder": model.encoder, "columns": model.columns}
    return model._classifier, about | {"shown_columns": model.shown_columns}


def load_model(path: str | PathLike[str]) -> Model:
    """Read a file that `crewlabel export --what model` or `Model.save` wrote. No code in it can run."""
    classifier, about = read_model(Path(path))
    return Model(classifier, **about)
