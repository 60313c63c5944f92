"""The tokens that can only ask for predictions. Only a token's digest is stored."""

import secrets
from typing import NamedTuple

from sqlalchemy import bindparam, delete, insert, select

from crewlabel.store.engine.database import Transaction
from crewlabel.store.engine.prepared import Prepared
from crewlabel.store.people import digest_of
from crewlabel.store.schema import predict_tokens


class PredictToken(NamedTuple):
    """A token's row. The `predict_tokens` table explains the fields."""

    name: str
    collects: bool
    maker: str
    made_at: float


_ROWS = select(*predict_tokens.c[PredictToken._fields])
_BY_DIGEST = Prepared(_ROWS.where(predict_tokens.c.digest == bindparam("given")))


def issue(tx: Transaction, row: PredictToken) -> str:
    """Store and return a new token."""
    token = secrets.token_hex(20)
    tx.execute(insert(predict_tokens).values(digest=digest_of(token), **row._asdict()))
    return token


def identify(tx: Transaction, token: str) -> PredictToken | None:
    """Return a token's row, or None if it is unknown."""
    row = _BY_DIGEST.first(tx, {"given": digest_of(token)})
    return row and PredictToken._make(row)


def read_all(tx: Transaction) -> list[PredictToken]:
    """Return all tokens, oldest first."""
    return list(map(PredictToken._make, tx.execute(_ROWS.order_by(predict_tokens.c.made_at))))


def end(tx: Transaction, name: str) -> None:
    """Delete the token of this name."""
    tx.execute(delete(predict_tokens).filter_by(name=name))
