"""What a workspace's home shows of each project."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from crewlabel.errors import CrewlabelError
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.next_step import attention
from crewlabel.project.status import read_status
from crewlabel.store.workspace import projects
from crewlabel.store.workspace.accounts import Account
from crewlabel.store.workspace.projects import Listing, Role
from crewlabel.workspace.storage import Workspace


@dataclass(frozen=True)
class Summary:
    """A project's progress, or the `problem` that keeps it from being opened. `accuracy` is its worst question's."""

    items: int = 0
    voted_items: int = 0
    votes: int = 0
    accuracy: float | None = None
    certified: bool = False
    stopped: bool = False
    attention: list[str] = field(default_factory=list)
    problem: str | None = None


def summarize(opened: AbstractContextManager[tuple[ProjectStorage, object]]) -> Summary:
    """Return the summary of the project whose storage `opened` yields, as a catalog's does."""
    try:
        with opened as (storage, _):
            status = read_status(storage, quick=True)
    except (CrewlabelError, OSError) as error:
        return Summary(problem=str(error))
    accuracies = [own.estimated_accuracy for own in status.questions if own.estimated_accuracy is not None]
    return Summary(
        status.items,
        status.voted_items,
        status.votes,
        min(accuracies, default=None),
        bool(status.finishing and status.finishing.certificate),
        status.stopped is not None,
        attention(status),
    )


def projects_of(workspace: Workspace, account: Account) -> list[tuple[Listing, Role]]:
    """Return the projects that somebody may open, each with their role. Labelers are not shown archived ones."""
    with workspace.database.reading() as tx:
        roles = {member.project: member.role for member in projects.read_members(tx, account=account.id)}
        listed = sorted(projects.read_all(tx), key=lambda project: project.title.casefold())
    found: list[tuple[Listing, Role | None]] = [
        (own, "owner" if account.admin else roles.get(own.name)) for own in listed
    ]
    return [(project, role) for project, role in found if role and not (project.archived and role == "labeler")]
