"""Storing and reading items. An item's number is its row in the features, and never changes."""

import hashlib
import json
import os
import secrets
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Row, bindparam, delete, func, literal, or_, select, update

from crewlabel.formats.storable import UNSTORABLE
from crewlabel.formats.tables.columns import BOOKKEEPING_COLUMNS
from crewlabel.formats.tables.table import plain_name
from crewlabel.items import ITEM_KINDS, ItemKind, Part
from crewlabel.items.base import joined
from crewlabel.models.arrays import Mask
from crewlabel.store.engine.bulk import Columns, batched, execute_each, insert_columns
from crewlabel.store.engine.database import Transaction
from crewlabel.store.engine.prepared import Prepared
from crewlabel.store.project_row import note_edit, read_setup
from crewlabel.store.schema import items, leases, project

_BATCH = 10_000
_LAST = select(func.max(items.c.id)).scalar_subquery()
_HIDDEN_FROM = select(project.c.hidden_from).scalar_subquery()
# Items are hidden until their addition is whole. The sum keeps the planner from choosing an index for this condition.
IS_ADDED = or_(_HIDDEN_FROM.is_(None), items.c.id + 0 < _HIDDEN_FROM)
_STORED = items.c["name", "kind", "content", "digest", "fields"]
_BY_KEY = Prepared(select(items.c.id, *_STORED).where(items.c.key == bindparam("given")))
_LEASE = Prepared(select(leases.c.id).where(leases.c.labeler == bindparam("who"), leases.c.item == bindparam("number")))


@dataclass(frozen=True, slots=True)
class Item:
    """An item as it is stored.

    `content` is a file's path or a text. `digest` tells whether an item of the same name has the same content.
    `fields` has the other cells of its row by column, where they were read.
    """

    name: str
    kind: str
    content: str
    digest: str
    fields: dict[str, str] | None = field(default=None, compare=False)

    @property
    def is_file(self) -> bool:
        """Whether the content is the path or address of a file."""
        return ITEM_KINDS[self.kind].file_type is not None

    @property
    def files(self) -> list[str]:
        """The paths or addresses of the item's files."""
        return ITEM_KINDS[self.kind].files(self.content)

    def with_files(self, place_of: Callable[[str], str]) -> "Item":
        """Return the item with each of its files at another place."""
        if not (files := self.files):
            return self
        return replace(self, content=ITEM_KINDS[self.kind].with_files(self.content, list(map(place_of, files))))

    @property
    def text(self) -> str:
        """The item's text, which is empty for most kinds."""
        return ITEM_KINDS[self.kind].text(self.content)

    def columns(self, shown: Sequence[str]) -> list[Part]:
        """Return the item's cells in these columns, each under its column's name."""
        return [Part(name, self.fields[name]) for name in shown if self.fields and name in self.fields]

    def as_seen(self, shown: Sequence[str]) -> "Item":
        """Return the item as encoders get it, which for a text is below the `shown` columns."""
        kind, content = ITEM_KINDS[self.kind].with_columns(self.content, joined(self.columns(shown)))
        return self if content == self.content else replace(self, kind=kind, content=content)


@dataclass(frozen=True)
class Description:
    """What the owner's pages show of an item."""

    name: str
    key: str
    kind: str
    text: str
    removed: bool
    fields: dict[str, str] = field(default_factory=dict)


def new_key() -> str:
    """Return a random, unguessable key for an item or a lease."""
    return secrets.token_hex(12)


def count(tx: Transaction) -> int:
    """Return the number of items, including removed ones."""
    return int(tx.execute(select(func.coalesce(_HIDDEN_FROM, _LAST + 1, 0))).scalar_one())


def hide_from(tx: Transaction, first: int | None) -> None:
    """Hide the items from this number on, or with None show all. The caller holds the lock of imports."""
    tx.execute(update(project).values(hidden_from=first))


