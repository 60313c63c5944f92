"""Ending the links to a project when somebody loses their rights in the workspace.

The links lie in the project's own database, which may be out of reach. So what has to end is noted together with the
change of rights, and a project is served only once that has been carried out.
"""

from collections.abc import Sequence
from contextlib import suppress

from crewlabel.errors import CrewlabelError
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers import invitations
from crewlabel.store.engine.database import Transaction
from crewlabel.store.workspace import endings, projects
from crewlabel.store.workspace.endings import Ending
from crewlabel.workspace.storage import Workspace


def end_links(storage: ProjectStorage, due: Sequence[Ending]) -> None:
    """End a project's links as `due` says."""
    for kind in ("removed", "disabled"):
        if own := [ending for ending in due if ending.kind == kind]:
            names, numbers = [ending.name for ending in own], [ending.labeler for ending in own]
            invitations.end_links(storage, names, numbers, revoked=kind == "removed")
    if any(ending.kind == "owner" for ending in due):  # they may have made some
        invitations.revoke_owner_links(storage)


def carry_out(tx: Transaction, project: str, storage: ProjectStorage) -> None:
    """End the links that wait for it in one project. If that fails, the transaction keeps them waiting."""
    end_links(storage, endings.take(tx, project))


def waiting_projects(workspace: Workspace) -> set[str]:
    """Return the names of the projects in which links wait to be ended."""
    with workspace.database.autocommit() as tx:
        return endings.waiting_projects(tx)


def carry_out_where_possible(workspace: Workspace) -> None:
    """End the links that wait for it, in each project that can be opened."""
    for name in waiting_projects(workspace):
        with suppress(CrewlabelError), workspace.changing(slow=True) as tx:
            if project := projects.named(tx, name):
                with ProjectStorage(workspace.folder_of(project)) as storage:
                    carry_out(tx, name, storage)
