"""Turning photos and texts into vectors. It can be stopped at any moment, and goes on where it left off."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from crewlabel.encoders import ENCODERS, Encoder, EncoderSpec, PhotoEncoder, load_encoder
from crewlabel.formats.photos import UnreadablePhoto, open_photo
from crewlabel.models.arrays import Floats, Ints
from crewlabel.project.folder import Project
from crewlabel.project.progress import Progress, silent
from crewlabel.project.sources import Source
from crewlabel.store import items, settings

_CHUNKS = {"photo": 16, "text": 128}  # items between two writes


def encode_waiting(project: Project, progress: Progress = silent, threads: int | None = None) -> dict[str, str]:
    """Encode the items that lack a vector, and return why any could not be read, by name.

    One process encodes at a time. Another that comes here reports that one's progress until it is its turn.
    """
    spec = project.settings.encoder
    lock = FileLock(project.folder / "encoder.lock")
    while spec and len(waiting := _waiting(project)):
        with suppress(Timeout), lock.acquire(timeout=0.5):
            return _encode_all(project, open_encoder(spec, threads), progress)
        total = _count(project)
        progress(_task(spec), total - len(waiting), total)
    return {}


def open_encoder(spec: EncoderSpec, threads: int | None = None) -> Encoder:
    return load_encoder(spec.name, spec.precision, spec.revision, threads, spec.codebook)


def encode_contents(encoder: Encoder, contents: Sequence[str]) -> tuple[Floats, dict[int, str]]:
    """The vectors of the texts, or of the photos that can be read, and the reasons for the others by position."""
    if not isinstance(encoder, PhotoEncoder):
        return encoder.encode(contents), {}
    photos, failures = [], {}
    for position, path in enumerate(contents):
        try:
            photos.append(open_photo(Path(path), encoder.side))
        except UnreadablePhoto as error:
            failures[position] = error.reason
    return encoder.encode(photos), failures


def encode_source(source: Source, encoder: Encoder, progress: Progress) -> Source:
    """The source with vectors for its items, which are not kept anywhere."""
    blocks, size = [], _CHUNKS[ENCODERS[encoder.spec.name]]
    failed: dict[str, str] = {}
    for start in range(0, len(source.items), size):
        chunk = source.items[start : start + size]
        vectors, failures = encode_contents(encoder, [item.content for item in chunk])
        blocks.append(vectors)
        failed |= {chunk[position].name: reason for position, reason in failures.items()}
        progress(_task(encoder.spec), start + len(chunk), len(source.items))
    kept = [item for item in source.items if item.name not in failed]
    return replace(source, items=kept, left_out=source.left_out | failed, vectors=np.concatenate(blocks))


def _encode_all(project: Project, encoder: Encoder, progress: Progress) -> dict[str, str]:
    with project.database.reading() as tx:
        stored = items.read_all(tx)
    waiting = _waiting(project)
    # In random order, since sorted paths often mean one class after another, and the model starts early.
    queue = np.random.default_rng(0).permutation(waiting[waiting < len(stored)])
    left_out: dict[str, str] = {}
    size = _CHUNKS[ENCODERS[encoder.spec.name]]
    while len(queue):
        progress(_task(encoder.spec), len(stored) - len(queue), len(stored))
        with project.database.reading() as tx:
            queue = queue[np.argsort(~np.isin(queue, items.taken(tx)), kind="stable")]  # voted items first
        chunk, queue = queue[:size], queue[size:]
        vectors, failures = encode_contents(encoder, [stored[row].content for row in chunk])
        left_out |= {stored[chunk[position]].name: reason for position, reason in failures.items()}
        if len(vectors):
            project.vectors.write(np.delete(chunk, list(failures)), vectors)
            with project.database.writing() as tx:
                settings.advance(tx)
    progress(_task(encoder.spec), len(stored), len(stored))
    return left_out


def _task(spec: EncoderSpec) -> str:
    return f"Encoding {ENCODERS[spec.name]}s"


def _count(project: Project) -> int:
    with project.database.reading() as tx:
        return items.count(tx)


def _waiting(project: Project) -> Ints:
    with project.database.reading() as tx:
        return np.setdiff1d(np.flatnonzero(~project.vectors.ready(items.count(tx))), items.removed(tx)).astype(np.intp)
