import json
import os
import subprocess
import sys
import time
from dataclasses import asdict

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_images

from crewlabel.encoders import PRECISIONS, EncoderSpec, load_encoder
from crewlabel.encoders.runtime import providers
from crewlabel.errors import InputError

# The first components of the unit vector that transformers 5.27 gives for `pattern` of each size.
FROM_TRANSFORMERS = {
    (427, 301): [-0.0419, 0.0413, -0.0486, -0.0801, -0.0349, 0.0191, -0.002, 0.0443],
    (90, 131): [-0.05, 0.0364, -0.0477, -0.0538, -0.0225, 0.0089, 0.0049, 0.0253],
}


def pattern(width, height):
    y, x = np.mgrid[:height, :width]
    return Image.fromarray((np.dstack([x, 2 * y, (x // 24 + y // 24) % 2 * 200]) % 256).astype(np.uint8))


def run_python(code, **environment):
    command = [sys.executable, "-c", f"import sys; from crewlabel.encoders import load_encoder; {code}"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def encoders():
    return {precision: load_encoder(precision=precision, threads=2) for precision in PRECISIONS}


@pytest.fixture(scope="module")
def photos():
    return [Image.fromarray(pixels) for pixels in load_sample_images().images]


@pytest.mark.slow
def test_a_newly_built_graph_matches_transformers(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("CREWLABEL_CACHE", str(tmp_path))
    vectors = load_encoder(precision="float32").encode([pattern(*size) for size in FROM_TRANSFORMERS])
    np.testing.assert_allclose(vectors[:, :8], list(FROM_TRANSFORMERS.values()), atol=2e-4)
    assert capfd.readouterr() == ("", "")


def test_a_newly_built_int8_graph_is_close_to_float32(encoders, photos, tmp_path, monkeypatch):
    monkeypatch.setenv("CREWLABEL_CACHE", str(tmp_path))
    fast = load_encoder(precision="int8").encode(photos)
    cosines = np.sum(fast * encoders["float32"].encode(photos), axis=1)
    assert 0.96 < cosines.min() <= cosines.max() < 0.99999


@pytest.mark.parametrize("precision", PRECISIONS)
def test_a_vector_depends_on_neither_batch_nor_threads(encoders, photos, precision):
    together = encoders[precision].encode([photos[1], photos[0], Image.new("RGB", (50, 50))])
    alone = load_encoder(precision=precision, threads=1).encode(photos[:1])
    np.testing.assert_array_equal(together[1], alone[0])


@pytest.mark.parametrize("precision", PRECISIONS)
def test_rows_have_unit_length_even_for_odd_photos(encoders, precision):
    odd = [Image.new("RGB", (1, 1)), Image.new("RGB", (1, 60_000), "red"), Image.new("L", (60_000, 2), 255)]
    vectors = encoders[precision].encode(odd)
    assert (vectors.shape, vectors.dtype) == ((3, encoders[precision].spec.width), np.float32)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)


def test_no_photos_give_no_rows(encoders):
    assert encoders["float32"].encode([]).shape == (0, 384)


def test_an_idle_encoder_uses_no_processor(encoders, photos):
    encoders["int8"].encode(photos)
    start = time.process_time()
    time.sleep(0.2)
    assert time.process_time() - start < 0.05


def test_a_recorded_spec_loads_the_same_encoder(encoders):
    spec = EncoderSpec(**json.loads(json.dumps(asdict(encoders["int8"].spec))))
    assert load_encoder(spec.name, spec.precision, spec.revision).spec == spec != encoders["float32"].spec


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "clip"}, "'clip'.*'dinov2'"),
        ({"precision": "half"}, "'half'.*'int8'"),
        ({"revision": "abc"}, "'abc'.*do not mix"),
        ({"threads": 0}, "at least 1"),
    ],
)
def test_wrong_arguments_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        load_encoder(**arguments)


def test_importing_loads_no_heavy_library():
    result = run_python("print({'onnx', 'onnxruntime', 'huggingface_hub'} & set(sys.modules))")
    assert result.stdout == "set()\n"


@pytest.mark.usefixtures("encoders")
def test_a_cached_encoder_does_not_need_the_hub():
    result = run_python("sys.modules['huggingface_hub'] = None; print(load_encoder().spec.width)")
    assert (result.stdout, result.stderr) == ("384\n", "")


def test_first_use_without_a_network_names_the_remedy(tmp_path):
    empty = str(tmp_path)
    result = run_python("load_encoder()", CREWLABEL_CACHE=empty, HF_HUB_CACHE=empty, HF_HUB_OFFLINE="1")
    message = result.stderr.splitlines()[-1]
    assert "CrewlabelError: Cannot download" in message
    assert "features of your own" in message


def test_a_gpu_comes_first_where_the_runtime_offers_one():
    offered = ["AzureExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider"]
    assert providers(offered, "float32") == [("CUDAExecutionProvider", {"use_tf32": "0"}), "CPUExecutionProvider"]
    assert providers(offered, "int8") == providers(offered[::2], "float32") == ["CPUExecutionProvider"]
