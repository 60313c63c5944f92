"""Compare the photo encoder with transformers on PyTorch: agreement, speed, and the labels that result.

Needs torch and transformers beside crewlabel. Exits with an error if a target is missed.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import transformers
from numpy.typing import NDArray
from PIL.Image import Image
from report import conclude, print_table

from crewlabel import aggregate
from crewlabel.encoders import PRECISIONS, load_encoder
from crewlabel.encoders.dinov2 import REPOSITORY, REVISION
from crewlabel.formats.items.photos import open_photo
from crewlabel.study.datasets import load_dataset
from crewlabel.study.scoring import accuracy

Vectors = NDArray[np.float32]
Encode = Callable[[Sequence[Image]], Vectors]

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data/labelme"
REFERENCE = "transformers on PyTorch"
LOWEST_FLOAT32_COSINE = 0.9999
LEAST_SPEED, MOST_LOSS = 2.3, 0.005  # of int8
BATCH, DRAWS = 20, 15


def load_reference(threads: int) -> Encode:
    torch.set_num_threads(threads)
    transformers.logging.disable_progress_bar()
    processor = transformers.BitImageProcessorPil.from_pretrained(REPOSITORY, revision=REVISION)
    model = transformers.AutoModel.from_pretrained(REPOSITORY, revision=REVISION).eval()

    def encode(photos: Sequence[Image]) -> Vectors:
        with torch.inference_mode():
            tokens = model(**processor(list(photos), return_tensors="pt")).pooler_output
            return torch.nn.functional.normalize(tokens).numpy()

    return encode


def race(encoders: dict[str, Encode], photos: list[Image]) -> dict[str, tuple[Vectors, float]]:
    """Each encoder's vectors and seconds. They take turns, so other load on the machine slows all alike."""
    rows: dict[str, list[Vectors]] = {name: [] for name in encoders}
    seconds = dict.fromkeys(encoders, 0.0)
    for encode in encoders.values():
        encode(photos[:4])
    for first in range(0, len(photos), BATCH):
        for name, encode in encoders.items():
            start = time.perf_counter()
            rows[name].append(encode(photos[first : first + BATCH]))
            seconds[name] += time.perf_counter() - start
    return {name: (np.concatenate(rows[name]), seconds[name]) for name in encoders}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="with images/, votes and truth")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    data = load_dataset(arguments.folder)
    names = list(data.truth)
    encoders = {REFERENCE: load_reference(arguments.threads)}
    for precision in PRECISIONS:
        encoders[precision] = load_encoder(precision=precision, threads=arguments.threads).encode
    results = race(encoders, [open_photo(arguments.folder / "images" / name) for name in names])
    # With few votes, the labels lean most on the features.
    few = [data.votes.sample(len(names) // 4, random_state=seed) for seed in range(DRAWS)]
    found = {}
    for name, (vectors, seconds) in results.items():
        cosines, features = np.sum(vectors * results[REFERENCE][0], axis=1), pd.DataFrame(vectors, names)
        right = [accuracy(aggregate(votes, features).labels, data.truth) for votes in (data.votes, *few)]
        speed = results[REFERENCE][1] / seconds
        found[name] = [cosines.mean(), cosines.min(), len(names) / seconds, speed, np.mean(right[1:]), right[0]]
    header = ["Encoder", "Mean cosine", "Lowest cosine", "Photos a second", "Times as fast", "Right, few", "Right, all"]
    rows = [[name, *map(format, own, (".5f", ".5f", ".1f", ".2f", ".3f", ".3f"))] for name, own in found.items()]
    print_table(f"{len(names)} photos, transformers {transformers.__version__}", header, rows)
    missed = {
        "float32 disagrees": found["float32"][1] < LOWEST_FLOAT32_COSINE,
        "int8 is too slow": found["int8"][3] < LEAST_SPEED,
        "int8 costs accuracy": np.subtract(found[REFERENCE][4:], found["int8"][4:]).max() > MOST_LOSS,
    }
    conclude([what for what, is_so in missed.items() if is_so])


if __name__ == "__main__":
    main()
