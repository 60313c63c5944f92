"""A classifier that computes in the precision in which its arrays are stored.

Classifiers compute in double precision, and so convert megabytes of arrays at each call. For a single item, that takes
nine tenths of the time, and about as long as encoding a text. In single precision, a probability moves by about 1e-6.
"""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

import numpy as np

from crewlabel.models.arrays import Floats, Rows
from crewlabel.models.pooled.basis import Basis

Holder = TypeVar("Holder")


class _SingleBasis(Basis):
    def __call__(self, features: Rows, dtype: type[np.floating[Any]] = np.float32) -> Floats:
        return super().__call__(features)


def in_single_precision(value: Holder) -> Holder:
    """Return a classifier, or a dataclass or tuple that holds some, with each basis in single precision."""
    if isinstance(value, tuple):
        return cast(Holder, tuple(map(in_single_precision, value)))
    if not is_dataclass(value) or isinstance(value, type):
        return value
    own = {field.name: in_single_precision(getattr(value, field.name)) for field in fields(value)}
    return cast(Holder, _SingleBasis(**own) if isinstance(value, Basis) else replace(value, **own))
