"""Cutting a panorama or a tall screenshot into parts that are about square."""

import math
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

if TYPE_CHECKING:
    from crewlabel.encoders.composing import Value

_ORDINARY = 1.51  # the long side over the short one, up to which a photo is not cut; cameras take 3:2
_MOST_TILES = 12


def is_elongated(photo: Image.Image) -> bool:
    """Return whether a photo is too long or too tall for its centre to stand for it."""
    return max(photo.size) > _ORDINARY * min(photo.size)


def tiles(photo: Image.Image, side: int) -> list[Image.Image]:
    """Return RGB squares of `side` pixels that together cover the whole photo, each squeezed a little to fit."""
    rgb = photo if photo.mode == "RGB" else photo.convert("RGB")
    count = min(math.floor(max(photo.size) / min(photo.size) + 0.5), _MOST_TILES)
    spans = pairwise(np.linspace(0, max(photo.size), count + 1).tolist())
    is_wide = photo.width > photo.height
    boxes = [(start, 0, end, photo.height) if is_wide else (0, start, photo.width, end) for start, end in spans]
    return [rgb.resize((side, side), Image.Resampling.BICUBIC, box=box) for box in boxes]


def tiles_in_graph(width: "Value", height: "Value") -> tuple["Value", "Value"]:
    """Return whether a photo of this size `is_elongated`, and the boxes of its `tiles` as rows, in an ONNX graph."""
    width, height = width.cast(np.float64), height.cast(np.float64)
    long, short = width.op("Max", height), width.op("Min", height)
    count = (long / short + 0.5).cast(np.int64).op("Min", _MOST_TILES)
    step, places = long / count.cast(np.float64), count.places().cast(np.float64).reshape(-1, 1)
    start, end, is_wide = places * step, (places + 1) * step, width > height
    wide, tall = ([start, start * 0, end, start * 0 + height], [start * 0, start, start * 0 + width, end])
    return long > short * _ORDINARY, is_wide.choose(*(width.graph.concatenate(own, 1) for own in (wide, tall)))
