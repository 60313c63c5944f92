"""Ids for the rows of a further table that has none. A text alone does not tell which known item a row is."""

from collections import Counter, defaultdict, deque
from dataclasses import replace

from crewlabel.project.folder.storage import stored_setup
from crewlabel.project.items.sources import Source
from crewlabel.store import items
from crewlabel.store.engine.database import Transaction
from crewlabel.store.items import Item, distinguishing_cells


def with_project_ids(tx: Transaction, source: Source, *, overwrite: bool) -> Source:
    """Return a source with ids that fit the project's, if they were made from its texts.

    A row gets the id of a known item that has its text and its cells. One that contradicts the item of its own id is
    another item, and gets a free id, unless it is to `overwrite` that.
    """
    setup = stored_setup(tx)
    compared = [name for name in source.other_columns if name in setup.other_columns]
    if not (source.has_made_ids and compared):
        return source

    def cells(item: Item) -> tuple[str | None, ...]:
        return tuple(map(distinguishing_cells(item.fields, setup.shown_columns).get, compared))

    stems = {_stem(item.name) for item in source.items}
    known = [item for item in items.resembling(tx, source.items).values() if _stem(item.name) in stems]
    unmatched, alike = dict[str, tuple[str | None, ...]](), defaultdict[object, deque[str]](deque)
    for item in known:
        unmatched[item.name] = cells(item)
        alike[item.digest, unmatched[item.name]].append(item.name)
    ids = {}
    for item in source.items:
        if same := alike.get((item.digest, cells(item))):
            ids[item.name] = same.popleft()
            del unmatched[ids[item.name]]
    taken, repeats = {item.name for item in known}, Counter[str]()
    for item in (item for item in source.items if item.name not in ids):
        name, stem, stored = item.name, _stem(item.name), unmatched.get(item.name)
        if stored is None or (not overwrite and _contradict(stored, cells(item))):
            while name in taken or (name != item.name and items.numbers(tx, [name])):
                repeats[stem] += 1
                name = f"{stem}-{repeats[stem] + 1}"
        taken.add(name)
        ids[item.name] = name
    return replace(source, items=[replace(item, name=ids[item.name]) for item in source.items])


def _stem(name: str) -> str:
    """Return a made id without the number that tells a repeated text from the first."""
    return name.partition("-")[0]


def _contradict(stored: tuple[str | None, ...], given: tuple[str | None, ...]) -> bool:
    return any(old and new and old != new for old, new in zip(stored, given, strict=True))
