"""Labelers, and the tokens that let people in. Only a token's digest is stored."""

import hashlib
import secrets
from dataclasses import dataclass

from sqlalchemy import bindparam, delete, exists, insert, select, update

from crewlabel.store import project_row
from crewlabel.store.engine.database import Transaction
from crewlabel.store.lease_states import (
    WITH_VOTE,
    in_state,
)
from crewlabel.store.schema import labelers, leases, tokens


@dataclass(frozen=True)
class Labeler:
    """A labeler's row. The `labelers` table in schema.py explains the fields."""

    id: int
    name: str
    standing: str = "active"  # or flagged, or paused
    revoked: bool = False
    crowd: bool = False
    resumed: int = 0
    turns: int = 0
    votes: int = 0
    spent: int = 0

    @property
    def paused(self) -> bool:
        """Whether the labeler is paused."""
        return self.standing == "paused"

    @property
    def present(self) -> bool:
        """Whether the labeler may work, being neither paused nor revoked."""
        return not (self.paused or self.revoked)

    @property
    def status(self) -> str:
        """The labeler's standing, or "revoked" if their link was revoked."""
        return "revoked" if self.revoked else self.standing


@dataclass(frozen=True)
class Owner:
    """The holder of an owner's token."""


_COLUMNS = labelers.c["id", "name", "standing", "revoked", "crowd", "resumed", "turns", "votes", "spent"]
_LOCK = select(*_COLUMNS).where(labelers.c.id == bindparam("who")).with_for_update(key_share=True)
_CHANGE = update(labelers).where(labelers.c.id == bindparam("who"))
# Counts one more lease that the labeler was given.
NEXT_TURN = _CHANGE.values(turns=labelers.c.turns + 1)
# Raises the labeler's revision, and adds to their counts of votes.
ADVANCE = _CHANGE.values(
    revision=labelers.c.revision + 1,
    votes=labelers.c.votes + bindparam("more_votes"),
    spent=labelers.c.spent + bindparam("more_spent"),
)
# A token's role, with the columns of its labeler if it has one.
_HOLDER = select(tokens.c.role, *_COLUMNS).outerjoin(labelers).where(tokens.c.digest == bindparam("given"))


def read_all(tx: Transaction) -> list[Labeler]:
    """Return all labelers, in the order of their ids."""
    return [Labeler(*row) for row in tx.execute(select(*_COLUMNS).order_by(labelers.c.id))]


def invited(tx: Transaction) -> set[int]:
    """Return the ids of the labelers who have a link. Those who came with an import have none at first."""
    return set(tx.scalars(select(tokens.c.labeler).where(tokens.c.role == "labeler")))


def unused(tx: Transaction) -> set[int]:
    """Return the ids of the labelers who never had a link and have no vote, because their import was undone."""
    has_link = exists().where(tokens.c.labeler == labelers.c.id)
    has_vote = exists().where(leases.c.labeler == labelers.c.id, in_state(*WITH_VOTE))
    return set(
        tx.scalars(select(labelers.c.id).where(labelers.c.votes == 0, ~labelers.c.revoked, ~has_link, ~has_vote))
    )


def lock(tx: Transaction, labeler: int) -> Labeler:
    """Lock a labeler's row and return it, so that their other requests wait until the transaction ends."""
    return Labeler(*tx.execute(_LOCK, {"who": labeler}).one())


def advance(tx: Transaction, labeler: int, votes: int = 0, spent: int = 0) -> None:
    """Raise a labeler's revision, so that the next refit sees a change, and add to their counts."""
    tx.execute(ADVANCE, {"who": labeler, "more_votes": votes, "more_spent": spent})


def set_revoked(tx: Transaction, labeler: int, revoked: bool) -> None:
    """Mark a labeler as revoked, or clear the mark."""
    tx.execute(_CHANGE, {"who": labeler, "revoked": revoked})
    advance(tx, labeler)


def enrol(tx: Transaction, names: list[str], *, crowd: bool = False) -> list[Labeler]:
    """Return the labelers with these names, locked. Those who are new are added."""
    query = select(*_COLUMNS).where(labelers.c.name.in_(names)).order_by(labelers.c.id)
    tx.execute(query.with_for_update(key_share=True))
    project_row.advance(tx)  # the project row's lock keeps two callers from giving out one number
    found = {labeler.name: labeler for labeler in read_all(tx)}
    for name in names:
        if name not in found:
            found[name] = Labeler(len(found), name, crowd=crowd)
            tx.execute(insert(labelers).values(revision=0, **vars(found[name])))
    return [found[name] for name in names]


def issue_token(tx: Transaction, role: str, labeler: int | None = None, token: str | None = None) -> str:
    """Store and return a new token for a labeler, the open link or the owner.

    It replaces the earlier token of a labeler or of the open link. The owner's earlier tokens stay valid.
    """
    if role != "owner":
        end_tokens(tx, role, labeler)
    token = token or secrets.token_hex(20)
    tx.execute(insert(tokens).values(digest=_digest(token), role=role, labeler=labeler))
    return token


def end_tokens(tx: Transaction, role: str, labeler: int | None = None) -> None:
    """Delete the tokens of one labeler, of the open link or of the owner."""
    tx.execute(delete(tokens).where(tokens.c.role == role, tokens.c.labeler.is_not_distinct_from(labeler)))


def has_open_link(tx: Transaction, token: str | None = None) -> bool:
    """Return whether there is an open link or, given a `token`, whether that is the open link's token."""
    query = select(tokens).where(tokens.c.role == "crowd")
    return tx.execute(query if token is None else query.where(tokens.c.digest == _digest(token))).first() is not None


def identify(tx: Transaction, token: str) -> Labeler | Owner | None:
    """Return the labeler or owner who holds a token, or None if it is unknown or the open link's."""
    row = tx.execute(_HOLDER, {"given": _digest(token)}).first()
    if row is None or row.role == "crowd":
        return None
    return Owner() if row.role == "owner" else Labeler(*row[1:])


def _digest(token: str) -> str:
    # Tokens are random and long, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
