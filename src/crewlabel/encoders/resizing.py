"""Resizing a photo within an ONNX graph as Pillow does it. ONNX's own operator cuts and rounds differently."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image

from crewlabel.encoders.composing import Composition, Value

_ONE = 2**22  # in Pillow's fixed-point weights


def bicubic(distance: Value) -> Value:
    """Return the weights of Pillow's bicubic filter."""
    near = (distance * 1.5 - 2.5) * distance * distance + 1
    far = (((distance - 5) * distance + 8) * distance - 4) * -0.5
    return (distance < 1).choose(near, (distance < 2).choose(far, 0))


def bilinear(distance: Value) -> Value:
    """Return the weights of Pillow's bilinear filter."""
    return (distance * -1 + 1).op("Max", 0)


def photos_in(graph: Composition) -> Value:
    """Return the input that takes a list of photos."""
    return graph.input("photos", np.uint8, ["height", "width", 3], is_sequence=True)


def resized(photo: Value, side: int, box: Sequence[Value], weigh: Callable[[Value], Value]) -> Value:
    """Return a box (left, top, right, bottom) of a photo (height, width, 3) as floats of shape (1, 3, side, side)."""
    pixels = photo.op("Transpose", perm=[2, 0, 1]).cast(np.float64)
    across, down = (_weights(photo.length(1 - axis), side, *box[axis::2], weigh) for axis in (0, 1))

    def across_first() -> Value:
        return _as_pixels(down.op("Transpose") @ _as_pixels(pixels @ across))

    def down_first() -> Value:
        return _as_pixels(_as_pixels(down.op("Transpose") @ pixels) @ across)

    is_tall = photo.length(0) - side > ((photo.length(1) - side) * 2).op("Max", 0)
    found = photo.graph.branch(is_tall, down_first, across_first) if _tall_goes_down_first() else across_first()
    return found.cast(np.float32).reshape(1, 3, side, side)


def _tall_goes_down_first() -> bool:
    """Return whether this Pillow shrinks a tall photo's height before its width, as only newer versions do."""
    tall = Image.fromarray(np.random.default_rng(0).integers(256, size=(60, 12), dtype=np.uint8))
    return tall.resize((8, 8)).tobytes() != tall.resize((8, 60)).resize((8, 8)).tobytes()


def _weights(length: Value, side: int, start: Value, end: Value, weigh: Callable[[Value], Value]) -> Value:
    """Return the weight of each old pixel in each new one along an axis, shape (length, side)."""
    start, end = start.cast(np.float32), end.cast(np.float32)
    scale = (end - start).cast(np.float64) / side
    centres = scale * (np.arange(side) + 0.5) + start.cast(np.float64)
    places = length.places().cast(np.float64).reshape(-1, 1) + 0.5
    weights = weigh(((places - centres) / scale.op("Max", 1)).op("Abs"))
    return _rounded(weights / weights.reduce("Sum", 0, keep=True) * _ONE) / _ONE


def _as_pixels(values: Value) -> Value:
    return _rounded(values.op("Max", 0).op("Min", 255))


def _rounded(values: Value) -> Value:
    """Round halves away from zero, as C programs do."""
    return (values + values.op("Sign") * 0.5).cast(np.int64).cast(np.float64)
