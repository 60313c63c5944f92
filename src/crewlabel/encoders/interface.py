"""What the rest of the program knows about an encoder."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from crewlabel.cores import usable_cores

if TYPE_CHECKING:
    from crewlabel.encoders.composing import Composition, Value

HUB_PREFIX = "hf:"  # starts the name of an encoder that is a model of the hub, or of a folder


@dataclass(frozen=True)
class EncoderSpec:
    """The identity of an encoder. Vectors are comparable only if their specs are equal."""

    name: str
    precision: str
    revision: str
    width: int
    codebook: str = field(default="", repr=False)  # only for an encoder that was learned from the photos
    paired: bool = False  # it encodes both sides of pairs, and `width` is that of a pair's vector

    @property
    def parts(self) -> tuple["EncoderSpec", ...]:
        """The single encoders whose vectors stand side by side in this one's."""
        return (self,)


@dataclass(frozen=True)
class JoinedSpec(EncoderSpec):
    """The identity of several encoders that are used together. Only its parts can be loaded."""

    joined: tuple[EncoderSpec, ...] = ()

    @property
    def parts(self) -> tuple[EncoderSpec, ...]:
        return self.joined


def joined_spec(parts: Sequence[EncoderSpec]) -> EncoderSpec:
    """Return the spec of these single encoders together, which for one is its own."""
    if len(parts) == 1:
        return parts[0]
    name, precisions = "+".join(part.name for part in parts), dict.fromkeys(part.precision for part in parts)
    width = sum(part.width for part in parts)
    return JoinedSpec(name, "+".join(precisions), "", width, paired=parts[0].paired, joined=tuple(parts))


def stored_spec(values: Mapping[str, Any]) -> EncoderSpec:
    """Return the spec that a project or a model file holds as a dictionary."""
    return joined_spec([EncoderSpec(**part) for part in values.get("joined") or [values]])


def in_parallel(work: Callable[[Any], Any], inputs: Sequence[Any], threads: int) -> list[Any]:
    """Return the outcome of the work on each input. A single input is not worth the start of a thread."""
    if len(inputs) == 1:
        return [work(inputs[0])]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, inputs))


class Encoder(ABC):
    """Turns items into vectors. Beyond rounding, a vector depends on neither its batch nor the number of threads.

    It has those of `side`, `rate` and `frames` that the `encoder_input` of its kind of item reads.
    """

    side: int  # pixels, to which a picture's short side may be shrunk beforehand
    rate: int  # samples a second, in one channel
    frames: int  # the most that are taken from a clip

    def __init__(self, spec: EncoderSpec, threads: int | None) -> None:
        self.spec, self._threads = spec, threads or usable_cores()

    def encode(self, inputs: Sequence[Any]) -> NDArray[np.float32]:
        """Return one row of unit length for each input, shape (n, width)."""
        rows = [row / np.linalg.norm(row) for row in self._encode_all(inputs)] if len(inputs) else []
        return np.array(rows, dtype=np.float32).reshape(len(inputs), self.spec.width)

    def in_graph(self, graph: "Composition") -> "Value | None":
        """Add itself and its input to an ONNX graph, and return the vectors, of any length. None if it cannot."""
        return None

    @abstractmethod
    def _encode_all(self, inputs: Sequence[Any], /) -> Iterable[Any]:
        """Return each input's vector, of any length. There is at least one input."""


class UnbatchedEncoder(Encoder):
    """An encoder of which each thread takes one item at a time."""

    def _encode_all(self, inputs: Sequence[Any]) -> Iterable[Any]:
        for each in inputs:
            if isinstance(each, Image):  # lazy decoding is not thread-safe, and the same photo may be given twice
                each.load()
        return in_parallel(self._encode_one, inputs, self._threads)

    @abstractmethod
    def _encode_one(self, given: Any, /) -> Any:
        """Return one input's vector, of any length."""
