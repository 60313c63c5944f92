"""What the rest of the program knows about an encoder."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from crewlabel.errors import InputError


@dataclass(frozen=True)
class EncoderSpec:
    """The identity of an encoder. Vectors are comparable only if their specs are equal."""

    name: str
    precision: str
    revision: str
    width: int
    codebook: str = field(default="", repr=False)  # only for an encoder that was learned from the photos


@runtime_checkable
class PhotoEncoder(Protocol):
    """An encoder that turns photos into vectors. Photos may be shrunk beforehand to a short side of `side` pixels."""

    spec: EncoderSpec
    side: int

    def encode(self, photos: Sequence[Image]) -> NDArray[np.float32]:
        """Return one row of unit length for each photo, shape (n, width). No row depends on the other photos."""
        ...


class TextEncoder(Protocol):
    """An encoder that turns texts into vectors."""

    spec: EncoderSpec

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one row of unit length for each text, shape (n, width)."""


Encoder = PhotoEncoder | TextEncoder


def check_revision(repository: str, ours: str, recorded: str | None) -> None:
    """Raise `InputError` if a project recorded another revision of the model than the one that is pinned here."""
    if recorded not in (None, ours):
        raise InputError(
            f"This crewlabel has revision {ours} of {repository}, not {recorded!r}, and vectors of "
            "the two do not mix. Use the crewlabel version that made the project, or start a new project."
        )
