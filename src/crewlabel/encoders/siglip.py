"""The image-text model google/siglip2-base-patch16-224 on ONNX Runtime. A photo's vector is close to its caption's."""

import hashlib
import json
from collections.abc import Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from crewlabel.encoders.cache import cached_file
from crewlabel.encoders.checkpoints import WEIGHTS, Checkpoint
from crewlabel.encoders.interface import EncoderSpec, UnbatchedEncoder
from crewlabel.encoders.runtime import open_session
from crewlabel.encoders.tokenizing import tokenizer_from

if TYPE_CHECKING:
    from crewlabel.encoders.composing import Composition, Value

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
BY_TOKEN = f"{REVISION}+tokens"  # has an int8 scale for each token; plain REVISION has one for all, and errs far more
WIDTH = 768
_DIGESTS = {
    WEIGHTS: "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
    "tokenizer.json": "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
}
_MODEL = Checkpoint(REPOSITORY, REVISION, _DIGESTS)
# Raise the number when a graph changes, so that cached files are built again.
_CACHED_AS = f"siglip2-{REVISION[:12]}-v1"
_SIDE, _TOKENS = 224, 64


class Siglip(UnbatchedEncoder):
    """SigLIP's photo encoder. It sees the whole photo, squeezed into a square."""

    side = _SIDE

    def __init__(self, name: str, precision: str, revision: str | None, threads: int | None) -> None:
        _MODEL.check_revision(revision, BY_TOKEN)
        super().__init__(EncoderSpec(name, precision, revision or newest_revision(precision), WIDTH), threads)
        by_token = self.spec.revision == BY_TOKEN
        file = f"{_CACHED_AS}-{precision}{'-tokens' if by_token else ''}.onnx"
        self._file = cached_file(file, partial(_build, precision, by_token))
        self._session = open_session(self._file, precision)

    def _encode_one(self, photo: Image.Image) -> Any:
        square = photo.convert("RGB").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
        pixels = np.asarray(square, np.float32).transpose(2, 0, 1)[None] / 127.5 - 1
        return self._session.run(None, {"pixels": pixels})[0].ravel()

    def in_graph(self, graph: "Composition") -> "Value":
        from crewlabel.encoders.resizing import bilinear, photos_in, resized

        def of_photo(photo: "Value") -> "Value":
            whole = [graph.ints(0), graph.ints(0), photo.length(1), photo.length(0)]
            return graph.include(self._file, resized(photo, _SIDE, whole, bilinear) / 127.5 - 1)

        return photos_in(graph).for_each_tensor(of_photo)


def newest_revision(precision: str) -> str:
    """Return the revision that a new project gets."""
    return BY_TOKEN if precision == "int8" else REVISION


def encode_captions(captions: Sequence[str]) -> NDArray[np.float32]:
    """Return one row of unit length for each caption. Rows are kept in the cache, since the model is slow to load."""

    @cache
    def loaded() -> tuple[Any, Any, Any]:
        from crewlabel.encoders.siglip_graphs import text_graph

        weights = _MODEL.weights()
        graph = cached_file(f"{_CACHED_AS}-text.onnx", lambda: text_graph(weights.get_tensor))
        tokenizer = tokenizer_from(json.loads(_MODEL.file("tokenizer.json").read_bytes()), _TOKENS)
        embeddings = weights.get_slice("text_model.embeddings.token_embedding.weight")
        return tokenizer, embeddings, open_session(graph, "float32")

    def encode(caption: str) -> bytes:
        tokenizer, embeddings, session = loaded()
        ids = tokenizer.encode(caption.lower()).ids  # it was trained on lower case, padded with token 0
        tokens = np.concatenate([embeddings[id_ : id_ + 1] for id_ in [*ids, *[0] * (_TOKENS - len(ids))]])
        vector = session.run(None, {"tokens": tokens[None]})[0].ravel()
        return bytes((vector / np.linalg.norm(vector)).astype("<f4").tobytes())

    names = [f"{_CACHED_AS}-captions/{hashlib.sha256(caption.encode()).hexdigest()[:32]}" for caption in captions]
    files = [cached_file(name, partial(encode, caption)) for name, caption in zip(names, captions, strict=True)]
    return np.array([np.fromfile(file, "<f4") for file in files])


def _build(precision: str, by_token: bool) -> bytes:
    from crewlabel.encoders.siglip_graphs import photo_graph

    return photo_graph(_MODEL.weights().get_tensor, quantized=precision == "int8", by_token=by_token)
