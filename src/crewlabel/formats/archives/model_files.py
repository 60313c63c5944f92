"""Writing and reading model files. Loading one runs no code."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from crewlabel.errors import InputError
from crewlabel.formats.archives.archive import DAMAGE_ERRORS, Archive
from crewlabel.models.classifiers import (
    BasisClassifier,
    Classifier,
    EnsembleClassifier,
    Member,
    MultiLabelClassifier,
    NamedClassifier,
    NestedClassifier,
    OrderedClassifier,
    PairClassifier,
)
from crewlabel.models.kernels import Linear, Rbf, Scaling, Space
from crewlabel.models.pooled.basis import Basis, JoinedBasis, Projection

FORMAT = 4  # adds classifiers and encoders of pairs

CLASSIFIER_PARTS = {
    "basis_classifier": BasisClassifier,
    "basis": Basis,
    "joined_basis": JoinedBasis,
    "projection": Projection,
    "ensemble_classifier": EnsembleClassifier,
    "multi_label_classifier": MultiLabelClassifier,
    "named_classifier": NamedClassifier,
    "nested_classifier": NestedClassifier,
    "ordered_classifier": OrderedClassifier,
    "pair_classifier": PairClassifier,
    "member": Member,
    "space": Space,
    "scaling": Scaling,
    "rbf": Rbf,
    "linear": Linear,
}
_ARCHIVE = Archive(CLASSIFIER_PARTS)


def write_model(file: BinaryIO, classifier: Classifier, about: dict[str, Any]) -> None:
    """Write a classifier as a model file, with the metadata `about`."""
    _ARCHIVE.write(file, {"crewlabel_model": FORMAT, "about": about}, classifier)


def read_model(path: Path) -> tuple[Classifier, dict[str, Any]]:
    """Return the classifier and the metadata in a model file."""
    try:
        with path.open("rb") as file:
            header, classifier = _ARCHIVE.read(file, {"crewlabel_model": range(1, FORMAT + 1)})
        if (found := header["crewlabel_model"]) in range(1, FORMAT + 1):
            classifier.probabilities(np.zeros((1, classifier.width)))  # fails if the parts do not fit
            return classifier, header["about"]
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror or error}. Check the path.") from None
    except DAMAGE_ERRORS:
        raise InputError(f"{path} is not a whole model file.", code="damaged_model") from None
    raise InputError(f"{path} has format {found}, and this crewlabel reads up to format {FORMAT}. Upgrade crewlabel.")
