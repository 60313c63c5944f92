"""Storing the labels as they were given out with each cursor.

The newest version is stored whole. Each older one has only what differs from the next, so the storage grows with the
changes, however many programs fetch them.
"""

import secrets
import zlib
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import delete, insert, select, update

from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import label_versions

ABSENT = 0  # the digest of a row that the labels do not have
KEPT_CHANGES, KEPT_PER_LABEL = 1_000_000, 5  # the larger of the two bounds what older versions hold in all
_LEAST_CHANGES = 10  # that a version counts as, for the room that its row takes

Int64s = NDArray[np.int64]


@dataclass(frozen=True)
class Digests:
    """A digest of each of some labels. `rows` ascend, and each stands for an item and a question."""

    rows: Int64s
    values: Int64s

    def at(self, rows: Int64s) -> Int64s:
        """Return the digests of these rows, with ABSENT for those that are not here."""
        places = np.searchsorted(self.rows, rows)
        return np.where(np.append(self.rows, -1)[places] == rows, np.append(self.values, ABSENT)[places], ABSENT)

    def unlike(self, other: Self) -> "Digests":
        """Return these digests for just the rows in which the `other` ones differ."""
        own, others = self.rows[self.values != other.at(self.rows)], other.rows[other.values != self.at(other.rows)]
        rows = np.union1d(own, others)
        return Digests(rows, self.at(rows))

    def packed(self) -> bytes:
        """Return the digests as they are stored."""
        pairs = np.column_stack([np.diff(self.rows, prepend=0), self.values])
        return zlib.compress(pairs.astype("<i8").tobytes(), 1)


NO_LABELS = Digests(np.zeros(0, np.int64), np.zeros(0, np.int64))


class Version(NamedTuple):
    """What names one version."""

    number: int
    key: str


def newest(tx: Transaction) -> Version | None:
    """Return the newest version, or None if nobody has fetched changed labels."""
    row = tx.execute(
        select(*label_versions.c["number", "key"]).order_by(label_versions.c.number.desc()).limit(1)
    ).first()
    return None if row is None else Version(*row)


def exists(tx: Transaction, version: Version) -> bool:
    """Return whether a version can be read."""
    return tx.scalar(select(label_versions.c.number).filter_by(**version._asdict())) is not None


def read(tx: Transaction, version: Version) -> Digests:
    """Return the labels of a version that exists. Rows that came later may be there as ABSENT."""
    since = select(label_versions.c.digests).where(label_versions.c.number >= version.number)
    stored = tx.scalars(since.order_by(label_versions.c.number))
    parts = [np.frombuffer(zlib.decompress(each), "<i8").reshape(-1, 2) for each in stored]
    rows, oldest = np.unique(np.concatenate([part[:, 0].cumsum() for part in parts]), return_index=True)
    return Digests(rows, np.concatenate([part[:, 1] for part in parts])[oldest])


@dataclass(frozen=True)
class Step:
    """A new version that is ready to be stored after `last`, so that little is left to do under a lock."""

    last: Version | None
    new: Version
    difference: bytes
    whole: bytes
    oldest_kept: int

    @classmethod
    def after(cls, last: Version | None, difference: Digests, now: Digests) -> Self:
        """Return the step to the labels `now`. `difference` has the last version's digests where they differ."""
        first = last.number if last else 0
        new = Version(first + max(len(difference.rows), _LEAST_CHANGES), secrets.token_hex(8))
        oldest_kept = min(new.number - max(KEPT_CHANGES, KEPT_PER_LABEL * len(now.rows)), first)
        return cls(last, new, difference.packed(), now.packed(), oldest_kept)


def take(tx: Transaction, step: Step) -> bool:
    """Store a new version unless another came first, and return whether it did. The caller holds the project row."""
    if newest(tx) != step.last:
        return False
    if step.last:
        tx.execute(update(label_versions).filter_by(number=step.last.number).values(digests=step.difference))
    tx.execute(insert(label_versions).values(**step.new._asdict(), digests=step.whole))
    tx.execute(delete(label_versions).where(label_versions.c.number < step.oldest_kept))
    return True
