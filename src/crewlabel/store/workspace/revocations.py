"""The links that have to end in projects' own databases, which a workspace's transaction does not reach."""

from typing import Literal, NamedTuple

from sqlalchemy import delete, insert, select

from crewlabel.store.engine.database import Transaction
from crewlabel.store.workspace.schema import revocations


class Revocation(NamedTuple):
    """A revocation's row. The `revocations` table in schema.py explains the fields."""

    project: str
    kind: Literal["owner", "disabled", "removed"]
    name: str
    labeler: int | None = None


def add(tx: Transaction, revocation: Revocation) -> None:
    """Note links that have to end."""
    tx.execute(insert(revocations).values(revocation._asdict()))


def pending_projects(tx: Transaction) -> set[str]:
    """Return the names of the projects in which links have to end."""
    return set(tx.scalars(select(revocations.c.project).distinct()))


def take(tx: Transaction, project: str) -> list[Revocation]:
    """Return what has to end in a project, and delete the notes."""
    taken = delete(revocations).filter_by(project=project).returning(*revocations.c[Revocation._fields])
    return [Revocation._make(row) for row in tx.execute(taken)]
