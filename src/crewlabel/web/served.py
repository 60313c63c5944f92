"""What the server keeps for a project while it serves it."""

import asyncio
from dataclasses import dataclass, field

from starlette.requests import HTTPConnection
from starlette.types import Scope

from crewlabel.errors import InputError
from crewlabel.project.classifier.answering import Answerer
from crewlabel.project.classifier.collecting import Collector
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.columns import read_columns
from crewlabel.store.workspace.projects import Listing
from crewlabel.urls import Urls
from crewlabel.web.health_check import HealthCheck
from crewlabel.web.limits import RateLimit
from crewlabel.web.writers import Writers
from crewlabel.workspace import projects
from crewlabel.workspace.storage import Workspace

_TURNS = 16  # requests of one project that may be under way at once, so that it leaves the others some threads


@dataclass
class InWorkspace:
    """A project's place in a workspace. `urls` are the workspace's own."""

    workspace: Workspace
    urls: Urls
    listing: Listing
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_TURNS))


class ServedProject:
    """An open project with its limits and threads. `home` is None for a lone project, which has no accounts."""

    def __init__(self, storage: ProjectStorage, home: InWorkspace | None) -> None:
        self.storage, self.home = storage, home
        self.health = HealthCheck(storage)
        self.requests = RateLimit(storage.database, "labeler", 100, burst=3000)
        self.signups = RateLimit(storage.database, "sign-up", 2, burst=200)
        self.writers = Writers(storage.database)
        self.answerer, self.collector = Answerer(storage), Collector(storage, self._check_not_archived)
        self.predictions_under_way = 0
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

    def _check_not_archived(self) -> None:
        if self.home and projects.named(self.home.workspace, self.home.listing.name).archived:
            raise InputError("The project is archived. Take it out of the archive in its settings.")

    def close(self) -> None:
        """Let the threads end, once they have stored what they hold."""
        self.writers.close()
        self.collector.close()
        self.requests.close()
        self.signups.close()


def served_or_none(request: HTTPConnection) -> ServedProject | None:
    """Return the project that a request is for, or None if it is for a workspace's own page or route."""
    return request.scope.get("project")


def served(request: HTTPConnection) -> ServedProject:
    """Return the project that a request is for."""
    project: ServedProject = request.scope["project"]
    return project


def route_path(scope: Scope) -> str:
    """Return a request's path as the routes see it, without the sub-path and the project's prefix."""
    path: str = scope["path"]
    return path.removeprefix(scope["root_path"])


def urls_of(request: HTTPConnection) -> Urls:
    """Return the builder of addresses for replies to this request, which start with its sub-path."""
    return Urls(request.scope["root_path"])


def home_urls(request: HTTPConnection) -> Urls | None:
    """Return the builder of the addresses of the workspace that a request is in, or None outside one."""
    project = served_or_none(request)
    return urls_of(request) if project is None else project.home.urls if project.home else None
