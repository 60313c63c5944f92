"""Accounts, their sessions and links, and attempts to sign in. Only a token's digest is stored."""

import secrets
from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy import ColumnElement, bindparam, delete, func, insert, select, update

from crewlabel.store.engine.database import Transaction
from crewlabel.store.engine.prepared import Prepared
from crewlabel.store.people import digest_of, name_key
from crewlabel.store.workspace.schema import account_tokens, accounts, attempts

TokenKind = Literal["session", "link"]


@dataclass(frozen=True)
class Account:
    """An account's row. The `accounts` table in schema.py explains the fields."""

    id: int
    name: str
    password: str | None = field(repr=False)
    identity: str | None
    admin: bool
    disabled: bool
    inviter: str | None
    verified: bool
    signed_on_at: float | None

    @property
    def is_invited(self) -> bool:
        """Whether its person has yet to choose a way to sign in."""
        return not (self.password or self.identity)

    @property
    def rests_on_provider(self) -> bool:
        """Whether single sign-on is its only way in, so that removal at the provider has to end all that it may do."""
        return bool(self.identity and not self.password)


COLUMNS = [accounts.c[name] for name in Account.__dataclass_fields__]
_BY_NAME = Prepared(select(*COLUMNS).where(accounts.c.name_key == bindparam("given")))


def read_all(tx: Transaction) -> list[Account]:
    """Return all accounts, by name."""
    return [Account(*row) for row in tx.execute(select(*COLUMNS).order_by(accounts.c.name_key))]


def named(tx: Transaction, name: str) -> Account | None:
    """Return the account with this name, in any case, or None."""
    row = _BY_NAME.first(tx, {"given": key}) if (key := name_key(name)).isprintable() else None
    return row and Account(*row)


def with_identity(tx: Transaction, identity: str) -> Account | None:
    """Return the account that this single sign-on belongs to, or None."""
    return _first(tx, accounts.c.identity == identity)


def has_admin(tx: Transaction) -> bool:
    """Return whether there is an admin who is not disabled."""
    return _first(tx, accounts.c.admin & ~accounts.c.disabled) is not None


def add(tx: Transaction, name: str, *, admin: bool = False) -> Account:
    """Add an account that nobody can sign in to yet."""
    values = {"name": name, "name_key": name_key(name), "admin": admin, "disabled": False}
    return Account(*tx.execute(insert(accounts).values(values).returning(*COLUMNS)).one())


def change(tx: Transaction, account: int, **values: object) -> None:
    """Set columns of an account."""
    tx.execute(update(accounts).where(accounts.c.id == account).values(**values))


def issue_token(
    tx: Transaction, kind: TokenKind, account: int | None, now: float, seconds: float, issuer: Account | None = None
) -> str:
    """Store and return a new token, and delete those that have expired."""
    token = secrets.token_hex(20)
    tx.execute(delete(account_tokens).where(account_tokens.c.expires_at < now))
    tx.execute(
        insert(account_tokens).values(
            digest=digest_of(token), kind=kind, account=account, expires_at=now + seconds, issuer=issuer and issuer.id
        )
    )
    return token


def holder(tx: Transaction, kind: TokenKind, token: str, now: float) -> Account | None:
    """Return the account that a valid token belongs to, unless it is disabled."""
    own = select(account_tokens.c.account).where(*_is_valid(kind, token, now)).scalar_subquery()
    return _first(tx, (accounts.c.id == own) & ~accounts.c.disabled)


def link_issuers(tx: Transaction, account: int, now: float) -> list[Account | None]:
    """Return who made each of an account's links that has not expired. None stands for a command."""
    own = (account_tokens.c.account == account, account_tokens.c.kind == "link", account_tokens.c.expires_at >= now)
    return [
        _first(tx, accounts.c.id == issuer) for issuer in tx.scalars(select(account_tokens.c.issuer).where(*own)).all()
    ]


def is_first_link(tx: Transaction, token: str, now: float) -> bool:
    """Return whether a token can make the first account."""
    query = select(account_tokens).where(*_is_valid("link", token, now), account_tokens.c.account.is_(None))
    return tx.execute(query).first() is not None


def end_tokens(tx: Transaction, account: int | None, *kinds: TokenKind) -> None:
    """Delete an account's tokens of these kinds. None stands for the links that make the first account."""
    own = account_tokens.c.account.is_not_distinct_from(account)
    tx.execute(delete(account_tokens).where(own, account_tokens.c.kind.in_(kinds)))


def end_token(tx: Transaction, token: str) -> None:
    """Delete one token."""
    tx.execute(delete(account_tokens).where(account_tokens.c.digest == digest_of(token)))


def recent_attempts(tx: Transaction, name: str, address: str, since: float) -> tuple[int, int]:
    """Forget the attempts before `since`, and return how many were made on this name, and from this address."""
    tx.execute(delete(attempts).where(attempts.c.made_at < since))
    on_name, from_address = attempts.c.name_digest == digest_of(name_key(name)), attempts.c.address == address
    first, second = tx.execute(select(func.count().filter(on_name), func.count().filter(from_address))).one()
    return first, second


def note_attempt(tx: Transaction, name: str, address: str, now: float) -> None:
    """Count an attempt to sign in."""
    tx.execute(insert(attempts).values(name_digest=digest_of(name_key(name)), address=address, made_at=now))


def forget_attempts(tx: Transaction, name: str) -> None:
    """Forget the attempts on a name."""
    tx.execute(delete(attempts).where(attempts.c.name_digest == digest_of(name_key(name))))


def _first(tx: Transaction, condition: ColumnElement[bool]) -> Account | None:
    row = tx.execute(select(*COLUMNS).where(condition).limit(1)).first()
    return None if row is None else Account(*row)


def _is_valid(kind: TokenKind, token: str, now: float) -> list[ColumnElement[bool]]:
    columns = account_tokens.c
    return [columns.digest == digest_of(token), columns.kind == kind, columns.expires_at >= now]
