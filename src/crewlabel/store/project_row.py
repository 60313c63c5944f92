"""Reading and changing the single row of the `project` table."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import case, func, insert, select, update

from crewlabel.store import stops
from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import labelers, project


@dataclass(frozen=True)
class ProjectRow:
    """The project's settings, state and counters. The `project` table in schema.py explains the fields."""

    uid: str
    cap: int
    budget: int | None
    settings: dict[str, Any]
    stopped: str | None
    phase: int
    scope: int
    taken: int
    revision: int
    local_url: str | None
    public_url: str | None
    edits: int | None


COLUMNS = [project.c[name] for name in ProjectRow.__dataclass_fields__]
_ROW = select(*COLUMNS)
_LOCKED_ROW = _ROW.with_for_update(key_share=True)


def create(tx: Transaction, uid: str, setup: dict[str, Any], settings: dict[str, Any], budget: int | None) -> None:
    """Insert the row of a new project."""
    values = {"uid": uid, "setup": setup, "settings": settings, "cap": settings["cap"], "budget": budget}
    tx.execute(insert(project).values(id=1, taken=0, revision=0, published=-1, phase=0, scope=0, **values))


def read(tx: Transaction, *, lock: bool = False) -> ProjectRow:
    """Return the project row. With `lock`, other writers of it wait until the transaction ends."""
    return ProjectRow(*tx.execute(_LOCKED_ROW if lock else _ROW).one())


def read_setup(tx: Transaction) -> dict[str, Any]:
    """Return the project's strategy, encoder and the like. It may hold a codebook, so requests do not read it."""
    stored_setup: dict[str, Any] = tx.execute(select(project.c.setup)).scalar_one()
    return stored_setup


def set_addresses(tx: Transaction, local: str, public: str | None) -> None:
    """Store the server's local and public URLs. A `public` of None keeps the stored one."""
    tx.execute(update(project).values(local_url=local, public_url=func.coalesce(public, project.c.public_url)))


def change(tx: Transaction, **values: object) -> None:
    """Set columns of the project row, and raise its revision."""
    _set(tx, revision=project.c.revision + 1, **values)


def _set(tx: Transaction, **values: object) -> None:
    """Set columns of the project row, and note any stop that this begins or ends."""
    if bears_on_stop := values.keys() & {"stopped", "budget", "cap", "scope"}:
        read(tx, lock=True)
        stops.note(tx)  # the last vote of the budget may have come a moment ago
    tx.execute(update(project).values(**values))
    if bears_on_stop:
        stops.note(tx)


def revision(tx: Transaction) -> int:
    """Return a number that rises with every commit that a refit should take into account.

    Row ids cannot serve, since they commit out of order on PostgreSQL. A sum of counters can, and with one counter per
    labeler, votes do not queue for the same row.
    """
    of_labelers = select(func.coalesce(func.sum(labelers.c.revision), 0)).scalar_subquery()
    return int(tx.execute(select(project.c.revision + of_labelers)).scalar_one())


def advance(tx: Transaction) -> None:
    """Raise the project's revision, for a change that no labeler made. This locks the project row."""
    tx.execute(update(project).values(revision=project.c.revision + 1))


def note_edit(tx: Transaction) -> None:
    """Raise the project's revision for a change that the owner has made to the labels, and count that change."""
    change(tx, edits=func.coalesce(project.c.edits, 0) + 1)


def set_stopped(tx: Transaction, reason: str | None) -> None:
    """Stop the work for a goal that is met, or end that stop. This follows from a refit, and so calls for none."""
    _set(tx, stopped=reason)


def note_new_work(tx: Transaction) -> None:
    """Start a new phase and scope after items or classes were added.

    Work that had stopped by itself goes on, since more votes may help again and the target may no longer be met. A stop
    by the owner stays.
    """
    stopped = case((project.c.stopped == "owner", "owner"))
    change(tx, phase=project.c.phase + 1, scope=project.c.scope + 1, stopped=stopped)


def probe(tx: Transaction) -> None:
    """Write the project row and leave it as it was, to find out whether writing works."""
    for step in (1, -1):  # SQLite would not touch the disk for a value that stays the same
        tx.execute(update(project).values(revision=project.c.revision + step))
