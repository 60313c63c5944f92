"""What the rest of the program knows about an encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image


@dataclass(frozen=True)
class EncoderSpec:
    """Identifies an encoder. Vectors are comparable only if their specs are equal."""

    name: str
    precision: str
    revision: str
    width: int


class PhotoEncoder(Protocol):
    """Turns photos into vectors. Photos may be shrunk beforehand to a short side of `side` pixels."""

    spec: EncoderSpec
    side: int

    def encode(self, photos: Sequence[Image]) -> NDArray[np.float32]:
        """One row of unit length for each photo, shape (n, width). No row depends on the other photos."""
        ...