def hidden(tx: Transaction) -> range | None:
    """Return the numbers of the hidden items, or None if no addition is unfinished."""
    first, last = tx.execute(select(_HIDDEN_FROM, func.coalesce(_LAST, -1))).one()
    return None if first is None else range(first, last + 1)


def delete_from(tx: Transaction, first: int) -> None:
    """Delete the hidden items from this number on."""
    tx.execute(delete(items).where(items.c.id >= first, ~IS_ADDED))


def append(tx: Transaction, new: Sequence[Item], first: int) -> None:
    """Add items, numbered from `first` on. The caller holds the lock of imports, unless the project is new."""
    for batch in batched(range(len(new))):
        own = [new[place] for place in batch]
        columns: Columns = {
            "id": [first + place for place in batch],
            "key": [new_key() for _ in own],
            **{name: [getattr(item, name) for item in own] for name in ("name", "kind", "content", "digest")},
            "fields": [json.dumps(item.fields) if item.fields else None for item in own],
        }
        insert_columns(tx, items, columns, taken=0, removed=False)


def set_column(tx: Transaction, name: str, values: Mapping[int, object]) -> None:
    """Give items new values, by item number, in one of the columns that schema.py explains."""
    statement = update(items).where(items.c.id == bindparam("number"))
    execute_each(tx, statement, ({"number": number, name: value} for number, value in values.items()))


def read_all(tx: Transaction) -> list[Item]:
    """Return all items in the order of their numbers, including removed ones."""
    query = select(*items.c["name", "kind", "content", "digest"]).where(IS_ADDED).order_by(items.c.id)
    return [Item(*row) for row in tx.execute(query)]


def resembling(tx: Transaction, given: Sequence[Item]) -> dict[int, Item]:
    """Return by number, in order, at least the items that share a name, a content or a file with one of these.

    Removed ones count. The time does not grow with the project.
    """
    query = select(items.c.id, *_STORED).where(IS_ADDED)
    rows: Iterable[Row[Any]]
    if len(given) >= count(tx):
        rows = tx.execute(query)
    else:
        lookups = [
            (query, items.c.name, [own.name for own in given]),
            (query, items.c.digest, [own.digest for own in given if own.content]),
        ]
        for kind in {own.kind for own in given if own.is_file}:
            paths = [path for own in given if own.kind == kind for path in (own.content, os.path.normpath(own.content))]
            # A partial index is used only for a value that the planner sees.
            lookups.append((query.where(items.c.kind == literal(kind, literal_execute=True)), items.c.content, paths))
        rows = chain.from_iterable(
            tx.execute(among.where(column.in_(batch)))
            for among, column, values in lookups
            for batch in batched(list(set(values)))
        )
    return dict(sorted({row.id: Item(*row[1:]) for row in rows}.items()))


def texts(tx: Transaction) -> dict[str, str]:
    """Return every item's text by its name, in the order of their numbers. It is empty for most kinds."""
    query = select(*items.c["name", "kind", "content"]).where(IS_ADDED).order_by(items.c.id)
    rows = tx.execute(query.execution_options(yield_per=_BATCH))
    return {name: ITEM_KINDS[kind].text(content) for name, kind, content in rows}


def read(tx: Transaction, numbers: Sequence[int]) -> list[Item]:
    """Return the items with these numbers, in the order given. Pass a few thousand numbers at most."""
    query = select(items.c.id, *_STORED).where(items.c.id.in_(numbers))
    found = {row.id: Item(*row[1:]) for row in tx.execute(query)}
    return [found[number] for number in numbers]


def names_of(tx: Transaction, numbers: Iterable[int]) -> dict[int, str]:
    """Return the names of these items, by number."""
    query = select(*items.c["id", "name"])
    return {row.id: row.name for own in batched(list(numbers)) for row in tx.execute(query.where(items.c.id.in_(own)))}


def first_kind(tx: Transaction) -> ItemKind:
    """Return the kind of the first item, which stands for the project's."""
    return ITEM_KINDS[read(tx, [0])[0].kind]


