"""Encoding items a few at a time, here or on a cluster, with the same vectors either way."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

from crewlabel.encoders import ENCODERS, Encoder, EncoderSpec, PhotoEncoder, load_encoder
from crewlabel.formats.items.photos import UnreadablePhoto, open_photo, read_photo
from crewlabel.formats.locations import location
from crewlabel.models.arrays import Floats
from crewlabel.project.encoding.cluster import Cluster

Tag = TypeVar("Tag")
SIZES = {"photo": 16, "text": 128}
Content = str | bytes | UnreadablePhoto  # a text or a photo's place; for a worker, the photo or why there is none


class Encoded(NamedTuple):
    vectors: Floats  # of the items that could be read
    failures: dict[int, str]  # the reasons for the others, by position


def chunk_size(spec: EncoderSpec) -> int:
    return SIZES[ENCODERS[spec.name]]


def encode_chunks(
    spec: EncoderSpec, chunks: Iterable[tuple[Tag, Sequence[str]]], threads: int | None, cluster: Cluster | None
) -> Iterator[tuple[Tag, Encoded]]:
    """Each chunk is a tag and its items' contents. A cluster ends them in any order."""
    if cluster is None:
        encoder = _open_encoder(spec, threads)
        return ((tag, _encode(encoder, contents)) for tag, contents in chunks)
    # Photos travel with their task, so workers need neither the files nor the store's credentials.
    shared, are_photos = cluster.share(spec), ENCODERS[spec.name] == "photo"
    tasks = ((tag, (shared, [_fetched(c) if are_photos else c for c in contents])) for tag, contents in chunks)
    return cluster.run(_encode_on_worker, tasks)


def _open_encoder(spec: EncoderSpec, threads: int | None) -> Encoder:
    return load_encoder(spec.name, spec.precision, spec.revision, threads, spec.codebook)


_kept_encoder = lru_cache(1)(_open_encoder)


def _encode_on_worker(spec: EncoderSpec, contents: Sequence[Content]) -> Encoded:
    return _encode(_kept_encoder(spec, 1), contents)


def _fetched(place: str) -> bytes | UnreadablePhoto:
    try:
        return read_photo(location(place))
    except UnreadablePhoto as error:
        return error


def _encode(encoder: Encoder, contents: Sequence[Content]) -> Encoded:
    if not isinstance(encoder, PhotoEncoder):
        return Encoded(encoder.encode([str(text) for text in contents]), {})
    photos, failures = [], {}
    for position, content in enumerate(contents):
        try:
            if isinstance(content, UnreadablePhoto):
                raise content
            photos.append(open_photo(location(content) if isinstance(content, str) else content, encoder.side))
        except UnreadablePhoto as error:
            failures[position] = error.reason
    return Encoded(encoder.encode(photos), failures)
