"""The built-in text encoders: sentence models of BERT's family on ONNX Runtime."""

import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from crewlabel.encoders.batches import Window, text_vectors
from crewlabel.encoders.cache import cached_file
from crewlabel.encoders.interface import Encoder, EncoderSpec
from crewlabel.encoders.runtime import open_session
from crewlabel.encoders.text_models import CHECKPOINTS
from crewlabel.encoders.tokenizing import padding_settings, tokenizer_from
from crewlabel.encoders.windows import MOST_TOKENS, equal_parts, excerpts, excerpts_in_graph, shortened

if TYPE_CHECKING:
    from crewlabel.encoders.composing import Composition, Value

_BATCH_TOKENS = 256  # more are no faster, as they overflow the processor's cache
_FILES_VERSION = 1  # raise this when a built file changes, so that cached ones are built again


class SentenceEncoder(Encoder):
    """A text encoder whose vector is the mean of a model's last layer over the tokens.

    The revision COMMIT+excerpts reads excerpts of a long text, in batches. Plain COMMIT, which older projects have,
    reads all of it up to `MOST_TOKENS`. Its int8 has one scale for all tokens of an input, so it cannot batch.
    """

    def __init__(self, name: str, precision: str, revision: str | None, threads: int | None) -> None:
        self._model = model = CHECKPOINTS[name]
        model.check_revision(revision, model.newest_revision)
        super().__init__(EncoderSpec(name, precision, revision or model.newest_revision, model.width), threads)
        self._is_newest = revision != model.revision
        graph = f"{precision}-batched.onnx" if self._is_newest else f"{precision}.onnx"
        self._file = cached_file(_file_name(name, graph), self._build_graph)
        self._session = open_session(self._file, precision)
        self._words = np.load(cached_file(_file_name(name, "words.npy"), self._build_words), mmap_mode="r")
        self._positions = np.load(cached_file(_file_name(name, "positions.npy"), self._build_positions))
        settings = json.loads(tokenizer_file(name).read_bytes())
        self._tokenizer = tokenizer_from(settings, None if self._is_newest else MOST_TOKENS)
        *self._opening, self._closing = self._tokenizer.encode(model.prefix).ids

    def _encode_all(self, texts: Sequence[str]) -> Iterable[Any]:
        batch_tokens = _BATCH_TOKENS if self._is_newest else 1
        return text_vectors([self._windows(text) for text in texts], self._encode, batch_tokens, self._threads)

    def _encode(self, ids: NDArray[np.int64]) -> Any:
        tokens = self._words[ids] + self._positions[: ids.shape[1]]
        return self._session.run(None, {"tokens": tokens})[0].mean(axis=1)

    def _windows(self, text: str) -> list[Window]:
        """Return the model's inputs for a text, each with the start token, the prefix and the end token."""
        room = self._model.window - len(self._opening) - 1
        ids = self._tokenizer.encode(shortened(text) if self._is_newest else text).ids[1:-1]
        parts = (excerpts if self._is_newest else equal_parts)(len(ids), room)
        return [[*self._opening, *ids[part], self._closing] for part in parts]

    def in_graph(self, graph: "Composition") -> "Value | None":
        """The input has each text's padded ids. Each window is read by itself, and so without padding."""
        if not self._is_newest:
            return None
        settings = padding_settings(json.loads(tokenizer_file(self.spec.name).read_bytes()))
        rows, room = graph.tokens(settings), self._model.window - len(self._opening) - 1

        def of_text(row: "Value") -> "Value":
            is_padding = (padded := rows.take(row)).equals(settings["padding"]["pad_id"])
            ids = padded.cut(1, is_padding.choose(row.like(0), padded.length().places()).reduce("Max"))
            starts, ends = excerpts_in_graph(ids.length(), room)
            return (
                starts.length()
                .for_each(lambda at: of_window(ids.cut(starts.take(at), ends.take(at))))
                .reduce("Mean", 0)
            )

        def of_window(part: "Value") -> "Value":
            ids = graph.concatenate([graph.ints(self._opening), part, graph.ints([self._closing])], 0)
            words = graph.constant(self._words).take(ids).cast(np.float32)
            tokens = words + graph.constant(self._positions).cut(0, ids.length())
            return graph.include(self._file, tokens.reshape(1, -1, self.spec.width)).reduce("Mean", 0, 1)

        return rows.length().for_each(of_text)

    def _build_graph(self) -> bytes:
        from crewlabel.encoders.bert import build_graph  # a cached graph does not need onnx

        return build_graph(self._model, quantized=self.spec.precision == "int8", by_token=self._is_newest)

    def _build_words(self) -> bytes:
        # Half precision halves the largest file, and moves a vector's cosine by less than a millionth.
        return _as_file(self._model.weights().get_tensor("embeddings.word_embeddings.weight").astype(np.float16))

    def _build_positions(self) -> bytes:
        model, weight = self._model, self._model.weights().get_tensor
        positions = weight("embeddings.position_embeddings.weight")[model.first_position :][: model.window]
        return _as_file(positions + (0 if model.is_mpnet else weight("embeddings.token_type_embeddings.weight")[0]))


def tokenizer_file(name: str) -> Path:
    """Return the path of a text encoder's tokenizer.json."""
    return cached_file(
        _file_name(name, "tokenizer.json"), lambda: CHECKPOINTS[name].file("tokenizer.json").read_bytes()
    )


def _file_name(name: str, ending: str) -> str:
    return f"{name}-{CHECKPOINTS[name].revision[:12]}-v{_FILES_VERSION}-{ending}"


def _as_file(array: NDArray[Any]) -> bytes:
    np.save(file := io.BytesIO(), array)
    return file.getvalue()
