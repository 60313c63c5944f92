"""The embeddings that the peers may choose from, as they come or after SetFit's training. They are kept on disk."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cache
import numpy as np

SCRIPT = Path(__file__).with_name("with_torch.py")
REQUIREMENTS = SCRIPT.parents[1] / "requirements-torch.txt"
PYTHON = Path(os.environ.get("TORCH_PYTHON", SCRIPT.parents[2] / ".venv-torch/bin/python"))
TEXT_MODELS = {  # with the prefix that each demands
    "sentence-transformers/all-MiniLM-L6-v2": "",
    "sentence-transformers/all-mpnet-base-v2": "",
    "intfloat/e5-base-v2": "query: ",
}
PHOTO_MODEL = "google/siglip2-base-patch16-224"


def of_texts(model: str, texts: list[str], **training: object) -> np.ndarray:
    """With `rows`, their `labels`, a number of `steps` and a learning `rate`, SetFit trains the model first."""
    task = {"model": model, "texts": [TEXT_MODELS[model] + text for text in texts], **training}
    return _vectors(task, cache.digest(task))


def of_photos(paths: list[Path]) -> np.ndarray:
    task = {"model": PHOTO_MODEL, "photos": list(map(str, paths))}
    return _vectors(task, cache.digest(PHOTO_MODEL, [path.read_bytes() for path in paths]))


def digest() -> str:
    """Covers the code and the versions that make the vectors."""
    return cache.digest(cache.code_digest([SCRIPT]), REQUIREMENTS.read_text(), TEXT_MODELS, PHOTO_MODEL)


def _vectors(task: dict[str, object], key: str) -> np.ndarray:
    entry = cache.entry("peers", "embeddings", cache.digest(digest(), key))
    if not entry.exists():
        cache.save(entry, vectors=_computed(task).astype(np.float16))
    return cache.load(entry)["vectors"].astype(np.float32)


def _computed(task: dict[str, object]) -> np.ndarray:
    if not PYTHON.exists():
        raise FileNotFoundError(f"The peers need {PYTHON}. Run `make whole-job`, or name a Python as TORCH_PYTHON.")
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "vectors.npy")
        # With -I, the script's neighbours cannot stand in for installed modules.
        command = [PYTHON, "-I", SCRIPT, output]
        subprocess.run(command, input=json.dumps(task), text=True, stdout=sys.stderr, check=True, cwd=scratch)
        return np.load(output)
