"""The sound encoder: the encoder of openai/whisper-base on ONNX Runtime."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from crewlabel.encoders.cache import cached_file
from crewlabel.encoders.checkpoints import WEIGHTS, Checkpoint
from crewlabel.encoders.interface import EncoderSpec, UnbatchedEncoder
from crewlabel.encoders.runtime import open_session
from crewlabel.encoders.spectrogram import HOP, RATE, log_mel, log_mel_in_graph
from crewlabel.encoders.windows import equal_parts_in_graph

if TYPE_CHECKING:
    from crewlabel.encoders.composing import Composition, Value

REPOSITORY = "openai/whisper-base"
REVISION = "e37978b90ca9030d5170a5c07aadb050351a65bb"
_MODEL = Checkpoint(REPOSITORY, REVISION, {WEIGHTS: "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b"})
_GRAPH_VERSION = 1  # raise this when the graph changes, so that cached ones are built again
_WIDTH, _DEPTH = 512, 6
_WINDOW = 30 * RATE  # the most samples that the model takes
# The model was trained on sound that is padded to the whole window. A little silence does nearly as well, much faster.
_SILENCE = 3 * RATE


class Whisper(UnbatchedEncoder):
    """Whisper's encoder. A sound's vector is the mean over its length, and does not depend on its volume."""

    rate = RATE

    def __init__(self, name: str, precision: str, revision: str | None, threads: int | None) -> None:
        _MODEL.check_revision(revision)
        super().__init__(EncoderSpec(name, precision, REVISION, _WIDTH), threads)
        file = f"whisper-{REVISION[:12]}-{precision}-v{_GRAPH_VERSION}.onnx"
        self._file = cached_file(file, lambda: _build(precision))
        self._session = open_session(self._file, precision)

    def _encode_one(self, samples: NDArray[np.float32]) -> Any:
        levelled = samples * (0.5 / max(float(np.abs(samples).max(initial=0)), 1e-4))
        heard = []
        for part in np.array_split(levelled, max(1, math.ceil(len(samples) / _WINDOW))):
            spectrogram = log_mel(np.pad(part, (0, min(_SILENCE, _WINDOW - len(part)))))
            frames = self._session.run(None, {"spectrogram": spectrogram[None]})[0][0]
            heard.append(frames[: len(part) // (2 * HOP) + 1])
        return np.concatenate(heard).mean(axis=0)

    def in_graph(self, graph: "Composition") -> "Value":
        def of_sound(samples: "Value") -> "Value":
            levelled = samples * (samples.like(0.5) / samples.op("Abs").reduce("Max").op("Max", 1e-4))
            starts, ends = equal_parts_in_graph(samples.length(), _WINDOW)
            sums = starts.length().for_each(lambda at: of_part(levelled.cut(starts.take(at), ends.take(at))))
            return sums.reduce("Sum", 0)

        def of_part(part: "Value") -> "Value":
            silence = (graph.ints(_WINDOW) - part.length()).op("Min", _SILENCE)
            spectrogram = log_mel_in_graph(part.op("Pad", silence * np.array([0, 1])))
            frames = graph.include(self._file, spectrogram.op("Unsqueeze", graph.ints([0])))
            return frames.cut(0, part.length() // (2 * HOP) + 1, 1).reduce("Sum", 0, 1)

        return graph.input("sounds", np.float32, ["samples"], is_sequence=True).for_each_tensor(of_sound)


def _build(precision: str) -> bytes:
    from crewlabel.encoders.whisper_graph import build_graph  # a cached graph does not need onnx

    return build_graph(_MODEL.weights().get_tensor, _DEPTH, quantized=precision == "int8")
