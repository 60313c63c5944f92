"""Batches and int8 change how fast texts are encoded, and not what comes out."""

import numpy as np
import pytest

from crewlabel.encoders import PRECISIONS, load_encoder, runtime
from crewlabel.encoders.batches import text_vectors
from crewlabel.encoders.precisions import default_precision

TEXTS = ["A late goal", "The train is late again", "Bake the bread", "", "so much football " * 100, "A red card"]


def test_windows_of_one_length_go_together_and_come_back_to_their_texts():
    shapes = []

    def encode(ids):
        shapes.append(ids.shape)
        return ids[:, :1].astype(np.float32)

    texts = [[[1, 0]], [[2, 0, 0], [4, 0]], [[5, 0]], [[6] * 9]]
    assert np.ravel(text_vectors(texts, encode, batch_tokens=4, threads=1)).tolist() == [1, 3, 5, 6]
    assert sorted(shapes) == [(1, 2), (1, 3), (1, 9), (2, 2)]


@pytest.mark.parametrize("precision", PRECISIONS)
def test_a_vector_depends_on_neither_batch_nor_threads(precision):
    together, single = load_encoder("minilm", precision, threads=2), load_encoder("minilm", precision, threads=1)
    np.testing.assert_allclose(together.encode(TEXTS), [single.encode([text])[0] for text in TEXTS], atol=1e-6)


def test_int8_is_the_default_only_where_it_was_measured_and_is_faster(monkeypatch):
    monkeypatch.setattr(runtime._runtime(), "get_available_providers", lambda: ["CPUExecutionProvider"])
    assert list(map(default_precision, ["minilm", "dinov2", "whisper", "hf:a/b"])) == ["int8"] * 2 + ["float32"] * 2
    monkeypatch.setattr(runtime._runtime(), "get_available_providers", lambda: ["CUDAExecutionProvider"])
    assert default_precision("minilm") == "float32"
