"""Models of the hub through transformers, and the built-in encoders against the same models there."""

import json
import shutil
import sys

import numpy as np
import pytest
from PIL import Image

from crewlabel.encoders import kind_taken, load_encoder, whisper
from crewlabel.encoders.hub import fetch_model
from crewlabel.errors import CrewlabelError, InputError

pytestmark = pytest.mark.slow
TEXTS = ["The train is late again.", "Der Zug hat wieder Verspätung.", "電車がまた遅れています。", "Bake the bread."]
SMALL = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(fetch_model(SMALL, None, ["*.json", "*.safetensors", "*.txt"]), tmp_path / "model")


def test_a_text_and_its_translations_are_close_with_the_multilingual_encoder():
    vectors = load_encoder("multilingual").encode(TEXTS)
    assert min(vectors[1:3] @ vectors[0]) > 0.8 > 0.4 > vectors[3] @ vectors[0]


def test_a_masked_autoencoder_sees_the_whole_photo_and_gives_the_same_vector_each_time(tmp_path):
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    transformers.ViTMAEModel(transformers.ViTMAEConfig(image_size=32, patch_size=16, **sizes)).save_pretrained(tmp_path)
    transformers.ViTImageProcessorPil(size={"height": 32, "width": 32}).save_pretrained(tmp_path)
    photos = [Image.new("RGB", (32, 32), "grey") for _ in range(5)]
    for photo, corner in zip(photos[1:], [(0, 0), (0, 31), (31, 0), (31, 31)], strict=True):
        photo.putpixel(corner, (255, 0, 0))
    encoder = load_encoder(f"hf:{tmp_path}", kind="photo")
    vectors = encoder.encode(photos)
    np.testing.assert_array_equal(vectors, encoder.encode(photos))
    assert np.abs(vectors[1:] - vectors[0]).max(axis=1).min() > 1e-4


def test_whisper_agrees_with_transformers_on_a_whole_window():
    noise = np.random.default_rng(0).normal(size=480_000) * np.sin(np.arange(480_000) / 3000)
    sound = (0.5 * noise / np.abs(noise).max()).astype(np.float32)
    ours = load_encoder("whisper").encode([sound, sound / 10, sound[:5], 0 * sound[:999], np.tile(sound, 2)])
    (theirs,) = load_encoder(f"hf:{whisper.REPOSITORY}", kind="sound").encode([sound])
    assert (ours[[0, 1, 4]] @ theirs).min() > 0.9999
    assert np.linalg.norm(ours, axis=1) == pytest.approx(1, abs=1e-5)


def test_a_photo_model_encodes_photos_and_refuses_texts():
    encoder = load_encoder("hf:facebook/dinov2-small", kind="photo")
    vectors = encoder.encode([Image.new("RGB", (300, 200), "red"), Image.new("RGB", (900, 200), "blue")])
    assert (kind_taken(encoder.spec), vectors.shape) == ("photo", (2, 384))
    with pytest.raises(InputError, match="cannot encode texts"):
        load_encoder("hf:facebook/dinov2-small")


def test_a_folder_is_read_to_the_end_of_a_text_and_refused_once_it_has_changed(folder):
    encoder = load_encoder(f"hf:{folder}")
    np.testing.assert_allclose(encoder.encode(TEXTS), load_encoder("minilm", "float32").encode(TEXTS), atol=1e-4)
    first, second = encoder.encode(["so " * 600 + "football " * 600, "so " * 600 + "bread " * 600])
    assert first @ second < 0.95
    (folder / "config.json").write_text((folder / "config.json").read_text() + " ")
    with pytest.raises(InputError, match="has changed"):
        load_encoder(encoder.spec.name, revision=encoder.spec.revision)


def test_a_models_own_code_is_not_run(folder, tmp_path):
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(own))
    with pytest.raises(InputError, match="no code of its own"):
        load_encoder(f"hf:{folder}")
    assert not (tmp_path / "ran").exists()


def test_without_transformers_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(CrewlabelError, match=r"crewlabel\[hf\]"):
        load_encoder(f"hf:{SMALL}")
