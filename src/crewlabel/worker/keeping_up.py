"""Keeping a project's snapshot up to date: by updates where they will do, with a refit behind them now and then."""

import time
from concurrent.futures import Future, ThreadPoolExecutor

from crewlabel.project.encoding.cluster import LastingConnection
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.worker.fitted import Fitted
from crewlabel.worker.refit import Refitter
from crewlabel.worker.requests import pending
from crewlabel.worker.updates import NeedsRefit, Updates

_GROWTH = 0.02  # the share of the votes that must have changed for a refit to come soon
_SOON, _LATER = 1, 10  # how long the next refit waits, in times the processor time of the last


def refit_and_reply(project: ProjectStorage, refitter: Refitter) -> Fitted:
    """Publish a refit, and answer the requests that waited for one."""
    requests = pending(project)  # before the votes are read, so that a reply has all that came before its request
    fitted = refitter.refit(every_vector=bool(requests))
    for request in requests:
        request.reply(fitted)
    return fitted


class Follower:
    """What keeps one project's snapshot up to date. Call `step` whenever there is one, and while it `has_work`."""

    def __init__(self, project: ProjectStorage, cluster: LastingConnection | None = None) -> None:
        self._project = project
        self.refitter = Refitter(project, cluster)
        self._updates: Updates | None = None
        self._thread = ThreadPoolExecutor(1)
        self._behind: Future[Updates | None] | None = None
        self._refit_ended = 0.0
        self._refit_seconds = 0.0

    def has_work(self) -> bool:
        """Return whether a refit is running behind the updates, is due or is asked for."""
        return self._behind is not None or self._is_due()

    def step(self) -> None:
        """Bring the snapshot up to date. If that needs a refit while one is still running, a later step does it."""
        if self._behind and self._behind.done():
            done, self._behind = self._behind, None
            self._updates = done.result()
        try:
            if self._updates:
                self._updates.publish()
        except NeedsRefit:
            self._updates = None
        if self._behind:
            return
        if self._updates is None:
            self._updates = self._refit()
        elif self._is_due():
            self._behind = self._thread.submit(self._refit)

    def _is_due(self) -> bool:
        if self._updates and self._updates.are_any:
            wait = (_SOON if self._updates.growth >= _GROWTH else _LATER) * self._refit_seconds
            if time.monotonic() >= self._refit_ended + wait:
                return True
        return bool(pending(self._project))

    def _refit(self) -> Updates | None:
        start = time.thread_time() - self.refitter.builder.seconds
        fitted = refit_and_reply(self._project, self.refitter)
        updates = Updates.of(self._project, fitted)
        # Preparing the pool takes far longer than a refit, and is not done again.
        self._refit_seconds = time.thread_time() - self.refitter.builder.seconds - start
        self._refit_ended = time.monotonic()
        return updates
