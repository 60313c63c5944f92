"""Making, bringing in, archiving and deleting a workspace's projects."""

import re
import shutil
import tempfile
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from crewlabel.errors import CrewlabelError, InputError, NotFound
from crewlabel.project.folder import backups
from crewlabel.project.folder.addresses import record_address
from crewlabel.project.folder.storage import MANIFEST, ProjectStorage, read_manifest
from crewlabel.project.labelers.invitations import end_links
from crewlabel.project.settings.changing import stop
from crewlabel.project.settings.names import checked_name
from crewlabel.store import machines
from crewlabel.store.workspace import accounts, projects, setup
from crewlabel.store.workspace.accounts import Account
from crewlabel.store.workspace.projects import Listing, LogEntry
from crewlabel.urls import Urls
from crewlabel.workspace.revocations import end_owners_access
from crewlabel.workspace.storage import Workspace, log

COMMAND = "The command line"  # as the actor in the log
LOG_PAGE = 100
_LONGEST_NAME = 40
_DEPTHS = ("", "*/", "*/*/")  # at which a readable folder is searched for projects


def read_projects(workspace: Workspace) -> list[Listing]:
    """Return all projects, by name."""
    with workspace.database.reading() as tx:
        return projects.read_all(tx)


def find(workspace: Workspace, name: str) -> Listing | None:
    """Return the project with this name, or None."""
    with workspace.database.autocommit() as tx:
        return projects.named(tx, name)


def named(workspace: Workspace, name: str) -> Listing:
    """Return the project with this name, or raise NotFound."""
    if (project := find(workspace, name)) is None:
        raise NotFound(f"There is no project {name!r}. Take a name from the workspace's list.")
    return project


def build(
    workspace: Workspace, owner: Account | None, title: str, change: str, make: Callable[[Path, str | None], object]
) -> Listing:
    """Add the project that `make(folder, database_url)` builds. `change` is what the log says of it."""
    title = checked_name(title, "project")
    folder, url = _reserved_folder(workspace, title), None
    try:
        if workspace.database_url:
            with workspace.changing() as tx:
                url = setup.create_schema(tx, workspace.database_url)
        make(folder, url)
        return _list(workspace, owner, Listing(folder.name, title, None, False), change)
    except BaseException:
        with suppress(CrewlabelError):
            _erase(workspace, folder, url)
        raise


def restore(workspace: Workspace, owner: Account | None, title: str, backup: Path) -> Listing:
    """Add a project from its backup. One that came through a page may refer only to files that the server may read."""
    readable = None if owner is None else workspace.readable

    def make(folder: Path, url: str | None) -> None:
        backups.restore(backup, folder, url, readable=readable)
        with workspace.database.reading() as tx:
            names = [account.name for account in accounts.read_all(tx)]
        # People may have lost their rights since, and the new project has no members whose removal would end links.
        with ProjectStorage(folder) as storage:
            end_owners_access(storage, names)
            end_links(storage, names, revoked=True)

    return build(workspace, owner, title, "Restored the project from a backup", make)


def copy(workspace: Workspace, owner: Account | None, source: Listing, title: str) -> Listing:
    """Add a project with another's items, classes, settings and machines, but without its people and votes."""

    def make(folder: Path, url: str | None) -> None:
        with tempfile.TemporaryDirectory(prefix=".", dir=workspace.folder) as scratch:
            backups.back_up_folder(workspace.folder_of(source), packed := Path(scratch, "backup.zip"))
            backups.restore(packed, folder, url, votes=False)

    return build(workspace, owner, title, f"Copied the project {source.title}, without its votes", make)


def unlisted_folders(workspace: Workspace) -> list[Path]:
    """Return the project folders that the pages may bring in."""
    places = (workspace.projects_folder, *workspace.readable)
    found = {path.parent.resolve() for place in places for depth in _DEPTHS for path in place.glob(depth + MANIFEST)}
    return sorted(found - {workspace.folder_of(project).resolve() for project in read_projects(workspace)})