def read_many(tx: Transaction, numbers: Sequence[int]) -> Iterator[Item]:
    """Yield the items with these numbers, in the order given."""
    for batch in batched(numbers):
        yield from read(tx, batch)


def shown_columns(tx: Transaction) -> list[str]:
    """Return the other columns that labelers see."""
    return list(read_setup(tx).get("shown_columns", []))


def read_as_seen(tx: Transaction, numbers: Sequence[int]) -> list[Item]:
    """Return these items as encoders get them."""
    shown = shown_columns(tx)
    return [item.as_seen(shown) for item in read(tx, numbers)]


def column(tx: Transaction, name: str) -> list[str]:
    """Return every item's cell in one of the other columns, in the order of their numbers."""
    query = select(items.c.fields).where(IS_ADDED).order_by(items.c.id).execution_options(yield_per=_BATCH)
    return [(fields or {}).get(name, "") for fields in tx.scalars(query)]


def copies(tx: Transaction) -> dict[int, int]:
    """Return for each item that is a copy the first item that is just like it."""
    query = select(*items.c["id", "copy_of"]).where(items.c.copy_of.is_not(None), IS_ADDED)
    return {row.id: row.copy_of for row in tx.execute(query)}


def distinguishing_cells(fields: Mapping[str, str] | None, shown: Sequence[str]) -> dict[str, str]:
    """Return the cells that can make an item differ from another: all but bookkeeping that labelers do not see."""
    return {name: cell for name, cell in (fields or {}).items() if name in shown or not _is_bookkeeping(name)}


@lru_cache(1024)
def _is_bookkeeping(column: str) -> bool:
    return plain_name(column) in BOOKKEEPING_COLUMNS


def find_copies(tx: Transaction, new: Sequence[Item] | None = None) -> dict[int, int | None]:
    """Return for each item the first with the same content and telling cells, or None, where that is not yet stored.

    With `new` items, which count as if they had been added, only those with the content of one of them are looked at.
    """
    shown, first, changes = shown_columns(tx), dict[object, int](), {}
    kinds = [name for name, kind in ITEM_KINDS.items() if kind.default_encoder]  # the others have no content to compare
    query = select(*items.c["id", "copy_of", "digest", "fields"]).where(items.c.kind.in_(kinds), IS_ADDED)
    query, total = query.order_by(items.c.id).execution_options(yield_per=_BATCH), count(tx)
    coming = [(at, None, own.digest, own.fields) for at, own in enumerate(new or (), total) if own.kind in kinds]
    digests = batched(list({digest for _, _, digest, _ in coming}))
    queries = [query] if new is None or len(new) >= total else [query.where(items.c.digest.in_(own)) for own in digests]
    stored = chain.from_iterable(map(tx.execute, queries))
    for number, marked, digest, fields in chain(stored, coming):
        cells = distinguishing_cells(fields, shown) if fields else None
        # By a digest, so that not all items' cells are in memory at once.
        key = hashlib.sha256(json.dumps([digest, cells], sort_keys=True).encode()).digest() if cells else digest
        original = first.setdefault(key, number)
        if (found := None if original == number else original) != marked:
            changes[number] = found
    return changes


