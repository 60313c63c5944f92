"""Model files: a NumPy archive of plain arrays, and a JSON header that says how they fit together."""

import json
import zipfile
import zlib
from dataclasses import fields
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from crewlabel.errors import InputError
from crewlabel.models.basis import Basis, Projection
from crewlabel.models.classifiers import BasisClassifier, Classifier, EnsembleClassifier, Member
from crewlabel.models.kernels import Linear, Rbf, Scaling, Space

FORMAT = 1

# A file can make these and nothing else. Their names here and their fields' names are part of the format.
_PARTS: dict[str, Any] = {
    "basis_classifier": BasisClassifier,
    "basis": Basis,
    "projection": Projection,
    "ensemble_classifier": EnsembleClassifier,
    "member": Member,
    "space": Space,
    "scaling": Scaling,
    "rbf": Rbf,
    "linear": Linear,
}
_NAMES = {kind: name for name, kind in _PARTS.items()}
_DAMAGE = (ValueError, KeyError, IndexError, TypeError, AttributeError, EOFError, zipfile.BadZipFile, zlib.error)


def write_model(file: BinaryIO, classifier: Classifier, about: dict[str, Any]) -> None:
    arrays: dict[str, Any] = {}
    header = {"crewlabel_model": FORMAT, "about": about, "classifier": _flatten(classifier, arrays)}
    np.savez(file, header=np.frombuffer(json.dumps(header).encode(), dtype=np.uint8), **arrays)


def read_model(path: Path) -> tuple[Classifier, dict[str, Any]]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if (found := header["crewlabel_model"]) == FORMAT:
                classifier: Classifier = _build(header["classifier"], arrays)
                classifier.probabilities(np.zeros((1, classifier.width)))  # fails if the parts do not fit
                return classifier, header["about"]
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror or error}. Check the path.") from None
    except _DAMAGE:
        raise InputError(f"{path} is not a whole model file. Write one with `crewlabel export --what model`.") from None
    raise InputError(f"{path} has format {found}, and this crewlabel reads up to format {FORMAT}. Upgrade crewlabel.")


def _flatten(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name := f"array{len(arrays)}"] = value
        return {"array": name}
    if isinstance(value, tuple):
        return [_flatten(part, arrays) for part in value]
    if type(value) in _NAMES:
        return {"part": _NAMES[type(value)]} | {f.name: _flatten(getattr(value, f.name), arrays) for f in fields(value)}
    return value


def _build(node: Any, arrays: Any) -> Any:
    if isinstance(node, list):
        return tuple(_build(part, arrays) for part in node)
    if not isinstance(node, dict):
        return node
    if "array" in node:
        return arrays[node["array"]]
    return _PARTS[node["part"]](**{name: _build(part, arrays) for name, part in node.items() if name != "part"})
