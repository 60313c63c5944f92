"""The text encoder minilm. Older projects have it from Xenova/all-MiniLM-L6-v2, an ONNX form of the same model."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crewlabel.encoders.cache import cache_folder, cached_file
from crewlabel.encoders.checkpoints import Checkpoint
from crewlabel.encoders.interface import Encoder, EncoderSpec, UnbatchedEncoder
from crewlabel.encoders.runtime import open_session
from crewlabel.encoders.sentences import SentenceEncoder, tokenizer_file
from crewlabel.encoders.tokenizing import tokenizer_from
from crewlabel.encoders.windows import MOST_TOKENS, equal_parts

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
WINDOWED = f"{REVISION}+windows"  # reads long texts in parts; plain REVISION reads only their first part
_GRAPHS = {"float32": "onnx/model.onnx", "int8": "onnx/model_quantized.onnx"}
_DIGESTS = {
    _GRAPHS["float32"]: "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    _GRAPHS["int8"]: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}
_MODEL = Checkpoint(REPOSITORY, REVISION, _DIGESTS)
_WIDTH = 384
_WINDOW = 256  # tokens


def load_minilm(name: str, precision: str, revision: str | None, threads: int | None) -> Encoder:
    """Load MiniLM in the revision that a project recorded, or else the newest."""
    if revision in (REVISION, WINDOWED):
        return _XenovaMiniLm(name, precision, revision, threads)
    return SentenceEncoder(name, precision, revision, threads)


class _XenovaMiniLm(UnbatchedEncoder):
    """MiniLM in its older revisions. It takes texts one by one, since with int8 a batch would tie them together."""

    def __init__(self, name: str, precision: str, revision: str, threads: int | None) -> None:
        super().__init__(EncoderSpec(name, precision, revision, _WIDTH), threads)
        self._session = open_session(_cached(_GRAPHS[precision]), precision)
        most_tokens = _WINDOW if revision == REVISION else MOST_TOKENS
        self._tokenizer = tokenizer_from(json.loads(_cached("tokenizer.json").read_bytes()), most_tokens)

    def _encode_one(self, text: str) -> NDArray[np.float32]:
        start, *ids, end = self._tokenizer.encode(text).ids
        parts = equal_parts(len(ids), _WINDOW - 2)
        return np.asarray(np.mean([self._encode_window([start, *ids[part], end]) for part in parts], axis=0))

    def _encode_window(self, ids: list[int]) -> NDArray[np.float32]:
        tokens = np.array([ids], dtype=np.int64)
        inputs = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
        mean: NDArray[np.float32] = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean


def vocabulary() -> frozenset[str]:
    """Return the words and parts of words that the model knows, in lower case."""
    # Both forms have the same vocabulary, and an older project may have no network to fetch the newer.
    is_at_hand = (cache_folder() / _file_name("tokenizer.json")).exists()
    file = _cached("tokenizer.json") if is_at_hand else tokenizer_file("minilm")
    return frozenset(json.loads(file.read_bytes())["model"]["vocab"])


def _cached(file: str) -> Path:
    return cached_file(_file_name(file), lambda: _MODEL.file(file).read_bytes())


def _file_name(file: str) -> str:
    return f"minilm-{REVISION[:12]}-{Path(file).name}"
