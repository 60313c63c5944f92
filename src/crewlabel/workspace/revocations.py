"""Ending the links to a project when somebody loses their rights in the workspace.

The links lie in the project's own database, which may be out of reach. So what has to end is noted together with the
change of rights, and a project is served only once that has been carried out.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from crewlabel.errors import CrewlabelError
from crewlabel.project.classifier.tokens import end_tokens_of
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers import invitations
from crewlabel.store.engine.database import Transaction
from crewlabel.store.workspace import projects, revocations
from crewlabel.store.workspace.revocations import Revocation
from crewlabel.workspace.storage import Workspace

BY_LINK = "An owner's link"  # what the log calls whoever holds one


def end_links(storage: ProjectStorage, due: Sequence[Revocation]) -> None:
    """End a project's links as `due` says."""
    for kind in ("removed", "disabled"):
        if own := [each for each in due if each.kind == kind]:
            names, numbers = [each.name for each in own], [each.labeler for each in own]
            invitations.end_links(storage, names, numbers, revoked=kind == "removed")
    if owners := [each.name for each in due if each.kind == "owner"]:
        end_owners_access(storage, owners)


def end_owners_access(storage: ProjectStorage, names: Iterable[str]) -> None:
    """End the predict tokens that these former owners made, and all owner's links, since they may have made some.

    The tokens that were made with such a link end too.
    """
    invitations.revoke_owner_links(storage)
    end_tokens_of(storage, {*names, BY_LINK})


def apply_pending(tx: Transaction, project: str, storage: ProjectStorage) -> None:
    """End the links that wait for it in one project. If that fails, the transaction keeps them waiting."""
    end_links(storage, revocations.take(tx, project))


def pending_projects(workspace: Workspace) -> set[str]:
    """Return the names of the projects in which links wait to be ended."""
    with workspace.database.autocommit() as tx:
        return revocations.pending_projects(tx)


def apply_pending_where_possible(workspace: Workspace) -> None:
    """End the links that wait for it, in each project that can be opened."""
    for name in pending_projects(workspace):
        with suppress(CrewlabelError), workspace.changing(slow=True) as tx:
            if project := projects.named(tx, name):
                with ProjectStorage(workspace.folder_of(project)) as storage:
                    apply_pending(tx, name, storage)
