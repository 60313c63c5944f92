"""The text encoders for about fifty languages: Sentence Transformers' paraphrase models on ONNX Runtime."""

import io
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crewlabel.encoders.cache import cached_file
from crewlabel.encoders.checkpoints import WEIGHTS, Checkpoint
from crewlabel.encoders.interface import Encoder, EncoderSpec
from crewlabel.encoders.runtime import open_session
from crewlabel.encoders.tokenizing import tokenizer_from
from crewlabel.encoders.windows import MOST_TOKENS, text_vector

_WINDOW = 128  # tokens, as in the models' training
_DEPTH = _HEADS = 12
_FILES_VERSION = 1  # raise this when a built file changes, so that cached ones are built again


@dataclass(frozen=True)
class TextCheckpoint(Checkpoint):
    """A pinned model, with what its graph is built by."""

    width: int
    first_position: int  # the row of the position embeddings at which a text starts
    epsilon: float  # of the layer norms


CHECKPOINTS = {
    "multilingual": TextCheckpoint(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        {
            WEIGHTS: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
            "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        },
        width=384,
        first_position=0,
        epsilon=1e-12,
    ),
    "multilingual-large": TextCheckpoint(
        "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
        "4328cf26390c98c5e3c738b4460a05b95f4911f5",
        {
            WEIGHTS: "b5722100700c48b74c9c199c5f39ff9493c94d1497f719e791d4bc3861d7714a",
            "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        },
        width=768,
        first_position=2,
        epsilon=1e-5,
    ),
}


class Multilingual(Encoder):
    """A text encoder by which a text and its translations get nearly the same vector."""

    def __init__(self, name: str, precision: str, revision: str | None, threads: int | None) -> None:
        self._checkpoint = model = CHECKPOINTS[name]
        model.check_revision(revision)
        super().__init__(EncoderSpec(name, precision, model.revision, model.width), threads)
        stem = f"{name}-{model.revision[:12]}-v{_FILES_VERSION}"
        self._session = open_session(cached_file(f"{stem}-{precision}.onnx", self._build_graph), precision)
        self._words = np.load(cached_file(f"{stem}-words.npy", self._build_words), mmap_mode="r")
        self._positions = np.load(cached_file(f"{stem}-positions.npy", self._build_positions))
        settings = cached_file(f"{stem}-tokenizer.json", lambda: model.file("tokenizer.json").read_bytes())
        self._tokenizer = tokenizer_from(json.loads(settings.read_bytes()), MOST_TOKENS)

    def _encode_one(self, text: str) -> NDArray[np.float32]:
        return text_vector(self._tokenizer.encode(text).ids, _WINDOW, self._encode_window)

    def _encode_window(self, ids: list[int]) -> NDArray[np.float32]:
        tokens = self._words[ids] + self._positions[: len(ids)]
        mean: NDArray[np.float32] = self._session.run(None, {"tokens": tokens[None]})[0][0].mean(axis=0)
        return mean

    def _build_graph(self) -> bytes:
        from crewlabel.encoders.bert import build_graph

        quantized = self.spec.precision == "int8"
        return build_graph(self._checkpoint.weights().get_tensor, _DEPTH, _HEADS, self._checkpoint.epsilon, quantized)

    def _build_words(self) -> bytes:
        # Half precision halves the largest file, and moves a vector's cosine by less than a millionth.
        return _as_file(self._checkpoint.weights().get_tensor("embeddings.word_embeddings.weight").astype(np.float16))

    def _build_positions(self) -> bytes:
        weight = self._checkpoint.weights().get_tensor
        positions = weight("embeddings.position_embeddings.weight")[self._checkpoint.first_position :][:_WINDOW]
        return _as_file(positions + weight("embeddings.token_type_embeddings.weight")[0])


def _as_file(array: NDArray[Any]) -> bytes:
    np.save(file := io.BytesIO(), array)
    return file.getvalue()
