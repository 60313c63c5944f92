"""A workspace's list of projects, with their members, their API tokens and the log."""

import secrets
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, delete, exists, insert, select, update

from crewlabel.store.engine.database import Transaction
from crewlabel.store.people import digest_of
from crewlabel.store.workspace.accounts import COLUMNS, Account
from crewlabel.store.workspace.schema import accounts, api_tokens, log, members, projects, role_links

Role = Literal["owner", "reviewer", "labeler"]


class Listing(NamedTuple):
    """A project's row. The `projects` table in schema.py explains the fields."""

    name: str
    title: str
    outside: str | None
    archived: bool


class Member(NamedTuple):
    """An account's role in a project, and their number among its labelers."""

    project: str
    role: Role
    labeler: int | None
    account: Account


class ApiToken(NamedTuple):
    """An API token, with the name of the account that it acts for."""

    id: int
    title: str
    made_at: float
    account: str


class LogEntry(NamedTuple):
    """One change. `project` is the title that it had then, or None for a change to the workspace itself."""

    id: int
    made_at: float
    actor: str
    project: str | None
    change: str


def read_all(tx: Transaction) -> list[Listing]:
    """Return all projects, by name."""
    return [Listing._make(row) for row in tx.execute(select(projects).order_by(projects.c.name))]


def named(tx: Transaction, name: str) -> Listing | None:
    """Return the project with this name, or None."""
    row = tx.execute(select(projects).where(projects.c.name == name)).first() if name.isprintable() else None
    return None if row is None else Listing._make(row)


def add(tx: Transaction, project: Listing) -> None:
    """List a project."""
    tx.execute(insert(projects).values(project._asdict()))


def change(tx: Transaction, name: str, **values: object) -> None:
    """Set columns of a project."""
    tx.execute(update(projects).where(projects.c.name == name).values(**values))


def remove(tx: Transaction, name: str) -> None:
    """Take a project off the list, with its members and API tokens."""
    tx.execute(delete(projects).where(projects.c.name == name))


def read_members(tx: Transaction, project: str | None = None, account: int | None = None) -> list[Member]:
    """Return the memberships in one project, of one account, or both."""
    query = select(*members.c["project", "role", "labeler"], *COLUMNS).join(accounts).order_by(accounts.c.name_key)
    if project is not None:
        query = query.where(members.c.project == project)
    if account is not None:
        query = query.where(members.c.account == account)
    return [Member(row[0], row[1], row[2], Account(*row[3:])) for row in tx.execute(query)]


def set_member(tx: Transaction, project: str, account: int, role: Role | None, labeler: int | None = None) -> None:
    """Give an account a role in a project, or none."""
    tx.execute(delete(members).filter_by(project=project, account=account))
    if role:
        tx.execute(insert(members).values(project=project, account=account, role=role, labeler=labeler))


def end_lapsed_rights(tx: Transaction) -> None:
    """Delete the API tokens and role links whose makers are no owners of that project any more."""
    for table, maker in ((api_tokens, api_tokens.c.account), (role_links, role_links.c.issuer)):
        owns = exists().where(members.c.project == table.c.project, members.c.account == maker).correlate(table)
        has_right = ~accounts.c.disabled & (accounts.c.admin | owns.where(members.c.role == "owner"))
        tx.execute(delete(table).where(~exists().where(accounts.c.id == maker, has_right).correlate(table)))


def issue_api_token(tx: Transaction, project: str, account: int, title: str, now: float) -> str:
    """Store and return a new API token."""
    token = secrets.token_hex(20)
    values = {"project": project, "account": account, "title": title, "made_at": now}
    tx.execute(insert(api_tokens).values(digest=digest_of(token), **values))
    return token


def read_api_tokens(tx: Transaction, project: str) -> list[ApiToken]:
    """Return a project's API tokens, oldest first."""
    query = select(*api_tokens.c["id", "title", "made_at"], accounts.c.name).join(accounts)
    return [
        ApiToken._make(row)
        for row in tx.execute(query.where(api_tokens.c.project == project).order_by(api_tokens.c.id))
    ]


def api_token_holder(tx: Transaction, project: str, token: str) -> tuple[str, Account] | None:
    """Return the title of one of a project's API tokens, and its account unless that is disabled."""
    is_own: ColumnElement[bool] = (api_tokens.c.digest == digest_of(token)) & (api_tokens.c.project == project)
    row = tx.execute(select(api_tokens.c.title, *COLUMNS).join(accounts).where(is_own, ~accounts.c.disabled)).first()
    return None if row is None else (row[0], Account(*row[1:]))


def end_api_token(tx: Transaction, number: int) -> None:
    """Delete an API token."""
    tx.execute(delete(api_tokens).where(api_tokens.c.id == number))


def log_change(tx: Transaction, actor: str, project: Listing | None, change: str, now: float) -> None:
    """Add an entry to the log."""
    about = {"project": project.name, "project_title": project.title} if project else {}
    tx.execute(insert(log).values(made_at=now, actor=actor, change=change, **about))


def read_log(tx: Transaction, project: str | None, before: int | None, count: int) -> list[LogEntry]:
    """Return the newest entries before one, of a project or else of the whole workspace."""
    query = select(*log.c["id", "made_at", "actor", "project_title", "change"]).order_by(log.c.id.desc()).limit(count)
    if project is not None:
        query = query.where(log.c.project == project)
    return [LogEntry._make(row) for row in tx.execute(query if before is None else query.where(log.c.id < before))]
