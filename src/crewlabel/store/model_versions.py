"""Storing the published versions of a project's classifier."""

from typing import Literal, NamedTuple

from sqlalchemy import delete, insert, select, update

from crewlabel.store.engine.database import Transaction
from crewlabel.store.engine.prepared import Prepared
from crewlabel.store.schema import model_files, model_versions


class StoredVersion(NamedTuple):
    """A version's row. The `model_versions` table explains the fields."""

    number: int
    published_at: float
    accuracy: float | None
    live: bool


_ALL = Prepared(select(model_versions).order_by(model_versions.c.number))


def read_all(tx: Transaction) -> list[StoredVersion]:
    """Return the versions that are kept, oldest first."""
    return list(map(StoredVersion._make, _ALL.all(tx, {})))


def file_of(tx: Transaction, number: int, part: Literal["model", "labels"]) -> bytes:
    """Return one of a version's two files."""
    content: bytes = tx.execute(select(model_files.c[part]).where(model_files.c.number == number)).scalar_one()
    return content


def add(tx: Transaction, version: StoredVersion, model: bytes, labels: bytes) -> None:
    """Store a new version. The caller holds the project row."""
    tx.execute(insert(model_versions).values(version._asdict()))
    tx.execute(insert(model_files).values(number=version.number, model=model, labels=labels))


def set_live(tx: Transaction, number: int) -> None:
    """Make this version the only live one. The caller holds the project row."""
    tx.execute(update(model_versions).values(live=model_versions.c.number == number))


def erase(tx: Transaction, number: int) -> None:
    """Delete a version with its files."""
    for table in (model_files, model_versions):
        tx.execute(delete(table).where(table.c.number == number))