def even_sample(tx: Transaction, most: int) -> list[Item]:
    """Return up to `most` items, evenly spread over all."""
    total = count(tx)
    return read_as_seen(tx, range(0, total, max(1, -(-total // most))))


def file_paths(tx: Transaction) -> Iterator[str]:
    """Return an iterator over the paths of all items' files."""
    query = select(*items.c["kind", "content"]).where(_has_files(), IS_ADDED).execution_options(yield_per=_BATCH)
    return (path for kind, content in tx.execute(query) for path in ITEM_KINDS[kind].files(content))


def files_among(tx: Transaction, numbers: Iterable[int]) -> dict[int, Item]:
    """Return by number those of a few items that exist, have files and are not removed."""
    query = select(*items.c["id", "name", "kind", "content", "digest"]).where(items.c.id.in_(list(numbers)))
    return {row.id: Item(*row[1:]) for row in tx.execute(query.where(_has_files(), ~items.c.removed, IS_ADDED))}


def names_and_keys(tx: Transaction) -> tuple[list[str], list[str]]:
    """Return the names and the keys of all items, in the order of their numbers."""
    rows = tx.execute(select(*items.c["name", "key"]).where(IS_ADDED).order_by(items.c.id)).all()
    return [row.name for row in rows], [row.key for row in rows]


def taken(tx: Transaction) -> list[int]:
    """Return the numbers of the items on which a vote or a lease fills a place under the cap."""
    return list(tx.scalars(select(items.c.id).where(items.c.taken > 0)))


def removed(tx: Transaction) -> list[int]:
    """Return the numbers of the removed items, in order."""
    return list(tx.scalars(select(items.c.id).where(items.c.removed).order_by(items.c.id)))


def kept(tx: Transaction) -> Mask:
    """Return a mask of the items that are not removed."""
    mask = np.ones(count(tx), dtype=bool)
    mask[removed(tx)] = False
    return mask


def set_removed(tx: Transaction, numbers: Sequence[int], removed: bool) -> None:
    """Mark items as removed, or restore them. The caller holds the project row."""
    if numbers:
        note_edit(tx)
        set_column(tx, "removed", dict.fromkeys(numbers, removed))


def numbers(tx: Transaction, names: Sequence[str]) -> dict[str, int]:
    """Return the number of each named item that exists, by name."""
    found: dict[str, int] = {}
    for start in range(0, len(names), 1000):
        batch = [name for name in names[start : start + 1000] if not UNSTORABLE.search(name)]
        query = select(*items.c["name", "id"]).where(items.c.name.in_(batch), IS_ADDED)
        found |= {row.name: row.id for row in tx.execute(query)}
    return found


def containing(tx: Transaction, words: Sequence[str], said: Mapping[int, list[str]]) -> list[int]:
    """Return the items whose id, text, other cells or the texts `said` of them hold each word, in any case."""
    query = select(*items.c["id", "name", "kind", "content", "fields"])
    wanted = [folded(word) for word in words]
    rows = tx.execute(query.where(IS_ADDED).execution_options(yield_per=_BATCH))
    # Not in SQL, since SQLite knows the cases of ASCII letters only.
    texts = (
        (
            number,
            folded("\n".join([name, ITEM_KINDS[kind].text(content), *(fields or {}).values(), *said.get(number, ())])),
        )
        for number, name, kind, content, fields in rows
    )
    return [number for number, text in texts if all(word in text for word in wanted)]


def folded(text: str) -> str:
    """Return a text as a search compares it."""
    return unicodedata.normalize("NFKC", text).casefold()


def by_name(tx: Transaction) -> list[int]:
    """Return the numbers of all items, in the order of their ids."""
    return list(tx.scalars(select(items.c.id).where(IS_ADDED).order_by(items.c.name)))


def by_key(tx: Transaction, key: str) -> tuple[int, Item] | None:
    """Return the number and the item that has this key, or None."""
    row = _BY_KEY.first(tx, {"given": key})
    return None if row is None else (row.id, Item(*row[1:]))


def described(tx: Transaction, numbers: Iterable[int]) -> dict[int, Description]:
    """Return the descriptions of these items, by number."""
    query = select(*items.c["id", "name", "key", "kind", "content", "removed", "fields"])
    return {
        number: Description(name, key, kind, ITEM_KINDS[kind].text(content), is_removed, fields or {})
        for batch in batched(list(numbers))
        for number, name, key, kind, content, is_removed, fields in tx.execute(query.where(items.c.id.in_(batch)))
    }


def was_leased(tx: Transaction, labeler: int, item: int) -> bool:
    """Return whether the labeler has a lease on the item, in any state."""
    return _LEASE.first(tx, {"who": labeler, "number": item}) is not None


def _has_files() -> ColumnElement[bool]:
    return items.c.kind.in_([name for name, kind in ITEM_KINDS.items() if kind.has_files])
