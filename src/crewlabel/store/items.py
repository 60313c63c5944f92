"""Storing and reading items. An item's number is its row in the features, and never changes."""

import re
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, bindparam, exists, func, insert, select, update

from crewlabel.items import ITEM_KINDS, file_kinds
from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import items, leases

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_BATCH = 10_000


@dataclass(frozen=True)
class Item:
    """An item as it is stored.

    `content` is a file's path or a text. `digest` tells whether an item of the same name has the same content.
    """

    name: str
    kind: str
    content: str
    digest: str

    @property
    def is_file(self) -> bool:
        """Whether the content is the path or address of a file."""
        return ITEM_KINDS[self.kind].file_type is not None

    @property
    def text(self) -> str:
        """The item's text, which is empty for most kinds."""
        return ITEM_KINDS[self.kind].text(self.content)


@dataclass(frozen=True)
class Description:
    """What the owner's pages show of an item."""

    name: str
    key: str
    kind: str
    text: str
    removed: bool


def new_key() -> str:
    """Return a random, unguessable key for an item or a lease."""
    return secrets.token_hex(12)


def count(tx: Transaction) -> int:
    """Return the number of items, including removed ones."""
    return int(tx.execute(select(func.coalesce(func.max(items.c.id), -1))).scalar_one()) + 1


def append(tx: Transaction, new: Sequence[Item]) -> int:
    """Add items, and return the first new item's number. The caller holds the project row."""
    first = count(tx)
    for start in range(0, len(new), _BATCH):
        batch = enumerate(new[start : start + _BATCH], first + start)
        tx.execute(
            insert(items).values(taken=0, removed=False), [{"id": n, "key": new_key(), **vars(i)} for n, i in batch]
        )
    return first


def relocate(tx: Transaction, paths: Mapping[int, str]) -> None:
    """Store new paths for items' files, given by item number."""
    if paths:
        statement = update(items).where(items.c.id == bindparam("number")).values(content=bindparam("path"))
        tx.execute(statement, [{"number": number, "path": path} for number, path in paths.items()])


def read_all(tx: Transaction) -> list[Item]:
    """Return all items in the order of their numbers, including removed ones."""
    query = select(*items.c["name", "kind", "content", "digest"]).order_by(items.c.id)
    return [Item(*row) for row in tx.execute(query)]


def read(tx: Transaction, numbers: Sequence[int]) -> list[Item]:
    """Return the items with these numbers, in the order given. Pass a few thousand numbers at most."""
    query = select(*items.c["id", "name", "kind", "content", "digest"]).where(items.c.id.in_(numbers))
    found = {row.id: Item(*row[1:]) for row in tx.execute(query)}
    return [found[number] for number in numbers]


def file_paths(tx: Transaction) -> Iterator[tuple[int, str]]:
    """Return an iterator over the number and path of every item that is a file."""
    query = select(*items.c["id", "content"]).where(_is_file()).execution_options(yield_per=_BATCH)
    return ((number, path) for number, path in tx.execute(query))


def files_among(tx: Transaction, numbers: Iterable[int]) -> dict[int, Item]:
    """Return by number those of a few items that exist, are files and are not removed."""
    query = select(*items.c["id", "name", "kind", "content", "digest"]).where(items.c.id.in_(list(numbers)))
    return {row.id: Item(*row[1:]) for row in tx.execute(query.where(_is_file(), ~items.c.removed))}


def names_and_keys(tx: Transaction, numbers: Sequence[int] | None = None) -> tuple[list[str], list[str]]:
    """Return the names and the keys of all items, or of a few thousand `numbers`, in the items' order."""
    query = select(*items.c["name", "key"]).order_by(items.c.id)
    rows = tx.execute(query if numbers is None else query.where(items.c.id.in_(numbers))).all()
    return [row.name for row in rows], [row.key for row in rows]


def taken(tx: Transaction) -> list[int]:
    """Return the numbers of the items on which a vote or a lease fills a place under the cap."""
    return list(tx.scalars(select(items.c.id).where(items.c.taken > 0)))


def removed(tx: Transaction) -> list[int]:
    """Return the numbers of the removed items, in order."""
    return list(tx.scalars(select(items.c.id).where(items.c.removed).order_by(items.c.id)))


def set_removed(tx: Transaction, numbers: Iterable[int], removed: bool) -> None:
    """Mark items as removed, or restore them. The caller holds the project row."""
    for number in numbers:
        tx.execute(update(items).where(items.c.id == number).values(removed=removed))


def numbers(tx: Transaction, names: Sequence[str]) -> dict[str, int]:
    """Return the number of each named item that exists, by name."""
    found: dict[str, int] = {}
    for start in range(0, len(names), 1000):
        batch = [name for name in names[start : start + 1000] if not _UNSTORABLE.search(name)]
        found |= {row.name: row.id for row in tx.execute(select(*items.c["name", "id"]).where(items.c.name.in_(batch)))}
    return found


def by_key(tx: Transaction, key: str) -> tuple[int, Item] | None:
    """Return the number and the item that has this key, or None."""
    row = tx.execute(select(*items.c["id", "name", "kind", "content", "digest"]).where(items.c.key == key)).first()
    return None if row is None else (row.id, Item(*row[1:]))


def described(tx: Transaction, numbers: Iterable[int]) -> dict[int, Description]:
    """Return the descriptions of these items, by number."""
    query = select(*items.c["id", "name", "key", "kind", "content", "removed"]).where(items.c.id.in_(list(numbers)))
    return {
        r.id: Description(r.name, r.key, r.kind, ITEM_KINDS[r.kind].text(r.content), r.removed)
        for r in tx.execute(query)
    }


def was_leased(tx: Transaction, labeler: int, item: int) -> bool:
    """Return whether the labeler has a lease on the item, in any state."""
    return bool(tx.scalar(select(exists().where(leases.c.labeler == labeler, leases.c.item == item))))


def _is_file() -> ColumnElement[bool]:
    return items.c.kind.in_([kind.name for kind in file_kinds()])
