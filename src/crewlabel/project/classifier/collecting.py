"""Letting the items on which a published model abstains join the project, behind the requests that brought them."""

import logging
import threading
import time
from collections.abc import Callable, Sequence

import numpy as np

from crewlabel.errors import CrewlabelError, InputError, Unavailable, counted
from crewlabel.project.classifier.sent_items import SentItem, shows_features
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.adding import add_source
from crewlabel.project.items.sources import Source
from crewlabel.store import items

_MOST_WAITING, _MOST_BYTES = 10_000, 128 * 2**20
# Every addition calls for a refit. So after a few in quick succession, items gather for a while.
_BURST, _SECONDS_APART = 10, 60.0
_RETRY_SECONDS = 5.0

_log = logging.getLogger("crewlabel.classifier")


class Collector:
    """Items that wait to join a project, and the thread that adds them.

    `check` raises an error while the project may not change. `problem` says why the last items did not join.
    """

    def __init__(self, project: ProjectStorage, check: Callable[[], None]) -> None:
        self._project, self._check = project, check
        self.problem: str | None = None
        self._waiting: dict[str, SentItem] = {}
        self._size = 0  # of those, in bytes
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None
        self._busy_until = 0.0  # when the additions so far would have ended, had they kept apart

    def offer(self, offered: Sequence[SentItem]) -> bool:
        """Queue these items and return at once. Return False, and queue none, if too many wait."""
        with self._lock:
            new = {own.item.name: own for own in offered if own.item.name not in self._waiting}
            size = self._size + sum(own.size for own in new.values())
            if len(self._waiting) + len(new) > _MOST_WAITING or size > _MOST_BYTES:
                self._report("Some items did not join the project, since too many were waiting. Send them again later.")
                return False
            self._waiting.update(new)
            self._size = size
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, daemon=True)
                self._thread.start()
        return True

    def close(self) -> None:
        """Add the items that still wait, and let the thread end."""
        self._closing.set()
        if thread := self._thread:
            thread.join()

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._thread = None
                    return
            self._closing.wait(self._busy_until - time.monotonic() - (_BURST - 1) * _SECONDS_APART)
            with self._lock:
                batch = list(self._waiting.values())
            try:
                self._check()
                if add_new(self._project, batch):
                    self._busy_until = max(self._busy_until, time.monotonic()) + _SECONDS_APART
                self.problem = None
            except Exception as error:  # whatever it is, later items must still get their turn
                # The cause of a failed database names files and hosts, which only the log may have.
                cause = str(error) if isinstance(error, InputError) else "The server's log says why."
                if isinstance(error, Unavailable) and not self._closing.is_set():
                    self._report(f"Items wait to join the project, and are tried again. {cause}", error)
                    self._closing.wait(_RETRY_SECONDS)
                    continue
                self._report(f"{counted(len(batch), 'item')} could not join the project. {cause}", error)
            with self._lock:
                self._size -= sum(self._waiting.pop(own.item.name).size for own in batch)

    def _report(self, problem: str, error: Exception | None = None) -> None:
        if problem != self.problem:
            is_known = error is None or isinstance(error, CrewlabelError)
            _log.warning("%s", problem if error is None else f"{problem} ({error})", exc_info=not is_known)
        self.problem = problem


def add_new(project: ProjectStorage, sent: Sequence[SentItem]) -> int:
    """Add those of these items that have not joined the project before, and return how many those are."""
    with project.database.reading() as tx:
        known, kind = items.numbers(tx, [own.item.name for own in sent]), items.first_kind(tx)
    if not (new := [own for own in sent if own.item.name not in known]):
        return 0
    vectors = None if new[0].features is None else np.array([own.features for own in new])
    if vectors is not None and not shows_features(kind):
        raise InputError(f"Features alone would show labelers nothing, since the project's items are {kind.name}s.")
    for own in new:
        for place, content in zip(own.item.files, own.files, strict=True):
            with project.files.writing(place) as file:
                file.write(content)
    columns = list(dict.fromkeys(name for own in new for name in own.item.fields or ()))
    source = Source([own.item for own in new], [own.item.name for own in new], vectors=vectors, other_columns=columns)
    return add_source(project, source, abstained=True).new
