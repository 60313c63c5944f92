"""Compare the built-in encoders with Sentence Transformers, fastembed and transformers: speed, agreement, labels.

Needs the extra `dev`, and fastembed. Exits with an error if a target is missed.
"""

import argparse
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
import transformers
from numpy.typing import NDArray
from report import conclude, print_table, share
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from crewlabel.encoders import ENCODERS, PRECISIONS, dinov2, load_encoder, minilm, siglip
from crewlabel.encoders.text_models import CHECKPOINTS
from crewlabel.formats.items.photos import open_photo
from crewlabel.items import ITEM_KINDS

Vectors = NDArray[np.float32]
Encode = Callable[[Sequence[Any]], Vectors]

DATA = Path(__file__).resolve().parents[2] / "shared/data"
POOLS = dict.fromkeys(("minilm", "e5", "e5-base", "mpnet"), "sentiment_polarity")
POOLS |= {"multilingual": "sib200", "multilingual-large": "sib200", "dinov2": "labelme", "siglip2": "labelme"}
TORCH, FASTEMBED = "PyTorch", "fastembed"
LOWEST_FLOAT32_COSINE = 0.999
LEAST_SPEED, MOST_LOSS = 2.0, 0.005  # of int8; the loss is beyond twice its standard error
DRAWS = 30


def sentence_transformers_encoder(name: str) -> Encode:
    from sentence_transformers import SentenceTransformer

    pinned = CHECKPOINTS[name]
    model = SentenceTransformer(pinned.repository, revision=pinned.revision, device="cpu")
    return lambda texts: model.encode(list(texts), prompt=pinned.prefix, normalize_embeddings=True)


def fastembed_encoder(name: str) -> Encode | None:
    """fastembed on the hub's ONNX form of the model, or None if that cannot be had."""
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from huggingface_hub import snapshot_download

    pinned = CHECKPOINTS[name]
    repository, graph = minilm.REPOSITORY if name == "minilm" else pinned.repository, "onnx/model.onnx"
    try:
        folder = snapshot_download(repository, allow_patterns=["*.json", graph])
    except Exception:  # The client's errors share no base.
        return None
    if not Path(folder, graph).exists():
        return None
    TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=repository), pinned.width, graph)
    model = TextEmbedding(name, threads=1, specific_model_path=folder)
    # It pads a batch to its longest text and does not sort, so small batches suit it best.
    return lambda texts: np.array(list(model.embed([pinned.prefix + text for text in texts], batch_size=4)))


def transformers_encoder(name: str) -> Encode:
    pinned, reader, tower = {
        "dinov2": (dinov2, transformers.BitImageProcessorPil, transformers.Dinov2Model),
        "siglip2": (siglip, transformers.SiglipImageProcessorPil, transformers.SiglipVisionModel),
    }[name]
    processor, model = (each.from_pretrained(pinned.REPOSITORY, revision=pinned.REVISION) for each in (reader, tower))

    def encode(photos: Sequence[Any]) -> Vectors:
        with torch.inference_mode():
            return normalize(model(**processor(list(photos), return_tensors="pt")).pooler_output.numpy())

    return encode


def race(encoders: dict[str, Encode], inputs: list[Any], turn: int) -> dict[str, tuple[Vectors, float]]:
    """Each encoder's vectors and processor seconds. They take turns, so other load on the machine slows all alike."""
    rows: dict[str, list[Vectors]] = {name: [] for name in encoders}
    seconds = dict.fromkeys(encoders, 0.0)
    for encode in encoders.values():
        encode(inputs[:2])
    for first in range(0, len(inputs), turn):
        for name, encode in encoders.items():
            start = time.process_time()
            rows[name].append(encode(inputs[first : first + turn]))
            seconds[name] += time.process_time() - start
    return {name: (np.concatenate(rows[name]), seconds[name]) for name in encoders}


