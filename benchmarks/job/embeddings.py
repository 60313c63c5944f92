"""The embeddings that a peer may choose from, which are those of our default encoders. They are kept for good."""

import functools

import cache
import numpy as np
import pandas as pd

from crewlabel.encoders import load_encoder
from crewlabel.items.photo import location, open_photo
from job.pools import Pool
from job.vector_cache import cached_vectors

_FOR_TEXTS, _FOR_PHOTOS = ("minilm", "e5-base", "mpnet"), ("dinov2", "siglip2")


@functools.cache
def embeddings(pool: Pool) -> dict[str, pd.DataFrame]:
    """The items' vectors by encoder. A pool without texts or photos has only the features that it comes with."""
    if not (pool.has_photos or "text" in pool.table):
        return {"the pool's features": pd.DataFrame(np.load(pool.folder / "features.npy"))}
    return {name: pd.DataFrame(_vectors(pool, name)) for name in (_FOR_PHOTOS if pool.has_photos else _FOR_TEXTS)}


def _vectors(pool: Pool, name: str) -> np.ndarray:
    if not (entry := cache.entry("peers", pool.folder.name, f"{name}-{cache.data_digest(pool.folder)}")).exists():
        encoder = load_encoder(name)
        if pool.has_photos:
            inputs = [open_photo(location(str(pool.folder / "images" / item)), encoder.side) for item in pool.items]
        else:
            inputs = list(pool.table["text"])
        with cached_vectors(cache.FOLDER / "vectors.sqlite"):
            cache.save(entry, vectors=encoder.encode(inputs))
    return cache.load(entry)["vectors"]
