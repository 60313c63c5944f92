"""The encoders of photos and videos: facebook/dinov2-small on ONNX Runtime."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from crewlabel.encoders.cache import cached_file
from crewlabel.encoders.checkpoints import WEIGHTS, Checkpoint
from crewlabel.encoders.interface import EncoderSpec, UnbatchedEncoder
from crewlabel.encoders.runtime import open_session
from crewlabel.encoders.tiles import is_elongated, tiles, tiles_in_graph

if TYPE_CHECKING:
    from crewlabel.encoders.composing import Composition, Value

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
TILED = f"{REVISION}+tiles"  # sees the whole of an elongated photo; plain REVISION sees the centre of every photo
_MODEL = Checkpoint(REPOSITORY, REVISION, {WEIGHTS: "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"})
# Raise this when the graph changes, so that cached ones are built again.
_GRAPH_VERSION = 1

_WIDTH = 384
_SHORT_SIDE = 256
_CROP = 224
_MEAN = np.array([0.485, 0.456, 0.406], dtype=np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], dtype=np.float32)


class Dinov2(UnbatchedEncoder):
    """The DINOv2 photo encoder."""

    side = _SHORT_SIDE

    def __init__(self, name: str, precision: str, revision: str | None, threads: int | None) -> None:
        _MODEL.check_revision(revision, TILED)
        super().__init__(EncoderSpec(name, precision, revision or TILED, _WIDTH), threads)
        file = f"dinov2-{REVISION[:12]}-{precision}-v{_GRAPH_VERSION}.onnx"
        self._file = cached_file(file, lambda: _build(precision))
        self._session = open_session(self._file, precision)

    def _encode_one(self, photo: Image.Image) -> Any:
        is_tiled = self.spec.revision == TILED and is_elongated(photo)
        inputs = [_standardised(tile) for tile in tiles(photo, _CROP)] if is_tiled else [to_pixels(photo)]
        return np.mean([self._session.run(None, {"pixels": pixels})[0].ravel() for pixels in inputs], axis=0)

    def in_graph(self, graph: "Composition") -> "Value":
        from crewlabel.encoders.resizing import photos_in

        return photos_in(graph).for_each_tensor(self.photo_in_graph)

    def photo_in_graph(self, photo: "Value") -> "Value":
        """Return the vector of one photo in an ONNX graph, of any length."""
        from crewlabel.encoders.resizing import bicubic, resized

        graph, width, height = photo.graph, photo.length(1), photo.length(0)
        (left, right), (top, bottom) = (_centre_in_graph(own, width.op("Min", height)) for own in (width, height))
        boxes = graph.concatenate([own.reshape(1, 1) for own in (left, top, right, bottom)], 1)
        if self.spec.revision == TILED:
            is_tiled, of_tiles = tiles_in_graph(width, height)
            boxes = is_tiled.choose(of_tiles, boxes).cut(0, is_tiled.choose(of_tiles.length(), 1))

        def of_box(row: "Value") -> "Value":
            square = resized(photo, _CROP, [boxes.take(row).take(at) for at in range(4)], bicubic)
            return graph.include(self._file, (square / 255 - _MEAN[:, None, None]) / _DEVIATION[:, None, None])

        return boxes.length().for_each(of_box).reduce("Mean", 0, 1, 2)


class Dinov2Frames(UnbatchedEncoder):
    """The video encoder: the mean of DINOv2's vectors of a few frames. It knows neither their order nor the sound."""

    frames = 8
    side = _SHORT_SIDE

    def __init__(self, name: str, precision: str, revision: str | None, threads: int | None) -> None:
        self._photos = Dinov2("dinov2", precision, revision, threads)
        super().__init__(EncoderSpec(name, precision, self._photos.spec.revision, _WIDTH), threads=1)

    def _encode_one(self, frames: Sequence[Image.Image]) -> Any:
        return self._photos.encode(frames).mean(axis=0)

    def in_graph(self, graph: "Composition") -> "Value":
        def of_video(frames: "Value") -> "Value":
            vectors = frames.length().for_each(lambda at: self._photos.photo_in_graph(frames.take(at)))
            return vectors.unit().reduce("Mean", 0)

        videos = graph.input("videos", np.uint8, ["frames", "height", "width", 3], is_sequence=True)
        return videos.for_each_tensor(of_video)


def to_pixels(photo: Image.Image) -> NDArray[np.float32]:
    """Return a photo as the model's input, shape (1, 3, 224, 224).

    The short side is scaled to 256, the centre is cut out, and the channels are standardised.
    """
    short = min(photo.size)
    left, right = _centre(photo.width, short)
    top, bottom = _centre(photo.height, short)
    rgb = photo if photo.mode == "RGB" else photo.convert("RGB")
    # Only the centre is resized: the whole of a 1 × 60,000 strip would become four gigapixels.
    return _standardised(rgb.resize((_CROP, _CROP), Image.Resampling.BICUBIC, box=(left, top, right, bottom)))


def _standardised(square: Image.Image) -> NDArray[np.float32]:
    pixels = (np.asarray(square, dtype=np.float32) / 255 - _MEAN) / _DEVIATION
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)[np.newaxis], dtype=np.float32)


def _centre(length: int, short: int) -> tuple[float, float]:
    """Return where the crop starts and ends along one side of the original, rounded as transformers rounds."""
    resized = _SHORT_SIDE * length // short
    start = (resized - _CROP) // 2
    return start * length / resized, (start + _CROP) * length / resized


def _centre_in_graph(length: "Value", short: "Value") -> list["Value"]:
    resized = length * _SHORT_SIDE // short
    start = (resized - _CROP) // 2
    return [(own * length).cast(np.float64) / resized.cast(np.float64) for own in (start, start + _CROP)]


def _build(precision: str) -> bytes:
    from crewlabel.encoders.vit import build_graph  # a cached graph does not need onnx

    return build_graph(_MODEL.file(WEIGHTS), _CROP, quantized=precision == "int8")
