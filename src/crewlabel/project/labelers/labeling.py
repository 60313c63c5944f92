"""What a labeler's requests do. Each is one small transaction, without linear algebra."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from crewlabel.errors import InputError, NotFound, Unavailable
from crewlabel.formats.items.photos import UnreadablePhoto, render_photo
from crewlabel.formats.locations import location
from crewlabel.project.answers import stored_answers
from crewlabel.project.folder.storage import Project
from crewlabel.project.items.file_paths import as_found
from crewlabel.project.items.missing_features import features_lost
from crewlabel.project.items.outages import check_reachable
from crewlabel.store import decisions, items, leases, voting
from crewlabel.store.engine.database import Transaction
from crewlabel.store.leases import Claim

FULL_SIZE = 1280  # pixels
_VALUES_SHOWN = 64


@dataclass(frozen=True)
class Receipt:
    counted: bool  # whether the lease now has a vote that counts
    already_answered: bool = False  # an earlier vote stands, and nothing was stored


def claim(project: Project, labeler: int, count: int, resume: Sequence[str] = ()) -> Claim:
    """Hold `count` items for the labeler. Expired leases that are named in `resume` come before new ones."""

    def work(tx: Transaction) -> Claim:
        now = time.time()
        claimed = leases.claim(tx, labeler, count, now, now + project.settings.lease_seconds, resume)
        return replace(claimed, questions=project.kept_questions.read(tx, claimed.revision))

    return project.database.write(work)


def vote(
    project: Project, labeler: int, lease: str, answers: Mapping[str, object], seq: int = 1, skip: str | None = None
) -> bool:
    """Return whether the lease now has a vote that counts. No answers withdraw the vote."""
    return submit(project, labeler, lease, answers, seq, skip).counted


def submit(
    project: Project,
    labeler: int,
    lease: str,
    answers: Mapping[str, object],
    seq: int = 1,
    skip: str | None = None,
    *,
    overwrite: bool = True,
) -> Receipt:
    """Store a vote, an undo or a skip. Without `overwrite`, a vote that the lease has already stays as it is."""
    if answers and skip:
        raise InputError("A skip cannot have answers. Send one or the other.")
    if skip == "broken" and _is_in_outage(project, labeler, lease):  # the item is not to blame, so the lease stays
        return Receipt(counted=False)

    def work(tx: Transaction) -> Receipt:
        locked, now = voting.lock(tx, labeler, lease), time.time()
        sent = voting.Submission(seq, stored_answers(project.kept_questions.read(tx, locked.revision), answers), skip)
        if not overwrite and voting.has_other_vote(tx, locked, sent):
            return Receipt(locked.lease.holds, already_answered=True)
        return Receipt(voting.submit(tx, locked, sent, now, now + project.settings.lease_seconds))

    return project.database.write(work)


def _is_in_outage(project: Project, labeler: int, lease: str) -> bool:
    with project.database.glancing() as tx:
        item = voting.unanswered_item(tx, labeler, lease)
    try:
        if item is not None:
            check_reachable(project, item)
    except Unavailable:
        return True
    return False


def content(project: Project, labeler: int | None, key: str, longest: int = FULL_SIZE) -> bytes | str:
    """An item as a JPEG, or text. A labeler sees their leases and the examples, and the owner (None) sees all."""
    with project.database.reading() as tx:
        found = items.by_key(tx, key)
        if found is None or not (
            labeler is None
            or items.was_leased(tx, labeler, found[0])
            or any(example.item == found[0] for example in decisions.read_examples(tx))
        ):
            raise NotFound("You have no lease on an item with this key. Use the url that came with the lease.")
    number, item = found
    if item.kind == "text":
        return item.content
    if item.kind == "photo":
        try:
            return render_photo(location(as_found(project.folder, item).content), longest)
        except UnreadablePhoto:  # its message would give away the file's name
            check_reachable(project, number)
    elif project.vectors.ready(number + 1)[number]:
        values = project.vectors.read(np.array([number]))[0][:_VALUES_SHOWN]
        names = [" ".join(name.split()) for name in project.settings.columns or []] or range(1, len(values) + 1)
        return "".join(f"{name}\t{value:.4g}\n" for name, value in zip(names, values, strict=False))
    else:
        raise Unavailable(features_lost(project) or "This item's features are being written.")
    raise NotFound("This item cannot be shown. Skip it as broken; the owner can find out why with `crewlabel check`.")
