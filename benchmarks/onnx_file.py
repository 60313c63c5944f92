"""The ONNX file against `Model`, in a fresh environment without crewlabel. Exits with an error if a class differs.

The file is run by the lines of docs/classifier.md. The models learn from true labels, given as one labeler's votes.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
import venv
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from report import conclude, print_table

import crewlabel

ROOT = Path(__file__).resolve().parents[1]
DEFAULT_FOLDER = ROOT.parent / "shared/data"
PACKAGES = ("onnxruntime", "tokenizers", "numpy", "pillow")
RUN = """
import importlib.util, json, time
assert not importlib.util.find_spec("crewlabel")
items, start = json.load(open("items.json")), time.process_time()
found = [predict(items[first : first + 32]) for first in range(0, len(items), 32)]
labels, probabilities = ([row for each in found for row in each[at].tolist()] for at in (0, 2))
json.dump([labels, probabilities, time.process_time() - start], open("found.json", "w"))
"""


def documented(heading: str) -> str:
    """The Python block under this heading of docs/classifier.md."""
    page = (ROOT / "docs/classifier.md").read_text(encoding="utf-8")
    return re.search(rf"### {heading}\n.*?```python\n(.*?)```", page, re.DOTALL)[1]


def fresh_python(folder: Path) -> Path:
    venv.create(folder, with_pip=True)
    install = ["-I", "-m", "pip", "install", "-q", "-c", ROOT / "constraints.txt", *PACKAGES]
    subprocess.run([folder / "bin/python", *install], check=True)
    return folder / "bin/python"


def new_texts(texts: pd.Series) -> list[str]:
    """300 texts as they are, and 20 that are joined from 20 to 1,000 of them, in a random order."""
    rng = np.random.default_rng(0)
    long = [" ".join(rng.choice(texts, count)) for count in np.geomspace(20, 1000, 20).astype(int)]
    return [str(text) for text in rng.permutation([*texts[:300], *long])]


def new_photos(paths: list[Path], folder: Path) -> list[str]:
    """The photos as they are, and 24 of them again in other sizes and shapes."""
    sizes = [(1600, 1200), (600, 900), (1500, 400), (120, 90)] * 6
    for number, (path, size) in enumerate(zip(paths, sizes, strict=False)):
        Image.open(path).resize(size).save(folder / f"{number}.jpg")
    return [*map(str, paths), *(str(folder / f"{number}.jpg") for number in range(len(sizes)))]


def cases(data: Path, scratch: Path) -> Iterator[tuple[str, str, pd.DataFrame, str, list[str]]]:
    """Each case's data set, heading in the docs, pool with its labels, encoders and new items."""
    texts = pd.read_csv(data / "banking77/items.csv").merge(pd.read_csv(data / "banking77/truth.csv"))
    texts = texts.sample(frac=1, random_state=0, ignore_index=True)
    for size, encoder in ((2000, "minilm"), (800, "minilm+e5-base+mpnet"), (800, "minilm+multilingual")):
        yield "banking77", "Texts", texts[:size], encoder, new_texts(texts["text"][2000:])
    photos = pd.read_csv(data / "labelme/truth.csv").sample(frac=1, random_state=0, ignore_index=True)
    photos["file"] = [data.resolve() / "labelme/images" / name for name in photos["item"]]
    for size, count, encoder in ((300, 200, "dinov2"), (120, 60, "dinov2+siglip2")):
        yield "labelme", "Photos", photos[:size], encoder, new_photos(photos["file"][-count:].tolist(), scratch)


def compare(python: Path, folder: Path, heading: str, pool: pd.DataFrame, encoder: str, new: list[str]) -> list:
    classes = sorted(pool["label"].unique())
    with crewlabel.Project.create(folder / "job", pool.drop(columns="label"), classes, encoder=encoder) as project:
        project.import_votes(pool[["item", "label"]].assign(labeler="truth"))
        project.export(folder / "model.onnx", what="model")
        model = project.model()
    (folder / "items.json").write_text(json.dumps(new))
    Image.new("RGB", (64, 64)).save(folder / "new.jpg")  # which the docs name
    subprocess.run([python, "-I", "-c", documented(heading) + RUN], cwd=folder, check=True)
    labels, probabilities, seconds = json.loads((folder / "found.json").read_text())
    model.predict(new[:1])
    start, features = time.process_time(), model.features_of(new)
    same, ratio = (model.predict(features) == labels).sum(), seconds / (time.process_time() - start)
    largest = np.abs(model.predict_proba(features) - probabilities).max()
    return [same, f"{largest:.0e}", f"{(folder / 'model.onnx').stat().st_size / 1e6:.0f} MB", f"{ratio:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="holds the data sets' folders")
    rows, misses = [], []
    with tempfile.TemporaryDirectory() as scratch:
        data, python = parser.parse_args().folder, fresh_python(Path(scratch, "environment"))
        for name, heading, pool, encoder, new in cases(data, Path(scratch)):
            with tempfile.TemporaryDirectory() as folder:
                same, *others = compare(python, Path(folder), heading, pool, encoder, new)
            rows.append([name, f"`{encoder}`", f"{same} of {len(new)}", *others])
            misses += [f"{len(new) - same} classes differ on {name} with {encoder}"] * int(same < len(new))
    header = [
        "Items",
        "Encoders",
        "Same class",
        "Largest difference in a probability",
        "File",
        "CPU time over `Model`'s",
    ]
    print_table("The ONNX file against `Model`", header, rows)
    conclude(misses)


if __name__ == "__main__":
    main()
