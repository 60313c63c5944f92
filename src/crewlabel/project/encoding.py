"""Turning photos into vectors. It can be stopped at any moment, and goes on where it left off."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from crewlabel.encoders import EncoderSpec, PhotoEncoder, load_encoder
from crewlabel.formats.photos import UnreadablePhoto, open_photo
from crewlabel.models.arrays import Floats, Ints
from crewlabel.project.folder import Project
from crewlabel.project.progress import Progress, silent
from crewlabel.project.sources import Source
from crewlabel.store import items, settings

_CHUNK = 16  # photos between two writes
_TASK = "Encoding photos"


def encode_waiting(project: Project, progress: Progress = silent, threads: int | None = None) -> dict[str, str]:
    """Encode the photos that lack a vector, and return why any could not be read, by name.

    One process encodes at a time. Another that comes here reports that one's progress until it is its turn.
    """
    spec = project.settings.encoder
    lock = FileLock(project.folder / "encoder.lock")
    while spec and len(waiting := _waiting(project)):
        with suppress(Timeout), lock.acquire(timeout=0.5):
            return _encode_all(project, open_encoder(spec, threads), progress)
        total = _count(project)
        progress(_TASK, total - len(waiting), total)
    return {}


def open_encoder(spec: EncoderSpec, threads: int | None = None) -> PhotoEncoder:
    return load_encoder(spec.name, spec.precision, spec.revision, threads)


def encode_files(encoder: PhotoEncoder, paths: Sequence[str]) -> tuple[Floats, dict[int, str]]:
    """The vectors of the photos that can be read, and the reasons for the others by position."""
    photos, failures = [], {}
    for position, path in enumerate(paths):
        try:
            photos.append(open_photo(Path(path), encoder.side))
        except UnreadablePhoto as error:
            failures[position] = error.reason
    return encoder.encode(photos), failures


def encode_source(source: Source, encoder: PhotoEncoder, progress: Progress) -> Source:
    """The source with vectors for its photos, which are not kept anywhere."""
    blocks = []
    failed: dict[str, str] = {}
    for start in range(0, len(source.items), _CHUNK):
        chunk = source.items[start : start + _CHUNK]
        vectors, failures = encode_files(encoder, [item.content for item in chunk])
        blocks.append(vectors)
        failed |= {chunk[position].name: reason for position, reason in failures.items()}
        progress(_TASK, start + len(chunk), len(source.items))
    kept = [item for item in source.items if item.name not in failed]
    return replace(source, items=kept, left_out=source.left_out | failed, vectors=np.concatenate(blocks))


def _encode_all(project: Project, encoder: PhotoEncoder, progress: Progress) -> dict[str, str]:
    with project.database.reading() as tx:
        photos = items.read_all(tx)
    # In random order, since sorted paths often mean one class after another, and the model starts early.
    queue = np.random.default_rng(0).permutation(np.flatnonzero(~project.vectors.ready(len(photos))))
    left_out: dict[str, str] = {}
    while len(queue):
        progress(_TASK, len(photos) - len(queue), len(photos))
        with project.database.reading() as tx:
            queue = queue[np.argsort(~np.isin(queue, items.taken(tx)), kind="stable")]  # voted items first
        chunk, queue = queue[:_CHUNK], queue[_CHUNK:]
        vectors, failures = encode_files(encoder, [photos[row].content for row in chunk])
        left_out |= {photos[chunk[position]].name: reason for position, reason in failures.items()}
        if len(vectors):
            project.vectors.write(np.delete(chunk, list(failures)), vectors)
            with project.database.writing() as tx:
                settings.advance(tx)
    progress(_TASK, len(photos), len(photos))
    return left_out


def _count(project: Project) -> int:
    with project.database.reading() as tx:
        return items.count(tx)


def _waiting(project: Project) -> Ints:
    return np.flatnonzero(~project.vectors.ready(_count(project)))
