"""Encoding items a few at a time, here or on a cluster, with the same vectors either way."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from crewlabel.encoders import EncoderSpec
from crewlabel.formats.locations import UnreadableFile, location, read_file
from crewlabel.items import ItemKind
from crewlabel.items.encoding import Content, Encoded, encode_contents, kept_encoder, kind_for, open_encoder
from crewlabel.models.arrays import blocks
from crewlabel.progress import Progress
from crewlabel.project.encoding.cluster import Cluster
from crewlabel.project.items.sources import Source

Tag = TypeVar("Tag")


def encode_chunks(
    spec: EncoderSpec, chunks: Iterable[tuple[Tag, Sequence[str]]], threads: int | None, cluster: Cluster | None
) -> Iterator[tuple[Tag, Encoded]]:
    """Encode chunks, each a tag and its items' contents. A cluster finishes them in any order."""
    if cluster is None:
        encoder = open_encoder(spec, threads)
        return ((tag, encode_contents(spec, encoder, contents)) for tag, contents in chunks)
    # Files travel with their task, so the cluster needs neither the folder nor the store's credentials.
    shared = cluster.share(spec)
    tasks = ((tag, (shared, [_fetched(kind_for(spec), each) for each in contents])) for tag, contents in chunks)
    return cluster.run(_encode_on_cluster, tasks)


def _encode_on_cluster(spec: EncoderSpec, contents: Sequence[Content]) -> Encoded:
    return encode_contents(spec, kept_encoder(spec, 1), contents)


def _fetched(kind: ItemKind, content: str) -> Content:
    """Return the bytes of an item's files, or the error from reading one, which is then reported with its chunk."""
    try:
        return [read_file(location(place)) for place in kind.files(content)] or content
    except UnreadableFile as error:
        return error


def task_name(spec: EncoderSpec) -> str:
    """Return what a progress bar calls the encoder's work."""
    return f"Encoding {kind_for(spec).name}s"


def encode_source(
    source: Source, spec: EncoderSpec, progress: Progress, cluster: Cluster | None = None, threads: int | None = None
) -> Source:
    """Return the source with vectors for its items. They are not kept anywhere."""
    rows = np.arange(len(source.items))
    vectors = np.zeros((len(rows), spec.width), dtype=np.float32)
    failed: dict[int, str] = {}
    done = 0
    parts = blocks(len(rows), 1, kind_for(spec).chunk_size)
    chunks = ((rows[part], [item.as_seen(()).content for item in source.items[part]]) for part in parts)
    for chunk, (found, failures) in encode_chunks(spec, chunks, threads, cluster):
        vectors[np.delete(chunk, list(failures))] = found
        failed |= {int(chunk[position]): reason for position, reason in failures.items()}
        done += len(chunk)
        progress(task_name(spec), done, len(rows))
    left_out = source.left_out | {source.items[row].name: failed[row] for row in sorted(failed)}
    kept = [item for row, item in enumerate(source.items) if row not in failed]
    return replace(source, items=kept, left_out=left_out, vectors=np.delete(vectors, list(failed), axis=0))
