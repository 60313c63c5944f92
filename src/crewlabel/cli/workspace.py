"""The `workspace` command, which manages a workspace's accounts and projects from the server's own machine."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from crewlabel.cli.commands import command
from crewlabel.cli.options import Yes
from crewlabel.cli.terminal import confirm, say, say_left_out
from crewlabel.errors import InputError

if TYPE_CHECKING:
    from crewlabel.workspace.storage import Workspace

WorkspaceFolder = Annotated[
    Path | None,
    Option("--workspace", metavar="DIR", help="The workspace's folder.", show_default="~/crewlabel-workspace"),
]


class Action(StrEnum):
    """What the command does."""

    LIST = "list"
    LOG = "log"
    INVITE = "invite"
    RESET_PASSWORD = "reset-password"
    BRING_IN = "bring-in"
    COPY = "copy"
    ARCHIVE = "archive"
    UNARCHIVE = "unarchive"
    DELETE = "delete"
    BACKUP = "backup"
    RESTORE = "restore"


def default_folder() -> Path:
    """Return the folder of the workspace that is used when none is named."""
    return Path.home() / "crewlabel-workspace"


@command("Hosting")
def workspace(
    action: Annotated[Action, Argument(help="What to do.")] = Action.LIST,
    name: Annotated[str | None, Argument(help="The account, project, folder or file to do it with.")] = None,
    folder: WorkspaceFolder = None,
    title: Annotated[str | None, Option(help="For bring-in and copy: what to call the project.")] = None,
    admin: Annotated[bool, Option("--admin", help="For invite: make the account an admin.")] = False,
    database: Annotated[str | None, Option(help="For restore: a PostgreSQL URL, instead of SQLite.")] = None,
    yes: Yes = False,
) -> None:
    """List a workspace's projects and accounts, reset a password, bring in a project, or back up everything."""
    from crewlabel.workspace import accounts, backups, projects
    from crewlabel.workspace.storage import Workspace

    folder, actor = folder or default_folder(), projects.COMMAND
    if name is None and action not in (Action.LIST, Action.LOG):
        raise InputError(f"The action {action} needs a name after it, as in `crewlabel workspace {action} NAME`.")
    if action == Action.RESTORE:
        say_left_out({}, backups.restore(Path(name or ""), folder, database))
        return say(f"Restored the workspace in {folder}.")
    with Workspace(folder) as space:
        if name is None or action in (Action.LIST, Action.LOG):
            return _print_list(space) if action == Action.LIST else _print_log(space, name)
        if action == Action.INVITE:
            print(accounts.invite(space, actor, name, admin=admin).link)
        elif action == Action.RESET_PASSWORD:
            print(accounts.reset_link(space, actor, name).link)
        elif action == Action.BACKUP:
            say_left_out({}, backups.back_up(space, Path(name)))
            say(f"Wrote the backup to {name}.")
        elif action == Action.BRING_IN:
            if Path(name).is_file():
                added = projects.restore(space, None, title or Path(name).stem, Path(name))
            else:
                added = projects.bring_in(space, None, Path(name), title)
            print(space.links().project(added.name).owner())
        elif action == Action.COPY:
            source = projects.named(space, name)
            print(
                space.links()
                .project(projects.copy(space, None, source, title or f"Copy of {source.title}").name)
                .owner()
            )
        elif action == Action.DELETE:
            project = projects.named(space, name)
            confirm(f"Delete {project.title} for good, with all its votes?", yes=yes or project.outside is not None)
            projects.delete(space, actor, project)
            say(f"Took {name} off the list. Its folder stays." if project.outside else f"Deleted {name}.")
        else:
            projects.set_archived(space, actor, projects.named(space, name), archived=action == Action.ARCHIVE)
    return None


def _print_list(space: "Workspace") -> None:
    from crewlabel.workspace.accounts import read_accounts
    from crewlabel.workspace.projects import read_projects

    for project in read_projects(space):
        print(f"project  {project.name}  {project.title}  {space.folder_of(project)}{'  archived' * project.archived}")
    for account in read_accounts(space):
        marks = {"admin": account.admin, "invited": account.is_invited, "disabled": account.disabled}
        print("  ".join(["account", account.name, *(mark for mark, holds in marks.items() if holds)]))


def _print_log(space: "Workspace", project: str | None) -> None:
    from datetime import UTC, datetime

    from crewlabel.workspace.projects import named, read_log

    before = None
    while entries := read_log(space, project and named(space, project).name, before):
        for entry in entries:
            time = datetime.fromtimestamp(entry.made_at, UTC).isoformat(timespec="seconds")
            print(time, entry.actor, entry.project or "-", entry.change, sep="\t")
        before = entries[-1].id
