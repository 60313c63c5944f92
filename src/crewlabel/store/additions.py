"""Storing a project's additions."""

import io
from typing import NamedTuple

from sqlalchemy import exists, func, insert, or_, select, update

from crewlabel.formats.archives.archive import Archive
from crewlabel.models.drift import UnlikeItems
from crewlabel.models.kernels import Scaling
from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import additions, decisions, predictions, votes

_ARCHIVE, _HEADER = Archive({"unlike_items": UnlikeItems, "scaling": Scaling}), {"format": 1}


class StoredAddition(NamedTuple):
    """One addition. The `additions` table in schema.py explains the fields."""

    number: int
    first: int
    size: int
    added_at: float
    abstained: bool
    sample: list[int]
    dismissed: bool
    compared: list[int] | None
    share: float | None
    drifted: bool

    @property
    def end(self) -> int:
        """The number that follows its last item's."""
        return self.first + self.size

    @property
    def is_watched(self) -> bool:
        """Whether it came after the first answers. Items that come before are all equally unknown."""
        return bool(self.sample) or self.abstained


_ROWS = select(*additions.c[StoredAddition._fields])


def read_all(tx: Transaction) -> list[StoredAddition]:
    """Return all additions, oldest first."""
    return list(map(StoredAddition._make, tx.execute(_ROWS.order_by(additions.c.number))))


def newest(tx: Transaction) -> StoredAddition | None:
    """Return the last addition, or None if there is none."""
    row = tx.execute(_ROWS.order_by(additions.c.number.desc()).limit(1)).first()
    return StoredAddition._make(row) if row else None


def dismissed(tx: Transaction) -> set[int]:
    """Return the numbers of the additions that need no attention by the owner's word."""
    return set(tx.scalars(select(additions.c.number).where(additions.c.dismissed)))


def read_unlike(tx: Transaction) -> dict[int, UnlikeItems]:
    """Return the unlike items of each addition that has drifted, by its number. Their rows are item numbers."""
    rows = tx.execute(select(*additions.c["number", "unlike"]).where(additions.c.drifted))
    return {number: _ARCHIVE.read(io.BytesIO(content), _HEADER)[1] for number, content in rows}


def has_answers(tx: Transaction) -> bool:
    """Return whether any item has a vote, a decision or a stored prediction."""
    return bool(tx.scalar(select(or_(*(exists().select_from(table) for table in (votes, decisions, predictions))))))


def add(tx: Transaction, first: int, size: int, time: float, sample: list[int], *, abstained: bool) -> None:
    """Store a new addition. The caller holds the project row."""
    number = tx.execute(select(func.coalesce(func.max(additions.c.number), 0) + 1)).scalar_one()
    values = {"first": first, "size": size, "added_at": time, "sample": sample, "abstained": abstained}
    tx.execute(insert(additions).values(number=number, dismissed=False, drifted=False, unlike=b"", **values))


def change(tx: Transaction, number: int, **values: object) -> None:
    """Set columns of an addition's row."""
    tx.execute(update(additions).filter_by(number=number).values(**values))


def set_comparison(
    tx: Transaction, number: int, compared: list[int], share: float | None, unlike: UnlikeItems | None
) -> bool:
    """Store how an addition compares with the earlier items, and return whether its drift is news."""
    file, is_news = io.BytesIO(), False
    if unlike:
        _ARCHIVE.write(file, _HEADER, unlike)
        is_news = bool(
            tx.execute(update(additions).filter_by(number=number, drifted=False).values(drifted=True)).rowcount
        )
    change(tx, number, compared=compared, share=share, drifted=unlike is not None, unlike=file.getvalue())
    return is_news
