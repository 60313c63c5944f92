"""The routes and pages for admins: accounts, the log, and the backup of everything."""

from pathlib import Path
from typing import Any

from fastapi import Request, Response

from crewlabel.operations.fields import RequestModel
from crewlabel.web.downloads import download
from crewlabel.web.rendering import render
from crewlabel.web.routing import Position
from crewlabel.web.workspace.access import Admin, ThisWorkspace, routers
from crewlabel.workspace import accounts, backups, projects
from crewlabel.workspace.accounts import AccountLink

router, pages = routers()


class Named(RequestModel):
    """The name of an account."""

    name: str


class Rights(Named):
    """What to change of an account. None leaves a right as it is."""

    admin: bool | None = None
    disabled: bool | None = None


@pages.get("/accounts")
def accounts_page(workspace: ThisWorkspace, request: Request, account: Admin) -> Response:
    """Show all accounts."""
    return render(request, "workspace/accounts.html", account=account, accounts=accounts.read_accounts(workspace))


@router.post("/accounts/add")
def add_account(workspace: ThisWorkspace, account: Admin, body: Rights) -> AccountLink:
    """Add an account, and return the link with which its person chooses a password."""
    return accounts.invite(workspace, account.name, body.name, admin=bool(body.admin))


@router.post("/accounts/link")
def reset_link(workspace: ThisWorkspace, account: Admin, body: Named) -> AccountLink:
    """Return a link that sets a new password."""
    return accounts.reset_link(workspace, account.name, body.name)


@router.post("/accounts/change", status_code=204)
def change_account(workspace: ThisWorkspace, account: Admin, body: Rights) -> None:
    """Make somebody an admin or not, or disable or enable their account."""
    accounts.change_account(workspace, account.name, body.name, admin=body.admin, disabled=body.disabled)


@pages.get("/log")
def log_page(workspace: ThisWorkspace, request: Request, account: Admin, before: Position | None = None) -> Response:
    """Show who changed what, in the whole workspace."""
    entries = projects.read_log(workspace, None, before)
    return render(request, "workspace/log.html", account=account, entries=entries, size=projects.LOG_PAGE)


@router.get("/backup")
def backup(workspace: ThisWorkspace, _: Admin) -> Response:
    """Download the accounts and all projects as one zip file."""

    def write(folder: Path) -> tuple[Path, dict[str, Any]]:
        path = folder / "workspace.zip"
        warnings = backups.back_up(workspace, path)
        # A browser shows nothing of a download but its name.
        named = path.rename(folder / "workspace-incomplete-see-warnings.zip") if warnings else path
        return named, {"warnings": warnings}

    return download(write)
