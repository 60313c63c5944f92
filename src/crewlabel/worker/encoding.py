"""Giving a project's items their vectors. It can be stopped at any moment, and goes on where it left off."""

import json
import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain, compress, takewhile, zip_longest

import numpy as np

from crewlabel.encoders import EncoderSpec
from crewlabel.errors import NotReady
from crewlabel.items.encoding import kind_for
from crewlabel.models.arrays import Ints
from crewlabel.progress import Progress, silent
from crewlabel.project.cleaning.likeness import store_fingerprints
from crewlabel.project.encoding.changing import delete_outdated_vectors
from crewlabel.project.encoding.chunks import task_name
from crewlabel.project.encoding.cluster import Cluster, connected
from crewlabel.project.encoding.joining import encode_into
from crewlabel.project.encoding.status import read_comparison
from crewlabel.project.folder.storage import ProjectStorage, features_name
from crewlabel.project.items.missing_features import check_features, without_features
from crewlabel.project.items.outages import outage
from crewlabel.project.sharing.files import content_of
from crewlabel.store import given, items, project_row
from crewlabel.worker.comparing import compare_waiting

_REORDER_SECONDS = 5  # the least time between two checks of which items people have voted on


def encode_waiting(
    project: ProjectStorage, progress: Progress = silent, threads: int | None = None, cluster: str | None = None
) -> dict[str, str]:
    """Encode the items that lack a vector, and return why any could not be read, by name.

    One process encodes at a time. Another that comes here reports that one's progress until it is its turn.
    """

    def is_outdated() -> bool:
        return project.setup.version != pinned.setup.version

    with closing(project.database.process_lock("encoder")) as lock:
        while (spec := (pinned := project.pinned()).setup.encoder) and len(waiting := without_features(pinned)):
            if lock.take():
                with connected(cluster) as connection:
                    unreadable = _encode_all(pinned, spec, progress, threads, connection, is_outdated)
                if is_outdated():
                    continue
                delete_outdated_vectors(pinned)
                with project.database.reading() as tx:
                    has_given = given.read(tx) is not None
                if has_given:
                    store_fingerprints(pinned, progress)
                return unreadable
            total = _count(project)
            task = "Encoding elsewhere; stop the server to use the cluster" if cluster else task_name(spec)
            progress(task, total - len(waiting), total)
            time.sleep(0.5)
    return {}


def compare_encoders(project: ProjectStorage, progress: Progress = silent, threads: int | None = None) -> None:
    """Finish the comparison of encoders that was requested, if any, or wait while another process does."""
    with closing(project.database.process_lock("encoder")) as lock:
        while read_comparison(project).waiting:
            if lock.take():
                compare_waiting(project, progress, threads)
            else:
                time.sleep(0.5)


def check_encodable(project: ProjectStorage) -> None:
    """Raise NotReady where features are lost for good, or the files that they would come from are away."""
    check_features(project)
    if len(without_features(project)) and (problem := outage(project)):
        raise NotReady(f"Some items have yet to be encoded. {problem}")


def wait_until_encoded(project: ProjectStorage, seconds: float) -> dict[str, str]:
    """Wait for another process to encode the items, and return why any could not be read, by name."""
    deadline = time.monotonic() + seconds
    while len(waiting := without_features(project)):
        if len(unreadable := _unreadable_among(project, waiting)) == len(waiting):
            return unreadable
        if time.monotonic() > deadline:
            total = _count(project)
            raise NotReady(
                f"This must wait until the items are encoded: {total - len(waiting):,} of {total:,} are. "
                "Try again when the overview shows that all are.",
                code="encoding",
                done=total - len(waiting),
                total=total,
            )
        time.sleep(0.2)
    return {}


def is_encoding(project: ProjectStorage) -> bool:
    """Return whether some items wait for their vectors, other than those that could not be read."""
    waiting = without_features(project)
    return len(waiting) > 0 and len(_unreadable_among(project, waiting)) < len(waiting)


def _unreadable_among(project: ProjectStorage, waiting: Ints) -> dict[str, str]:
    reasons = _noted_as_unreadable(project)
    with project.database.reading() as tx:
        numbers = items.numbers(tx, list(reasons))
    return {name: reasons[name] for name in compress(numbers, np.isin(list(numbers.values()), waiting))}


def _unreadable_notice(project: ProjectStorage) -> str:
    return f"{features_name(project.setup.generation)}/unreadable.json"


def _noted_as_unreadable(project: ProjectStorage) -> dict[str, str]:
    reasons: dict[str, str] = json.loads(content_of(project.notices, _unreadable_notice(project)) or b"{}")
    return reasons


def _note_as_unreadable(project: ProjectStorage, reasons: dict[str, str]) -> None:
    """Tell the processes that wait for the encoder which items they need not wait for."""
    with project.notices.writing(_unreadable_notice(project)) as file:
        file.write(json.dumps(reasons).encode())


def _encode_all(
    project: ProjectStorage,
    spec: EncoderSpec,
    progress: Progress,
    threads: int | None,
    cluster: Cluster | None,
    is_outdated: Callable[[], bool],
) -> dict[str, str]:
    total, left_out = _count(project), dict[str, str]()
    runs, to_do = [], 0
    for part, vectors in zip(spec.parts, project.vectors.parts, strict=True):
        if len(waiting := without_features(project, vectors)):
            chunks = takewhile(
                lambda _: not is_outdated(), _in_order_of_need(project, waiting, kind_for(spec).chunk_size)
            )
            runs.append(encode_into(project, part, vectors, chunks, threads, cluster))
            to_do += len(waiting)
    progress(task_name(spec), total - math.ceil(to_do / len(spec.parts)), total)
    # The parts take turns, since an item can be used only once it has the vectors of all.
    for written, unreadable in filter(None, chain.from_iterable(zip_longest(*runs))):
        left_out |= unreadable
        if written:
            with project.database.writing() as tx:
                project_row.advance(tx)
        to_do -= written + len(unreadable)
        progress(task_name(spec), total - math.ceil(to_do / len(spec.parts)), total)
    if left_out or content_of(project.notices, _unreadable_notice(project)):
        _note_as_unreadable(project, left_out)
    return left_out


def _in_order_of_need(project: ProjectStorage, waiting: Ints, size: int) -> Iterator[Ints]:
    """Yield the waiting items in chunks, those with a vote or a lease first.

    The others come in random order, since sorted paths often mean one class after another.
    """
    queue = np.random.default_rng(0).permutation(waiting)
    next_reorder = 0.0
    while len(queue):
        start = time.monotonic()
        if start >= next_reorder:
            with project.database.reading() as tx:
                voted = np.isin(queue, items.taken(tx))
            queue = np.concatenate([queue[voted], queue[~voted]])
            # A long queue is slow to reorder, so that gets at most a fiftieth of the time.
            next_reorder = start + max(_REORDER_SECONDS, 50 * (time.monotonic() - start))
        yield queue[:size]
        queue = queue[size:]


def _count(project: ProjectStorage) -> int:
    with project.database.reading() as tx:
        return items.count(tx)