def centred(vectors: Vectors) -> Vectors:
    """What the model sees. Raw cosines flatter an encoder whose vectors all point much the same way."""
    return normalize(vectors - vectors.mean(axis=0))


def right(vectors: Vectors, truth: NDArray[Any]) -> NDArray[np.float64]:
    """For each item, how often a ridge classifier is right that has the true labels of a quarter of the others."""
    found, features = np.full((DRAWS, len(truth)), np.nan), centred(vectors)
    for draw in range(DRAWS):
        known, asked = np.split(np.random.default_rng(draw).permutation(len(truth)), [len(truth) // 4])
        found[draw, asked] = (
            RidgeClassifier().fit(features[known], truth[known]).predict(features[asked]) == truth[asked]
        )
    return np.nanmean(found, axis=0)


def measure(name: str, folder: Path, count: int) -> tuple[list[str], list[str]]:
    """An encoder's row of the table, and the targets that it misses."""
    truth = pd.read_csv(folder / "truth.csv", index_col="item")["label"]
    truth = truth.sample(min(count, len(truth)), random_state=0)
    if name in CHECKPOINTS:
        inputs = pd.read_csv(folder / "items.csv", index_col="item")["text"][truth.index].tolist()
        peers = {TORCH: sentence_transformers_encoder(name), FASTEMBED: fastembed_encoder(name)}
    else:
        inputs = [open_photo(folder / "images" / item) for item in truth.index]
        peers = {TORCH: transformers_encoder(name)}
    encoders = {peer: encode for peer, encode in peers.items() if encode}
    encoders |= {precision: load_encoder(name, precision, threads=1).encode for precision in PRECISIONS}
    results = race(encoders, inputs, ITEM_KINDS[ENCODERS[name]].chunk_size)
    vectors, seconds = ({way: result[part] for way, result in results.items()} for part in (0, 1))
    cosines = {way: (centred(vectors[way]) * centred(vectors[TORCH])).sum(axis=1) for way in PRECISIONS}
    exact, rounded = (right(vectors[way], truth.to_numpy()) for way in PRECISIONS)
    gain, error = np.mean(rounded - exact), np.std(rounded - exact) / len(truth) ** 0.5
    row = [
        f"`{name}`",
        str(len(inputs)),
        *(
            f"{1000 * seconds[way] / len(inputs):.1f}" if way in seconds else ""
            for way in (TORCH, FASTEMBED, *PRECISIONS)
        ),
        *(f"{seconds[peer] / seconds['int8']:.1f}" if peer in seconds else "" for peer in (TORCH, FASTEMBED)),
        share(cosines["int8"].mean()),
        share(exact.mean()),
        f"{share(gain, '+')} ± {share(error)}",
    ]
    missed = {
        # The median, since the peers cut a long text short and we do not.
        "float32 disagrees": np.median(cosines["float32"]) < LOWEST_FLOAT32_COSINE,
        "int8 is too slow": min(seconds[peer] for peer in peers if peer in seconds) < LEAST_SPEED * seconds["int8"],
        "int8 costs accuracy": gain + 2 * error < -MOST_LOSS,
    }
    return row, [f"{name}: {what}" for what, is_so in missed.items() if is_so]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoders", nargs="*", default=list(POOLS), help=f"some of {', '.join(POOLS)}")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--items", type=int, default=1000, help="of each pool")
    arguments = parser.parse_args()
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with threadpool_limits(1):
        found = [measure(name, arguments.data / POOLS[name], arguments.items) for name in arguments.encoders]
    header = ["Encoder", "Items", TORCH, FASTEMBED, *PRECISIONS, f"{TORCH} / int8", f"{FASTEMBED} / int8"]
    header += ["Cosine, int8", "Right, float32", "With int8"]
    print_table("Milliseconds of processor time for an item", header, [row for row, _ in found])
    conclude([miss for _, misses in found for miss in misses])


if __name__ == "__main__":
    main()
