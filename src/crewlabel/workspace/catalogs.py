"""The projects that a server can open: those of a workspace, or a lone project, which is a workspace of one."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from crewlabel.errors import CrewlabelError
from crewlabel.project.folder.addresses import record_address
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.store.workspace import setup
from crewlabel.store.workspace.projects import Listing
from crewlabel.urls import PROJECTS, WORKSPACE_SEGMENTS, checked_public_url
from crewlabel.worker.supervisor import has_work
from crewlabel.workspace import projects, revocations
from crewlabel.workspace.storage import Workspace

_PROJECT_PREFIX = re.compile(rf"{PROJECTS}/([a-z0-9-]+)(?=/|\Z)")
_log = logging.getLogger("crewlabel.workspace")


class WorkspaceCatalog:
    """The projects on a workspace's list. Each has its addresses under /p/NAME."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def record_address(self, local: str, public: str | None) -> str | None:
        """Store where the server listens, and return the public address. None keeps that, and "" unsets it."""
        with self._workspace.changing() as tx:
            setup.set_addresses(tx, local, public and checked_public_url(public, WORKSPACE_SEGMENTS))
            return setup.read(tx).public_url

    def names(self) -> list[str]:
        """Return the names of all projects."""
        return [each.name for each in projects.read_projects(self._workspace)]

    def locate(self, path: str) -> tuple[str, str] | None:
        """Return the name of the project that a path belongs to, and the prefix of that project's paths."""
        return (match[1], match[0]) if (match := _PROJECT_PREFIX.match(path)) else None

    @contextmanager
    def opened(self, name: str) -> Iterator[tuple[ProjectStorage, Listing]]:
        """Yield a project's storage and its entry in the list, or raise NotFound."""
        listing = projects.named(self._workspace, name)
        with ProjectStorage(self._workspace.folder_of(listing)) as storage:
            self.apply_revocations({name: storage})
            yield storage, listing

    def prepare(self) -> list[str]:
        """Tell each project its address, and return the names of those to open at once, since they have work left."""
        unfinished = []
        for each in projects.read_projects(self._workspace):
            try:
                with self.opened(each.name) as (storage, listing):
                    projects.record_addresses(self._workspace, listing, storage)
                    if not listing.archived and has_work(storage):
                        unfinished.append(listing.name)
            except CrewlabelError as error:
                _log.warning("%s: %s", each.title, error)
        return unfinished

    def apply_revocations(self, storages: Mapping[str, ProjectStorage]) -> None:
        """In these projects, end the links of those who have lost their rights in the workspace."""
        for name in revocations.pending_projects(self._workspace) & storages.keys():
            with self._workspace.changing(slow=True) as tx:
                revocations.apply_pending(tx, name, storages[name])


class LoneCatalog:
    """One project, which the caller keeps open. It has the empty name, all the addresses, and no accounts."""

    def __init__(self, storage: ProjectStorage) -> None:
        self._storage = storage

    def record_address(self, local: str, public: str | None) -> str | None:
        return record_address(self._storage, local, public and checked_public_url(public))

    def names(self) -> list[str]:
        return [""]

    def locate(self, path: str) -> tuple[str, str]:
        return "", ""

    @contextmanager
    def opened(self, name: str) -> Iterator[tuple[ProjectStorage, None]]:
        yield self._storage, None

    def prepare(self) -> list[str]:
        return [""]

    def apply_revocations(self, storages: Mapping[str, ProjectStorage]) -> None:
        """Do nothing, since no link depends on an account."""


Catalog = WorkspaceCatalog | LoneCatalog


def catalog_of(target: Workspace | ProjectStorage) -> Catalog:
    """Return the catalog of a workspace or of a lone project."""
    return WorkspaceCatalog(target) if isinstance(target, Workspace) else LoneCatalog(target)
