"""The states of a lease, and how it moves between them.

| Event | From | To |
|---|---|---|
| A claim | no lease, expired | open |
| Its time runs out; its labeler is paused or revoked; its item is removed | open | expired |
| A vote | any | voted if it has a place or finds one, else late |
| A skip | any | skipped |
| An undo | any | open if it has a place or finds one, else expired |
| A place becomes free | late | voted |
| An import | no lease, expired, skipped, imported, rejected | imported, rejected |
| An import is undone | imported, rejected | what it was before |
"""

from enum import StrEnum

from sqlalchemy import ColumnElement, literal_column

from crewlabel.store.schema import leases


class LeaseState(StrEnum):
    """The state of a lease. A labeler has at most one lease per item, which lasts as long as the project."""

    OPEN = "open"  # the labeler holds the item
    EXPIRED = "expired"  # nobody holds it, and it may be given to this labeler again
    SKIPPED = "skipped"  # the labeler could not tell, or called it broken
    VOTED = "voted"  # it has a vote that counts
    LATE = "late"  # it has a vote that came after the budget, the cap or the quota was used up
    IMPORTED = "imported"  # it has a vote that was cast elsewhere, and counts
    REJECTED = "rejected"  # it has a vote that was cast elsewhere, and did not count there


COUNTED = frozenset({LeaseState.VOTED, LeaseState.IMPORTED})
CAST_HERE = frozenset({LeaseState.VOTED, LeaseState.LATE})
CAST_ELSEWHERE = frozenset({LeaseState.IMPORTED, LeaseState.REJECTED})
WITH_VOTE = CAST_HERE | CAST_ELSEWHERE
IN_BUDGET = frozenset({LeaseState.OPEN, LeaseState.VOTED})  # these hold a place under the budget and the quota
WITH_PLACE = IN_BUDGET | COUNTED  # these can hold a place under the item's cap


def after_submission(*, has_answers: bool, is_skip: bool, has_place: bool) -> LeaseState:
    """Return a lease's state after its labeler's vote or skip, or after their undo, which is neither."""
    if has_answers:
        return LeaseState.VOTED if has_place else LeaseState.LATE
    if is_skip:
        return LeaseState.SKIPPED
    return LeaseState.OPEN if has_place else LeaseState.EXPIRED


def after_import(*, has_answers: bool, counted: bool) -> LeaseState:
    """Return a lease's state after an import has stored its vote, or has been undone and left it without one."""
    if not has_answers:
        return LeaseState.EXPIRED
    return LeaseState.IMPORTED if counted else LeaseState.REJECTED


def in_state(*states: LeaseState) -> ColumnElement[bool]:
    """Return the SQL condition that a lease is in one of these states."""
    # As parameters, the states would make PostgreSQL plan the query anew each time.
    return leases.c.state.in_([literal_column(f"'{state}'") for state in sorted(states)])
