"""The log-mel spectrogram that Whisper was trained on."""

import math
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

if TYPE_CHECKING:
    from crewlabel.encoders.composing import Value

RATE = 16_000  # samples a second
HOP = 160  # samples from one frame to the next
_FRAME, _BANDS = 400, 80


def log_mel(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the spectrogram of mono sound at `RATE`, shape (80, samples / HOP)."""
    frames = sliding_window_view(np.pad(samples, _FRAME // 2, "reflect"), _FRAME)[::HOP][:-1]
    power = np.abs(np.fft.rfft(frames * np.hanning(_FRAME + 1)[:-1])) ** 2
    levels = np.log10(np.maximum(_mel_filters() @ power.T, 1e-10))
    return np.asarray((np.maximum(levels, levels.max() - 8) + 4) / 4, dtype=np.float32)


def log_mel_in_graph(samples: "Value") -> "Value":
    """Return what `log_mel` does, in an ONNX graph."""
    padded = samples.op("Pad", samples.graph.ints([_FRAME // 2] * 2), mode="reflect").cast(np.float64)
    frames = padded.take((samples.length() // HOP).places().reshape(-1, 1) * HOP + np.arange(_FRAME))
    waves = np.fft.rfft(np.diag(np.hanning(_FRAME + 1)[:-1]))
    real, imaginary = frames @ waves.real, frames @ waves.imag
    levels = ((real * real + imaginary * imaginary) @ _mel_filters().T).op("Max", 1e-10).op("Log") / math.log(10)
    return ((levels.op("Max", levels.reduce("Max") - 8) + 4) / 4).cast(np.float32).op("Transpose")


@cache
def _mel_filters() -> NDArray[np.float64]:
    """Return triangular filters of equal area on Slaney's scale, which is linear up to 1 kHz and logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, _BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))[:, None]
    low, middle, high = edges[:-2], edges[1:-1], edges[2:]
    hertz = np.fft.rfftfreq(_FRAME, 1 / RATE)
    triangles = np.minimum((hertz - low) / (middle - low), (high - hertz) / (high - middle))
    return np.asarray(np.maximum(triangles, 0) * 2 / (high - low))