def bring_in(workspace: Workspace, owner: Account | None, folder: Path, title: str | None = None) -> Listing:
    """List an existing project. Its folder stays where it is."""
    folder = folder.resolve()
    if folder in [workspace.folder_of(project).resolve() for project in read_projects(workspace)]:
        raise InputError(f"The project in {folder} is in this workspace already.")
    ProjectStorage(folder).close()  # refuses what is no project
    title = checked_name(title or folder.name, "project")
    if folder.parent == workspace.projects_folder and folder.name == _name_for(folder.name):
        return _list(workspace, owner, Listing(folder.name, title, None, False), "Brought the project in")
    reserved = _reserved_folder(workspace, title)
    try:
        return _list(workspace, owner, Listing(reserved.name, title, str(folder), False), f"Brought in {folder}")
    finally:
        reserved.rmdir()


def rename(workspace: Workspace, actor: str, project: Listing, title: str) -> None:
    """Give a project another title. Its addresses stay."""
    with workspace.changing() as tx:
        projects.change(tx, project.name, title=checked_name(title, "project"))
        log(tx, actor, project.name, f"Renamed the project from {project.title}")


def set_archived(workspace: Workspace, actor: str, project: Listing, *, archived: bool) -> None:
    """Archive a project, which stops its work and keeps it from changing, or take it out of the archive."""
    if archived:
        with ProjectStorage(workspace.folder_of(project)) as storage:
            stop(storage)
            with storage.database.writing() as tx:
                for machine in machines.read_all(tx):
                    if machine.kind == "llm":
                        machines.stop(tx, machine, "It was stopped when the project was archived.")
    with workspace.changing() as tx:
        projects.change(tx, project.name, archived=archived)
        log(tx, actor, project.name, "Archived the project" if archived else "Took the project out of the archive")


def delete(workspace: Workspace, actor: str, project: Listing, close: Callable[[], object] = bool) -> None:
    """Delete a project for good. One that was brought in is only taken off the list. `close` ends its serving."""
    with workspace.changing() as tx:
        log(tx, actor, project.name, "Took the project off the list" if project.outside else "Deleted the project")
        projects.remove(tx, project.name)
    close()
    if not project.outside:
        folder, url = workspace.folder_of(project), None
        with suppress(CrewlabelError):  # a damaged project can be deleted too
            url = read_manifest(folder)["database"]
        _erase(workspace, folder, url)


def record_addresses(workspace: Workspace, project: Listing, storage: ProjectStorage) -> None:
    """Tell a project where it is served, so that its links lead into the workspace."""
    with workspace.database.autocommit() as tx:
        row = setup.read(tx)
    if row.local_url:
        local, public = (url and Urls(url).project(project.name).root for url in (row.local_url, row.public_url))
        record_address(storage, local or "", public or "")


def read_log(workspace: Workspace, project: str | None, before: int | None = None) -> list[LogEntry]:
    """Return a page of the log, newest first, of one project or of the whole workspace."""
    with workspace.database.reading() as tx:
        return projects.read_log(tx, project, before, LOG_PAGE)


def _list(workspace: Workspace, owner: Account | None, project: Listing, change: str) -> Listing:
    with ProjectStorage(workspace.folder_of(project)) as storage:
        record_addresses(workspace, project, storage)
    with workspace.changing() as tx:
        if projects.named(tx, project.name):
            raise InputError(f"The workspace has a project {project.name!r} already. Rename the folder.")
        projects.add(tx, project)
        if owner:
            projects.set_member(tx, project.name, owner.id, "owner")
        log(tx, owner.name if owner else COMMAND, project.name, change)
    return project


def _name_for(title: str) -> str:
    letters = unicodedata.normalize("NFKD", title.casefold()).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "-", letters)[:_LONGEST_NAME].strip("-") or "project"


def _reserved_folder(workspace: Workspace, title: str) -> Path:
    """Make an empty folder with a name that no project has. Making it keeps others from taking that name."""
    name = _name_for(title)
    workspace.projects_folder.mkdir(exist_ok=True)
    for each in chain([name], (f"{name}-{number}" for number in count(2))):
        if not find(workspace, each):
            with suppress(FileExistsError):
                (workspace.projects_folder / each).mkdir()
                break
    return workspace.projects_folder / each


def _erase(workspace: Workspace, folder: Path, url: str | None) -> None:
    # The folder goes last, since it alone names the schema.
    if url and workspace.database_url:
        with workspace.changing() as tx:
            setup.drop_schema(tx, url)
    shutil.rmtree(folder, ignore_errors=True)
