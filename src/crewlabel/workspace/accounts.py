"""What admins do with accounts: inviting, giving new links, and changing rights."""

from dataclasses import dataclass

from crewlabel.errors import InputError, NotFound
from crewlabel.project.settings.names import checked_name
from crewlabel.store.engine.database import Transaction
from crewlabel.store.people import name_key
from crewlabel.store.workspace import accounts, projects, revocations
from crewlabel.store.workspace.accounts import Account
from crewlabel.store.workspace.revocations import Revocation
from crewlabel.workspace import password_links
from crewlabel.workspace.projects import COMMAND
from crewlabel.workspace.revocations import apply_pending_where_possible
from crewlabel.workspace.storage import Workspace, log


@dataclass(frozen=True)
class AccountLink:
    """A link with which somebody chooses their password. It works once."""

    name: str
    link: str


def checked_account_name(name: str) -> str:
    """Return the name without outer spaces, or raise InputError if it cannot name an account."""
    if name_key(name) == name_key(COMMAND):
        raise InputError(f"{COMMAND!r} is what the log calls a command. Choose another name.")
    return checked_name(name, "person")


def read_accounts(workspace: Workspace) -> list[Account]:
    """Return all accounts, by name."""
    with workspace.database.reading() as tx:
        return accounts.read_all(tx)


def invite(workspace: Workspace, actor: str, name: str, *, admin: bool = False) -> AccountLink:
    """Add an account, and return its link."""
    with workspace.changing() as tx:
        if known := accounts.named(tx, name):
            raise InputError(f"There is an account {known.name!r} already. Give it a new link, or choose another name.")
        account = accounts.add(tx, checked_account_name(name), admin=admin)
        log(tx, actor, None, f"Added the account {account.name}{' as an admin' * admin}")
        return AccountLink(account.name, password_links.issue(workspace, tx, actor, account))


def reset_link(workspace: Workspace, actor: str, name: str) -> AccountLink:
    """Return a link that sets a new password. It ends earlier links; the old password works until it is used."""
    with workspace.changing() as tx:
        account = _named(tx, name)
        if account.disabled:
            raise InputError(f"The account {account.name!r} is disabled. Enable it first.")
        if account.name == actor:  # or a session alone would be enough to set a password
            raise InputError("You cannot make a link for your own account. Ask another admin.")
        log(tx, actor, None, f"Made a link that sets the password of {account.name}")
        return AccountLink(account.name, password_links.issue(workspace, tx, actor, account))


def change_account(
    workspace: Workspace, actor: str, name: str, *, admin: bool | None = None, disabled: bool | None = None
) -> None:
    """Make somebody an admin or not, and disable or enable their account. None leaves either as it is."""
    with workspace.changing() as tx:
        account = _named(tx, name)
        memberships = projects.read_members(tx, account=account.id)
        roles = {member.project: member.role for member in memberships}
        is_leaving = disabled and not account.disabled
        for project in projects.read_all(tx):
            if is_leaving if roles.get(project.name) == "owner" else account.admin and (is_leaving or admin is False):
                revocations.add(tx, Revocation(project.name, "owner", account.name))
        for member in memberships if is_leaving else []:
            revocations.add(tx, Revocation(member.project, "disabled", account.name, member.labeler))
        if admin is not None:
            accounts.change(tx, account.id, admin=admin)
            log(tx, actor, None, f"Made {account.name} {'an admin' if admin else 'an ordinary account'}")
        if disabled is not None:
            accounts.change(tx, account.id, disabled=disabled)
            log(tx, actor, None, f"{'Disabled' if disabled else 'Enabled'} the account {account.name}")
        if disabled:
            accounts.end_tokens(tx, account.id, "session", "link")
        if account.admin and not accounts.has_admin(tx):
            raise InputError("That would leave the workspace without an admin. Make somebody else one first.")
        projects.end_lapsed_rights(tx)
    apply_pending_where_possible(workspace)


def _named(tx: Transaction, name: str) -> Account:
    if (account := accounts.named(tx, name)) is None:
        raise NotFound(f"There is no account {name!r}. Take a name from their list.")
    return account
