"""Adding the encoders that are due. Everything else goes on with the present ones until a new one has every item.

It can be stopped at any moment, and goes on where it left off.
"""

import shutil
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from itertools import takewhile

import numpy as np

from crewlabel.encoders import EncoderSpec, joined_spec
from crewlabel.errors import CrewlabelError, Unavailable, listing
from crewlabel.items.encoding import kind_for
from crewlabel.machines import MachineKind
from crewlabel.models.arrays import Ints, blocks
from crewlabel.progress import Progress, silent
from crewlabel.project.encoding import growth
from crewlabel.project.encoding.changing import store_encoder
from crewlabel.project.encoding.choosing import loaded_encoder, spec_for
from crewlabel.project.encoding.cluster import connected
from crewlabel.project.encoding.joining import encode_into
from crewlabel.project.folder.health import LEAST_FREE
from crewlabel.project.folder.storage import ProjectStorage, stored_setup
from crewlabel.project.folder.vectors import VectorFile
from crewlabel.project.items.missing_features import without_features
from crewlabel.project.items.outages import outage
from crewlabel.project.machines.status import zero_shot_vectors
from crewlabel.store import items, machines, project_row
from crewlabel.store.engine.database import Transaction
from crewlabel.worker.comparing import predicts_better
from crewlabel.worker.encoding import is_encoding

_TRIED_FROM = 20_000  # items, from which an encoder is first tried on those with an answer


def can_add_now(project: ProjectStorage) -> bool:
    """Return whether an encoder may be due, and no item waits for the present ones, which come first."""
    return growth.may_be_due(project) and not is_encoding(project)


def add_due_encoders(
    project: ProjectStorage,
    progress: Progress = silent,
    warn: Callable[[str], None] = lambda _: None,
    threads: int | None = None,
    cluster: str | None = None,
) -> bool:
    """Add the encoders that are due by the newest snapshot, and return whether any has joined.

    It does nothing while another process is at it. An encoder that cannot be added is put off until twice as many items
    have an answer, with a warning.
    """
    if not can_add_now(project):
        return False
    before = project.setup.encoder
    with closing(project.database.process_lock("growth")) as lock:
        if not lock.take():
            return False
        standing = growth.read_standing(project)
        growth.renew_plan(project)
        for candidate in (own for own in growth.candidates(project) if own.is_due(standing)):
            fresh = replace(candidate, setback=None, retry_at=0)
            try:
                setback = _Addition(project, fresh, progress, threads, cluster).run()
            except Unavailable:  # the database, the disk or the cluster, which the next try may find again
                raise
            except Exception as error:  # ONNX Runtime's errors share no base, and none may cost the project its labels
                warn(growth.not_added(candidate.name, setback := str(error) or type(error).__name__))
            if setback:
                growth.note_candidate(project, replace(fresh, setback=setback, retry_at=2 * standing.answered))
    return project.setup.encoder != before


class _Addition:
    """The adding of one encoder to a project's present ones."""

    def __init__(
        self,
        project: ProjectStorage,
        candidate: growth.Candidate,
        progress: Progress,
        threads: int | None,
        cluster: str | None,
    ) -> None:
        self._project, self._pinned = project, project.pinned()
        self._candidate = candidate
        self._progress, self._threads, self._cluster = progress, threads, cluster

    def run(self) -> str | None:
        """Encode the items and let the encoder join, or return why it is not worth that."""
        if not self._is_wanted():
            return None
        with self._project.database.reading() as tx:
            total, kind = items.count(tx), items.first_kind(tx)
            by_names = [own for own in machines.read_all(tx) if own.kind == MachineKind.ZERO_SHOT]
        name = self._candidate.name
        of_machines = {spec.name: (spec, file) for spec, file in (zero_shot_vectors(self._pinned, m) for m in by_names)}
        shared = of_machines.get(name)
        precision, revision = (shared[0].precision, shared[0].revision) if shared else (None, None)
        spec = spec_for(kind, loaded_encoder(name, precision, self._progress, revision=revision))
        vectors = self._pinned.vectors_of_part(spec)
        needs_trial = total >= _TRIED_FROM and not vectors.size()
        if needs_trial and not predicts_better(self._pinned, spec, self._progress, self._threads):
            return "It did not predict the answers so far any better."
        self._check_room(vectors)
        if shared:
            self._copy(shared[1], vectors)
        while self._is_wanted() and len(waiting := self._lacking(vectors)):  # items may be added meanwhile
            self._encode(spec, vectors, waiting, total)
        if self._is_wanted() and not len(self._lacking(vectors)):
            self._join(spec)
        return None

    def _is_wanted(self) -> bool:
        """Return whether to go on. New items come first, and the owner may have changed the encoder or finished."""
        with self._project.database.reading() as tx:
            is_open = self._is_open(tx)
        return is_open and not is_encoding(self._pinned)

    def _is_open(self, tx: Transaction) -> bool:
        setup = stored_setup(tx)
        return bool(setup.grows) and setup.version == self._pinned.setup.version and not growth.is_finished(tx)

    def _lacking(self, vectors: VectorFile) -> Ints:
        """Return the items that have the present vectors, and not yet these."""
        waiting = without_features(self._pinned, vectors)  # first, so that items that come just now are not among them
        return np.setdiff1d(waiting, without_features(self._pinned))

    def _check_room(self, vectors: VectorFile) -> None:
        needed = len(self._lacking(vectors)) * vectors.row_bytes
        if shutil.disk_usage(self._project.folder).free < needed + LEAST_FREE:
            raise CrewlabelError(f"It needs {needed / 1e6:,.0f} MB in {self._project.folder}. Make room.")

    def _copy(self, source: VectorFile, vectors: VectorFile) -> None:
        """Take over the vectors that a machine has made. Its zeros stand for items that it could not read."""
        rows = np.setdiff1d(self._lacking(vectors), without_features(self._pinned, source))
        for block in blocks(len(rows), vectors.width):
            found = source.read(rows[block])
            vectors.write(rows[block][found.any(axis=1)], found[found.any(axis=1)])

    def _encode(self, spec: EncoderSpec, vectors: VectorFile, waiting: Ints, total: int) -> None:
        task, done = f"Adding the encoder {spec.name}", max(0, total - len(waiting))
        parts = blocks(len(waiting), 1, kind_for(spec).chunk_size)
        chunks = (waiting[part] for part in takewhile(lambda _: self._is_wanted(), parts))
        self._progress(task, done, total)
        with connected(self._cluster) as cluster:
            for written, unreadable in encode_into(self._pinned, spec, vectors, chunks, self._threads, cluster):
                if unreadable:  # which would lose the features that they have
                    problem = f"It cannot read {listing(unreadable)}. Put the files back, or remove those items."
                    raise CrewlabelError(outage(self._project) or problem)
                done = min(done + written, total)
                growth.note_candidate(self._project, replace(self._candidate, encoded=done))
                self._progress(task, done, total)

    def _join(self, spec: EncoderSpec) -> None:
        with self._project.database.writing() as tx:
            project_row.read(tx, lock=True)
            if (present := self._pinned.setup.encoder) and self._is_open(tx):
                store_encoder(self._project, tx, joined_spec([*present.parts, spec]), grows=True)
