"""What the server keeps for a project while it serves it."""

import asyncio
from dataclasses import dataclass

from starlette.requests import HTTPConnection

from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.columns import read_columns
from crewlabel.store.workspace.projects import Listing
from crewlabel.urls import Urls
from crewlabel.web.health_check import HealthCheck
from crewlabel.web.limits import RateLimit
from crewlabel.web.writers import Writers
from crewlabel.workspace.storage import Workspace

_THREADS = 16  # that one project of a workspace may use at once, so that it leaves the others some


@dataclass
class InWorkspace:
    """A project's place in a workspace. `urls` are the workspace's own."""

    workspace: Workspace
    urls: Urls
    listing: Listing


class ServedProject:
    """An open project with its limits and threads. `home` is None where it is served by itself."""

    def __init__(self, storage: ProjectStorage, home: InWorkspace | None = None) -> None:
        self.storage, self.home = storage, home
        self.health = HealthCheck(storage)
        self.requests = RateLimit(storage.database, "labeler", 100, burst=3000)
        self.signups = RateLimit(storage.database, "sign-up", 2, burst=200)
        self.turns = asyncio.Semaphore(_THREADS)
        self.writers = Writers(storage.database)
        self._shown: tuple[int | None, list[str]] = None, []

    @property
    def title(self) -> str:
        """What the pages call the project."""
        return self.home.listing.title if self.home else self.storage.name

    def shown_columns(self, revision: int | None = None) -> list[str]:
        """Return the columns that labelers see. They are not read again while the project row has this `revision`."""
        cached = self._shown
        if revision is None or revision != cached[0]:
            self._shown = cached = revision, read_columns(self.storage).shown
        return cached[1]

    def close(self) -> None:
        """Let the threads end, once they have stored what they hold."""
        self.writers.close()
        self.requests.close()
        self.signups.close()


def served_or_none(request: HTTPConnection) -> ServedProject | None:
    """Return the project that a request is for, or None if it is for a workspace's own page or route."""
    found: ServedProject | None = request.scope.get("project") or request.app.state.served
    return found


def served(request: HTTPConnection) -> ServedProject:
    """Return the project that a request is for."""
    found = served_or_none(request)
    assert found is not None
    return found


def urls_of(request: HTTPConnection) -> Urls:
    """Return the builder of addresses for replies to this request, which start with its sub-path."""
    return Urls(request.scope.get("root_path", ""))


def home_urls(request: HTTPConnection) -> Urls | None:
    """Return the builder of the addresses of the workspace that a request is in, or None outside one."""
    project = served_or_none(request)
    return urls_of(request) if project is None else project.home.urls if project.home else None
