"""Items. An item's number is its row in the features, and never changes."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import bindparam, func, insert, select, update

from crewlabel.store.database import Transaction
from crewlabel.store.schema import items, leases


@dataclass(frozen=True)
class Item:
    """`content` is a photo's path or a text. `digest` tells whether an item of the same name is the same."""

    name: str
    kind: str
    content: str
    digest: str


def new_key() -> str:
    return secrets.token_hex(12)


def count(tx: Transaction) -> int:
    return int(tx.execute(select(func.coalesce(func.max(items.c.id), -1))).scalar_one()) + 1


def append(tx: Transaction, new: Sequence[Item]) -> int:
    """Return the first new item's number. The caller holds the project row."""
    first = count(tx)
    rows = [{"id": first + i, "key": new_key(), "taken": 0, **asdict(item)} for i, item in enumerate(new)]
    if rows:
        tx.execute(insert(items), rows)
    return first


def relocate(tx: Transaction, paths: Mapping[int, str]) -> None:
    if paths:
        statement = update(items).where(items.c.id == bindparam("number")).values(content=bindparam("path"))
        tx.execute(statement, [{"number": number, "path": path} for number, path in paths.items()])


def read_all(tx: Transaction) -> list[Item]:
    query = select(*items.c["name", "kind", "content", "digest"]).order_by(items.c.id)
    return [Item(*row) for row in tx.execute(query)]


def names_and_keys(tx: Transaction) -> tuple[list[str], list[str]]:
    rows = tx.execute(select(*items.c["name", "key"]).order_by(items.c.id)).all()
    return [row.name for row in rows], [row.key for row in rows]


def taken(tx: Transaction, at_least: int = 1) -> list[int]:
    """The items with at least that many open leases and counted votes."""
    return list(tx.scalars(select(items.c.id).where(items.c.taken >= at_least)))


def leased_to(tx: Transaction, labeler: int, key: str) -> tuple[int, Item] | None:
    """The item with this key and its number, if the labeler has ever had a lease on it."""
    query = select(*items.c["id", "name", "kind", "content", "digest"]).join(leases)
    row = tx.execute(query.where(items.c.key == key, leases.c.labeler == labeler)).first()
    return None if row is None else (row.id, Item(*row[1:]))
