"""The work of machines that make their own predictions. It can stop at any moment, and goes on where it left off."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext

import numpy as np

from crewlabel.errors import CrewlabelError, Unavailable
from crewlabel.items.encoding import kind_for
from crewlabel.machines import MachineKind
from crewlabel.machines.endpoints import declared_endpoints
from crewlabel.machines.zero_shot import class_vectors, function_word_vectors
from crewlabel.models.arrays import Ints, blocks
from crewlabel.progress import Progress
from crewlabel.project.encoding.choosing import loaded_encoder
from crewlabel.project.encoding.chunks import encode_chunks
from crewlabel.project.encoding.cluster import Cluster, connected
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.file_paths import as_found
from crewlabel.project.items.outages import outage
from crewlabel.project.machines.status import count_waiting, without_vectors, zero_shot_vectors
from crewlabel.project.snapshots.results import Results
from crewlabel.store import items, machines, project_row
from crewlabel.store.machines import Machine

_LANGUAGE_MODELS = threading.Semaphore(3)  # at work in one process; each one's lock takes a pooled connection


def due_machines(project: ProjectStorage, *, paid: bool, only: str | None = None) -> list[Machine]:
    """Return the machines that have work which this process can do, or `only` the one with a name.

    Language models count only with `paid`.
    """

    def can_run(machine: Machine) -> bool:
        return machine.kind != MachineKind.LLM or (paid and machine.options["endpoint"] in declared_endpoints())

    with project.database.reading() as tx:
        ready = [own for own in machines.read_all(tx) if only in (None, own.name) and not own.problem and can_run(own)]
        return [machine for machine in ready if count_waiting(project, tx, machine)]


def run_machines(
    project: ProjectStorage,
    results: Callable[[], Results | None],
    progress: Progress,
    threads: int | None = None,
    *,
    paid: bool,
    cluster: str | None = None,
    only: str | None = None,
) -> bool:
    """Do the machines' work, and return False if some is being done elsewhere. A fault is stored as a problem.

    `results` gives the labels by which a language model's items are chosen. A zero-shot machine's encoder runs on the
    `cluster`. If the cluster, the database or the disk fails, Unavailable is raised and no problem is stored.
    """
    is_done = True
    for due in due_machines(project, paid=paid, only=only):
        # A language model has a lock of its own, so that no other machine waits for its endpoint.
        is_asked = due.kind == MachineKind.LLM
        lock = project.database.process_lock(f"machine-{due.id}" if is_asked else "machines")
        with _LANGUAGE_MODELS if is_asked else nullcontext(), closing(lock):
            if not lock.take():
                is_done = False
            elif is_asked:
                from crewlabel.worker.asking import ask_model  # its client library is slow to load

                with _noting_problem(project, due):
                    ask_model(project, due.name, results, progress)
            else:
                for machine in due_machines(project, paid=False, only=due.name):
                    with connected(cluster) as connection, _noting_problem(project, machine):
                        _encode(project, machine, progress, threads, connection)
    return is_done


@contextmanager
def _noting_problem(project: ProjectStorage, machine: Machine) -> Iterator[None]:
    try:
        yield
    except Unavailable:  # the database or the disk may come back, and the machine then goes on by itself
        raise
    except CrewlabelError as error:
        with project.database.writing() as tx:
            machines.change(tx, machine.id, problem=str(error))


def _encode(
    project: ProjectStorage, machine: Machine, progress: Progress, threads: int | None, cluster: Cluster | None
) -> None:
    """Give the items the vectors that a zero-shot machine compares with its class names."""
    project = project.pinned()
    spec, vectors = zero_shot_vectors(project, machine)
    if vectors in project.vectors.parts:  # the encoder has just changed
        return
    loaded_encoder(spec.name, spec.precision, progress, revision=spec.revision)
    for question in project.questions:  # now, so that the refits find them in the cache
        class_vectors(spec, question.classes, machine.descriptions(question))
    function_word_vectors(spec)
    with project.database.reading() as tx:
        total = items.count(tx)
        waiting = np.random.default_rng(0).permutation(without_vectors(tx, vectors))

    def chunks() -> Iterator[tuple[Ints, list[str]]]:
        for part in blocks(len(waiting), 1, kind_for(spec).chunk_size):
            with project.database.reading() as tx:
                if machine.id not in [each.id for each in machines.read_all(tx)]:
                    return
                stored = items.read_as_seen(tx, waiting[part].tolist())
            yield waiting[part], [as_found(project.root, item).content for item in stored]

    done = total - len(waiting)
    for rows, (found, failures) in encode_chunks(spec, chunks(), threads, cluster):
        if failures and (problem := outage(project)):
            raise CrewlabelError(problem)
        filled = np.zeros((len(rows), spec.width), dtype=np.float32)  # an unreadable item gets zeros, and no answer
        filled[np.delete(np.arange(len(rows)), list(failures))] = found
        vectors.write(rows, filled)
        with project.database.writing() as tx:
            project_row.advance(tx)
        progress(f"Running {machine.name}", done := done + len(rows), total)
