"""The links that give a role in a project to whoever opens them. Only a token's digest is stored."""

import secrets
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, insert, select, update

from crewlabel.store.engine.database import Transaction
from crewlabel.store.people import digest_of, name_key
from crewlabel.store.workspace.projects import Role
from crewlabel.store.workspace.schema import role_links


class RoleLink(NamedTuple):
    """A link's row. The `role_links` table in schema.py explains the fields."""

    project: str
    name: str
    role: Role
    issuer: int


def issue(tx: Transaction, link: RoleLink, expires_at: float) -> str:
    """Store a link in place of the project's earlier one for that name, and return its token."""
    token = secrets.token_hex(20)
    end(tx, link.project, link.name)
    values = {"digest": digest_of(token), "name_key": name_key(link.name), "expires_at": expires_at}
    tx.execute(insert(role_links).values(**values, **link._asdict()))
    return token


def with_token(tx: Transaction, token: str, now: float) -> RoleLink | None:
    """Return the link that has this token, unless it has expired."""
    return next(iter(_valid(tx, role_links.c.digest == digest_of(token), now)), None)


def of_project(tx: Transaction, project: str, now: float) -> list[RoleLink]:
    """Return a project's links that have not expired, by name."""
    return _valid(tx, role_links.c.project == project, now)


def for_name(tx: Transaction, name: str, now: float) -> list[RoleLink]:
    """Return the links of all projects that were made for this name and have not expired."""
    return _valid(tx, role_links.c.name_key == name_key(name), now)


def set_role(tx: Transaction, link: RoleLink, role: Role) -> None:
    """Let a link give another role."""
    tx.execute(update(role_links).filter_by(project=link.project, name_key=name_key(link.name)).values(role=role))


def end(tx: Transaction, project: str, name: str) -> None:
    """Delete the project's link for this name, if it has one."""
    tx.execute(delete(role_links).filter_by(project=project, name_key=name_key(name)))


def _valid(tx: Transaction, condition: ColumnElement[bool], now: float) -> list[RoleLink]:
    query = select(*role_links.c[RoleLink._fields]).where(condition, role_links.c.expires_at >= now)
    return [RoleLink._make(row) for row in tx.execute(query.order_by(role_links.c.name_key))]
