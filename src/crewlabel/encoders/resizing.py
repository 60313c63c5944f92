"""Resizing a photo within an ONNX graph as Pillow does it. ONNX's own operator cuts and rounds differently."""

from collections.abc import Callable, Sequence

import numpy as np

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
    for start, end in (box[0::2], box[1::2]):  # first across, and then down
        start, end = start.cast(np.float32), end.cast(np.float32)
        scale = (end - start).cast(np.float64) / side
        centres = scale * (np.arange(side) + 0.5) + start.cast(np.float64)
        places = pixels.length(2).places().cast(np.float64).reshape(-1, 1) + 0.5
        weights = weigh(((places - centres) / scale.op("Max", 1)).op("Abs"))
        fixed = _rounded(weights / weights.reduce("Sum", 0, keep=True) * _ONE)
        pixels = _rounded((pixels @ fixed / _ONE).op("Max", 0).op("Min", 255)).op("Transpose", perm=[0, 2, 1])
    return pixels.cast(np.float32).reshape(1, 3, side, side)


def _rounded(values: Value) -> Value:
    """Round halves away from zero, as C programs do."""
    return (values + values.op("Sign") * 0.5).cast(np.int64).cast(np.float64)
