"""A labeler's requests: claiming items and voting. Each is one small transaction, without linear algebra."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from crewlabel.errors import InputError, Unavailable
from crewlabel.project.answers import stored_answers
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.outages import check_reachable
from crewlabel.store import leases, voting
from crewlabel.store.engine.database import Transaction
from crewlabel.store.lease_states import COUNTED
from crewlabel.store.leases import Claim


@dataclass(frozen=True)
class Receipt:
    """The outcome of submitting a vote, an undo or a skip."""

    counted: bool  # whether the lease now has a vote that counts
    already_answered: bool = False  # an earlier vote stands, and nothing was stored


def claim(project: ProjectStorage, labeler: int, count: int, resume: Sequence[str] = ()) -> Claim:
    """Hold `count` items for the labeler. Expired leases that are named in `resume` come before new ones."""

    def work(tx: Transaction) -> Claim:
        now = time.time()
        claimed = leases.claim(tx, labeler, count, now, now + project.lease_seconds, resume)
        return replace(claimed, questions=project.question_cache.read(tx, claimed.revision))

    return project.database.write(work)


def submit(
    project: ProjectStorage,
    labeler: int,
    lease: str,
    answers: Mapping[str, object],
    seq: int = 1,
    skip: str | None = None,
    *,
    overwrite: bool = True,
    note: str = "",
) -> Receipt:
    """Store a vote, an undo or a skip. Without `overwrite`, a vote that the lease has already stays as it is."""
    if answers and skip:
        raise InputError("A skip cannot have answers. Send one or the other.")
    if skip == "broken" and _is_in_outage(project, labeler, lease):  # the item is not to blame, so the lease stays
        return Receipt(counted=False)

    def work(tx: Transaction) -> Receipt:
        locked = voting.lock(tx, labeler, lease)
        now = time.time()
        asked = project.question_cache.read(tx, locked.lease.revision)
        sent = voting.Submission(
            seq, stored_answers(asked, answers), skip, "".join(filter(str.isprintable, " ".join(note.split())))
        )
        if not overwrite and voting.has_other_vote(tx, locked, sent):
            return Receipt(locked.lease.state in COUNTED, already_answered=True)
        return Receipt(voting.submit(tx, locked, sent, now, now + project.lease_seconds))

    return project.database.write(work)


def _is_in_outage(project: ProjectStorage, labeler: int, lease: str) -> bool:
    """Return whether the lease's unanswered item is a file whose whole folder cannot be reached."""
    with project.database.autocommit() as tx:
        item = voting.unanswered_item(tx, labeler, lease)
    try:
        if item is not None:
            check_reachable(project, item)
    except Unavailable:
        return True
    return False
