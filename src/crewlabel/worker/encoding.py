"""Giving items their vectors. In a project it can be stopped at any moment, and goes on where it left off."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from crewlabel.encoders import ENCODERS, EncoderSpec
from crewlabel.errors import NotReady
from crewlabel.models.arrays import Ints, blocks
from crewlabel.progress import Progress, silent
from crewlabel.project.encoding.chunks import chunk_size, encode_chunks
from crewlabel.project.encoding.cluster import Cluster, connected
from crewlabel.project.folder.storage import Project
from crewlabel.project.items.file_paths import as_found
from crewlabel.project.items.missing_features import check_features, without_features
from crewlabel.project.items.outages import outage
from crewlabel.project.items.sources import Source
from crewlabel.store import items, project_row

_LOOK_SECONDS = 5  # between two looks at what people have voted on


def encode_waiting(
    project: Project, progress: Progress = silent, threads: int | None = None, cluster: str | None = None
) -> dict[str, str]:
    """Encode the items that lack a vector, and return why any could not be read, by name.

    One process encodes at a time. Another that comes here reports that one's progress until it is its turn.
    """
    spec = project.settings.encoder
    with closing(project.database.role("encoder")) as role:
        while spec and len(waiting := without_features(project)):
            if role.take():
                with connected(cluster) as workers:
                    return _encode_all(project, spec, progress, threads, workers)
            total = _count(project)
            task = "Encoding elsewhere; stop `serve` to use the cluster" if cluster else _task(spec)
            progress(task, total - len(waiting), total)
            time.sleep(0.5)
    return {}


def complete_features(project: Project, progress: Progress = silent) -> dict[str, str]:
    """Encode what waits before a result is delivered, and return why single items could not be read, by name.

    Raises NotReady where features are lost and cannot be computed again.
    """
    check_features(project)
    if len(without_features(project)) and (problem := outage(project)):
        raise NotReady(f"Some items have yet to be encoded. {problem}")
    return encode_waiting(project, progress)


def give_up_after(seconds: float) -> Progress:
    """A progress report that raises NotReady once the encoding has taken this long. What is encoded by then is kept."""
    deadline = time.monotonic() + seconds

    def report(_: str, done: int, total: int) -> None:
        if done < total and time.monotonic() > deadline:
            raise NotReady(
                f"This must wait until the items are encoded: {done:,} of {total:,} are. "
                "Try again when the overview shows that all are."
            )

    return report


def encode_source(source: Source, spec: EncoderSpec, progress: Progress, cluster: Cluster | None = None) -> Source:
    """The source with vectors for its items, which are not kept anywhere."""
    rows, done = np.arange(len(source.items)), 0
    vectors, failed = np.zeros((len(rows), spec.width), dtype=np.float32), dict[int, str]()
    parts = blocks(len(rows), 1, chunk_size(spec))
    chunks = ((rows[part], [item.content for item in source.items[part]]) for part in parts)
    for chunk, (found, failures) in encode_chunks(spec, chunks, None, cluster):
        vectors[np.delete(chunk, list(failures))] = found
        failed |= {int(chunk[position]): reason for position, reason in failures.items()}
        progress(_task(spec), done := done + len(chunk), len(rows))
    left_out = source.left_out | {source.items[row].name: failed[row] for row in sorted(failed)}
    kept = [item for row, item in enumerate(source.items) if row not in failed]
    return replace(source, items=kept, left_out=left_out, vectors=np.delete(vectors, list(failed), axis=0))


def _encode_all(
    project: Project, spec: EncoderSpec, progress: Progress, threads: int | None, cluster: Cluster | None
) -> dict[str, str]:
    waiting, total, left_out = without_features(project), _count(project), dict[str, str]()
    progress(_task(spec), done := total - len(waiting), total)

    def chunks() -> Iterator[tuple[tuple[Ints, list[items.Item]], list[str]]]:
        for rows in _in_order_of_need(project, waiting, chunk_size(spec)):
            with project.database.reading() as tx:
                stored = items.read(tx, rows.tolist())
            yield (rows, stored), [as_found(project.folder, item).content for item in stored]

    for (rows, stored), (vectors, failures) in encode_chunks(spec, chunks(), threads, cluster):
        left_out |= {stored[position].name: reason for position, reason in failures.items()}
        if len(vectors):
            project.vectors.write(np.delete(rows, list(failures)), vectors)
            with project.database.writing() as tx:
                project_row.advance(tx)
        progress(_task(spec), done := done + len(rows), total)
    return left_out


def _in_order_of_need(project: Project, waiting: Ints, size: int) -> Iterator[Ints]:
    """Voted items first, and the others at random, since sorted paths often mean one class after another."""
    queue, next_look = np.random.default_rng(0).permutation(waiting), 0.0
    while len(queue):
        if (start := time.monotonic()) >= next_look:
            with project.database.reading() as tx:
                voted = np.isin(queue, items.taken(tx))
            queue = np.concatenate([queue[voted], queue[~voted]])
            next_look = start + max(_LOOK_SECONDS, 50 * (time.monotonic() - start))  # or a long queue would cost more
        yield queue[:size]
        queue = queue[size:]


def _task(spec: EncoderSpec) -> str:
    return f"Encoding {ENCODERS[spec.name]}s"


def _count(project: Project) -> int:
    with project.database.reading() as tx:
        return items.count(tx)
