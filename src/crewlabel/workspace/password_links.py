"""Links that set an account's password. Whoever made one could use it, so it lasts only while it gains them nothing."""

import time

from crewlabel.store.engine.database import Transaction
from crewlabel.store.workspace import accounts, projects
from crewlabel.store.workspace.accounts import Account
from crewlabel.workspace.storage import Workspace

LINK_SECONDS = 7 * 86400


def issue(workspace: Workspace, tx: Transaction, actor: str, account: Account) -> str:
    """Return a new link for an account, and end its earlier one. An `actor` without an account is a command."""
    accounts.end_tokens(tx, account.id, "link")
    issuer = accounts.named(tx, actor)
    if account.is_invited:
        accounts.change(tx, account.id, inviter=issuer and issuer.name)
    token = accounts.issue_token(tx, "link", account.id, time.time(), LINK_SECONDS, issuer)
    return workspace.links().workspace(f"welcome/{token}")


def may_issue(tx: Transaction, issuer: Account | None, account: Account) -> bool:
    """Return whether the issuer has every right that the account has. None stands for a command, which has all."""
    if issuer is None or (issuer.admin and not issuer.disabled):
        return True
    if issuer.disabled or account.admin or not account.is_invited:
        return False
    owned = {member.project for member in projects.read_members(tx, account=issuer.id) if member.role == "owner"}
    return all(member.project in owned for member in projects.read_members(tx, account=account.id))


def has_valid(tx: Transaction, account: Account) -> bool:
    """Return whether an account has a link that works."""
    return any(may_issue(tx, issuer, account) for issuer in accounts.link_issuers(tx, account.id, time.time()))
