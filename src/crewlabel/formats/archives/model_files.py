"""Writing and reading model files. Loading one runs no code."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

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
from crewlabel.models.stats.abstention import NO_ANSWERS, HeldOutAnswers

FORMAT = 5  # adds several questions, held-out answers, conditions and the facts for the card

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
_ARCHIVE = Archive({**CLASSIFIER_PARTS, "held_out_answers": HeldOutAnswers})


class StoredQuestion(NamedTuple):
    """What a model file holds for one question. `about` is metadata that JSON can hold."""

    classifier: Classifier
    about: dict[str, Any]
    held_out: HeldOutAnswers = NO_ANSWERS


def is_onnx(path: Path) -> bool:
    """Return whether a model with this name is an ONNX file, and not one of these."""
    return path.suffix.lower() == ".onnx"


def write_model(file: BinaryIO, questions: Sequence[StoredQuestion]) -> None:
    """Write a model file."""
    header = {"crewlabel_model": FORMAT, "about": [own.about for own in questions]}
    _ARCHIVE.write(file, header, tuple((own.classifier, own.held_out) for own in questions))


def read_model(source: Path | BinaryIO) -> list[StoredQuestion]:
    """Return what a model file holds."""
    name = source if isinstance(source, Path) else "This"
    if isinstance(source, Path) and is_onnx(source):
        raise InputError(f"{source} is for ONNX Runtime. crewlabel reads the model as .npz, so export that.")
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            header, value = _ARCHIVE.read(file, {"crewlabel_model": range(1, FORMAT + 1)})
        if (found := header["crewlabel_model"]) in range(1, FORMAT + 1):
            parts = zip(value, header["about"], strict=True) if found >= 5 else [((value, NO_ANSWERS), header["about"])]
            questions = [StoredQuestion(classifier, about, held_out) for (classifier, held_out), about in parts]
            for own in questions:  # these fail if the parts do not fit
                own.classifier.probabilities(np.zeros((1, own.classifier.width)))
                own.held_out.accuracy()
            return questions
    except OSError as error:
        raise InputError(f"Cannot read the model {name}: {error.strerror or error}. Check the path.") from None
    except DAMAGE_ERRORS:
        raise InputError(f"{name} is not a whole model file.", code="damaged_model") from None
    raise InputError(f"{name} has format {found}, and this crewlabel reads up to format {FORMAT}. Upgrade crewlabel.")
