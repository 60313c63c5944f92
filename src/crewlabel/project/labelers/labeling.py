"""A labeler's requests: claiming items and voting. Each is one small transaction, without linear algebra."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from crewlabel.errors import InputError, Unavailable
from crewlabel.project.answers import stored_answers
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.outages import check_reachable
from crewlabel.project.written.checking import check_required, texts_apart
from crewlabel.store import leases, voting
from crewlabel.store.engine.database import Transaction
from crewlabel.store.lease_states import COUNTED
from crewlabel.store.leases import Claim
from crewlabel.store.side_order import sees_swapped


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
        asked, written = project.question_cache.with_written(tx, claimed.revision)
        return replace(claimed, questions=asked, written=written)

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
    """Store a vote, an undo or a skip. Without `overwrite`, a vote that the lease has already stays as it is.

    The `answers` speak of a pair's sides as the labeler saw them, and are stored in the item's order.
    """
    if answers and skip:
        raise InputError("A skip cannot have answers. Send one or the other.")
    if skip == "broken" and _is_in_outage(project, labeler, lease):  # the item is not to blame, so the lease stays
        return Receipt(counted=False)

    def work(tx: Transaction) -> Receipt:
        locked = voting.lock(tx, labeler, lease)
        now = time.time()
        asked, written = project.question_cache.with_written(tx, locked.lease.revision)
        chosen, texts = texts_apart(written, answers)
        vote, swapped = stored_answers(asked, chosen), sees_swapped(asked, labeler, locked.lease.item)
        if swapped:
            vote = sorted([question, *asked[question].mirrored([id_])] for question, id_ in vote)
        if vote:  # the page of an older lease has not asked for a text that is required since
            check_required([own for own in written if own.added_at < locked.lease.leased_at], asked, vote, texts)
        elif texts:
            raise InputError(f"A written answer goes with a vote. Add an answer to {asked[0].name!r}.")
        said = sorted([id_, text] for id_, text in texts.items() if text) or None
        sent = voting.Submission(
            seq, vote, skip, said, "".join(filter(str.isprintable, " ".join(note.split()))), swapped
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
