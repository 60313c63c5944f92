"""The built-in text encoders: sentence models of BERT's family on ONNX Runtime."""

import io
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crewlabel.encoders.cache import cached_file
from crewlabel.encoders.checkpoints import WEIGHTS, Checkpoint
from crewlabel.encoders.interface import EncoderSpec, UnbatchedEncoder
from crewlabel.encoders.runtime import open_session
from crewlabel.encoders.tokenizing import tokenizer_from
from crewlabel.encoders.windows import MOST_TOKENS, text_vector

_DEPTH = _HEADS = 12
_FILES_VERSION = 1  # raise this when a built file changes, so that cached ones are built again


@dataclass(frozen=True)
class TextCheckpoint(Checkpoint):
    """A pinned model, with what its graph is built by."""

    width: int
    first_position: int  # the row of the position embeddings at which a text starts
    epsilon: float  # of the layer norms
    window: int = 128  # the tokens that are read at once, as in the model's training
    prefix: str = ""  # which the model's makers put before every text
    relative_positions: bool = False  # whether it is an MPNet


_E5_TOKENIZER = "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66"
CHECKPOINTS = {
    "e5": TextCheckpoint(
        "intfloat/e5-small-v2",
        "ffb93f3bd4047442299a41ebb6fa998a38507c52",
        {WEIGHTS: "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1", "tokenizer.json": _E5_TOKENIZER},
        width=384,
        first_position=0,
        epsilon=1e-12,
        window=512,
        prefix="query: ",
    ),
    "e5-base": TextCheckpoint(
        "intfloat/e5-base-v2",
        "f52bf8ec8c7124536f0efb74aca902b2995e5bcd",
        {WEIGHTS: "d0d559c47d5f71b1d280b13b62a2657f3e3bc70c0786f9ab91a36545e6a8f693", "tokenizer.json": _E5_TOKENIZER},
        width=768,
        first_position=0,
        epsilon=1e-12,
        window=512,
        prefix="query: ",
    ),
    "mpnet": TextCheckpoint(
        "sentence-transformers/all-mpnet-base-v2",
        "e8c3b32edf5434bc2275fc9bab85f82640a19130",
        {
            WEIGHTS: "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
            "tokenizer.json": "b8be2c30ba5dd723a6d5ee26d013da103d5408d92ddcb23747622f9e48f1d842",
        },
        width=768,
        first_position=2,
        epsilon=1e-5,
        window=384,
        relative_positions=True,
    ),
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


class SentenceEncoder(UnbatchedEncoder):
    """A text encoder whose vector is the mean of a model's last layer over the tokens."""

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
        model = self._checkpoint
        return text_vector(self._tokenizer.encode(model.prefix + text).ids, model.window, self._encode_window)

    def _encode_window(self, ids: list[int]) -> NDArray[np.float32]:
        tokens = self._words[ids] + self._positions[: len(ids)]
        mean: NDArray[np.float32] = self._session.run(None, {"tokens": tokens[None]})[0][0].mean(axis=0)
        return mean

    def _build_graph(self) -> bytes:
        from crewlabel.encoders.bert import build_graph

        model, quantized = self._checkpoint, self.spec.precision == "int8"
        return build_graph(
            model.weights().get_tensor, _DEPTH, _HEADS, model.epsilon, quantized, model.relative_positions
        )

    def _build_words(self) -> bytes:
        # Half precision halves the largest file, and moves a vector's cosine by less than a millionth.
        return _as_file(self._checkpoint.weights().get_tensor("embeddings.word_embeddings.weight").astype(np.float16))

    def _build_positions(self) -> bytes:
        weight = self._checkpoint.weights().get_tensor
        positions = weight("embeddings.position_embeddings.weight")[self._checkpoint.first_position :][
            : self._checkpoint.window
        ]
        if self._checkpoint.relative_positions:
            return _as_file(positions)
        return _as_file(positions + weight("embeddings.token_type_embeddings.weight")[0])


def _as_file(array: NDArray[Any]) -> bytes:
    np.save(file := io.BytesIO(), array)
    return file.getvalue()
