"""The links that have to end in projects' own databases, which a workspace's transaction does not reach."""

from typing import Literal, NamedTuple

from sqlalchemy import delete, insert, select

from crewlabel.store.engine.database import Transaction
from crewlabel.store.workspace.schema import endings


class Ending(NamedTuple):
    """An ending's row. The `endings` table in schema.py explains the fields."""

    project: str
    kind: Literal["owner", "disabled", "removed"]
    name: str
    labeler: int | None = None


def add(tx: Transaction, ending: Ending) -> None:
    """Note links that have to end."""
    tx.execute(insert(endings).values(ending._asdict()))


def waiting_projects(tx: Transaction) -> set[str]:
    """Return the names of the projects in which links have to end."""
    return set(tx.scalars(select(endings.c.project).distinct()))


def take(tx: Transaction, project: str) -> list[Ending]:
    """Return what has to end in a project, and delete the notes."""
    taken = delete(endings).filter_by(project=project).returning(*endings.c[Ending._fields])
    return [Ending._make(row) for row in tx.execute(taken)]
