"""Compare the photo encoder with transformers on PyTorch: agreement and speed.

Needs torch and transformers beside crewlabel. Exits with an error if float32 disagrees.
"""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL.Image import Image

from crewlabel.encoders import PRECISIONS, load_encoder
from crewlabel.encoders.dinov2 import REPOSITORY, REVISION
from crewlabel.formats.photos import PHOTO_SUFFIXES, open_photo

Vectors = NDArray[np.float32]
Encode = Callable[[Sequence[Image]], Vectors]

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data/labelme/images"
REFERENCE = "transformers on PyTorch"
LOWEST_FLOAT32_COSINE = 0.9999
BATCH = 20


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


def report(results: dict[str, tuple[Vectors, float]]) -> dict[str, float]:
    """Print the table, and return each encoder's lowest cosine to the reference."""
    reference, reference_seconds = results[REFERENCE]
    lowest = {}
    print("| Encoder | Mean cosine | Lowest cosine | Photos a second | Speed |\n|---|---|---|---|---|")
    for name, (vectors, seconds) in results.items():
        cosines = np.sum(vectors * reference, axis=1)
        lowest[name] = float(cosines.min())
        print(
            f"| {name} | {cosines.mean():.5f} | {lowest[name]:.5f} "
            f"| {len(vectors) / seconds:.1f} | {reference_seconds / seconds:.2f}× |"
        )
    return lowest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--photos", type=int, default=200, help="how many, spread over the folder")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    paths = sorted(path for path in arguments.folder.rglob("*") if path.suffix.lower() in PHOTO_SUFFIXES)
    if not paths or arguments.photos < 1:
        parser.error(f"no photos to take from {arguments.folder}; give a folder of photos")
    spread = paths[:: max(1, len(paths) // arguments.photos)][: arguments.photos]

    encoders = {REFERENCE: load_reference(arguments.threads)}
    for precision in PRECISIONS:
        encoders[precision] = load_encoder(precision=precision, threads=arguments.threads).encode
    print(f"{len(spread)} photos, {arguments.threads} threads, transformers {transformers.__version__}\n")
    lowest = report(race(encoders, [open_photo(path) for path in spread]))
    if not lowest["float32"] >= LOWEST_FLOAT32_COSINE:
        sys.exit(f"float32 disagrees with transformers: a cosine is below {LOWEST_FLOAT32_COSINE}")


if __name__ == "__main__":
    main()
