"""Why the work has stopped, and the event that says so."""

from sqlalchemy import func, select

from crewlabel.store import events
from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import labelers, project, snapshots

_SUBJECT = "stop"
_SPENT = select(func.coalesce(func.sum(labelers.c.spent), 0))
_ROW = select(*project.c["stopped", "budget", "cap", "scope"])
_SUMMARY = select(snapshots.c.summary).order_by(snapshots.c.number.desc())


def stop_reason(tx: Transaction) -> str | None:
    """Return why the work has stopped, as a key of `status.REASONS`, or None if it goes on."""
    row = tx.execute(_ROW).one()
    if row.stopped:
        return str(row.stopped)
    if row.budget is not None and tx.execute(_SPENT).scalar_one() >= row.budget:
        return "budget"
    summary = tx.scalar(_SUMMARY) or {}
    still_applies = (summary.get("cap"), summary.get("scope")) == (row.cap, row.scope)
    return "cap" if still_applies and summary["below_cap"] == 0 else None


def is_noted(tx: Transaction) -> bool:
    """Return whether `note` would find nothing new. A vote that spends the budget does not call that."""
    return stop_reason(tx) == events.known_state(tx, _SUBJECT)


def note(tx: Transaction) -> None:
    """Record an event if the work has stopped, or has another reason to, since the last call.

    The caller holds the project row.
    """
    if events.note_state(tx, _SUBJECT, reason := stop_reason(tx)):
        events.record(tx, "project.stopped", reason=reason)
