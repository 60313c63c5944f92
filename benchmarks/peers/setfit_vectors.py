"""The vectors of a model that SetFit has trained. They are kept on disk."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cache
import numpy as np

SCRIPT = Path(__file__).with_name("setfit_training.py")
REQUIREMENTS = SCRIPT.parents[1] / "requirements-torch.txt"
PYTHON = Path(os.environ.get("TORCH_PYTHON", SCRIPT.parents[2] / ".venv-torch/bin/python"))


def tuned_vectors(model: str, texts: list[str], rows: list[int], labels: list[int], steps: int) -> np.ndarray:
    """All texts' vectors, after so many steps of training on the labelled `rows`."""
    prefix = "query: " if model.startswith("intfloat/e5") else ""  # as the model's card demands
    task = {"model": model, "texts": [prefix + text for text in texts], "rows": rows, "labels": labels, "steps": steps}
    key = cache.digest(cache.code_digest([SCRIPT]), REQUIREMENTS.read_text(), task)
    if not (entry := cache.entry("peers", "setfit", key)).exists():
        cache.save(entry, vectors=_computed(task).astype(np.float16))
    return cache.load(entry)["vectors"].astype(np.float32)


def _computed(task: dict[str, object]) -> np.ndarray:
    if not PYTHON.exists():
        raise FileNotFoundError(f"SetFit needs {PYTHON}. Run `make whole-job`, or name a Python as TORCH_PYTHON.")
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "vectors.npy")
        # With -I, the script's neighbours cannot stand in for installed modules.
        command = [PYTHON, "-I", SCRIPT, output]
        subprocess.run(command, input=json.dumps(task), text=True, stdout=sys.stderr, check=True, cwd=scratch)
        return np.load(output)
