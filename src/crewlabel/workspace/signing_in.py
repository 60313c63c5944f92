"""Signing in: by password, by a link that sets one, or by single sign-on. Each returns the token of a session."""

import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count

from crewlabel.errors import CrewlabelError, InputError, NotFound, TooManyAttempts
from crewlabel.project.settings.names import checked_name
from crewlabel.store.engine.database import Transaction
from crewlabel.store.people import name_key
from crewlabel.store.workspace import accounts, projects, role_links
from crewlabel.store.workspace.accounts import Account
from crewlabel.store.workspace.projects import Role
from crewlabel.workspace import password_links, passwords
from crewlabel.workspace.accounts import checked_account_name
from crewlabel.workspace.members import use_role_link
from crewlabel.workspace.storage import Workspace, log

SESSION_SECONDS = 30 * 86400
SIGN_ON_SECONDS = 12 * 3600  # after which the provider is asked again, since it does not tell us whom it removes
_USED = "This link has been used, or has expired. Sign in, or ask for a new link."
_ATTEMPT_MINUTES = 15
_MOST_ON_NAME, _MOST_FROM_ADDRESS = 10, 100


@dataclass(frozen=True)
class Identity:
    """Who somebody is, as a provider of OpenID Connect says. `name` is their e-mail address if that is `verified`."""

    issuer: str
    subject: str
    name: str
    verified: bool


@dataclass(frozen=True)
class Offer:
    """What a role link gives: a role in the project of this title. `free_name` would do for a new account."""

    title: str
    role: Role
    name: str
    free_name: str


def offer_of(workspace: Workspace, token: str) -> Offer | None:
    """Return what a role link gives, or None if the token is not that of one."""
    with workspace.database.reading() as tx:
        link = role_links.with_token(tx, token, time.time())
        project = link and projects.named(tx, link.project)
        return link and project and Offer(project.title, link.role, link.name, _free_name(tx, link.name))


def accept_offer(workspace: Workspace, token: str, account: Account) -> None:
    """Give the account that is signed in the role of a link."""
    with workspace.changing(slow=True) as tx:
        if (link := role_links.with_token(tx, token, time.time())) is None:
            raise NotFound(_USED)
        use_role_link(workspace, tx, link, account)


def first_link(workspace: Workspace) -> str | None:
    """Return a new link that makes the first account, or None if there is an admin."""
    with workspace.changing() as tx:
        if accounts.has_admin(tx):
            return None
        token = accounts.issue_token(tx, "link", None, time.time(), password_links.LINK_SECONDS)
    return workspace.links().workspace(f"welcome/{token}")


def link_holder(workspace: Workspace, token: str) -> Account | None:
    """Return the account that a link is for, or None if it makes the first one. Raise NotFound for any other link."""
    with workspace.database.reading() as tx:
        return _link_holder(tx, token)


def use_link(workspace: Workspace, token: str, name: str, password: str) -> str:
    """Set the password of a link's account, whose other sessions end. A link without one makes the account `name`."""
    if offer_of(workspace, token) is None:
        link_holder(workspace, token)  # before the slow hash
    hashed = passwords.hashed(password)
    with workspace.changing(slow=True) as tx:
        link = role_links.with_token(tx, token, time.time())
        account = _new_account(tx, name or _free_name(tx, link.name)) if link else _redeem(tx, token, name)
        accounts.change(tx, account.id, password=hashed)
        log(tx, account.name, None, "Set their password by a link")
        if link:
            use_role_link(workspace, tx, link, account)
        return _start_session(tx, account)


def sign_in(workspace: Workspace, name: str, password: str, address: str) -> str:
    """Sign in by password, from the client with this network `address`."""
    account = _verified(workspace, name, password, address)
    with workspace.changing() as tx:
        if account is None or accounts.named(tx, name) != account:  # the password may have changed meanwhile
            raise InputError("The name or the password is wrong. If you forgot yours, ask an admin for a new link.")
        return _start_session(tx, account)


def change_password(workspace: Workspace, account: Account, old: str, new: str, address: str) -> str:
    """Give an account a new password. Its sessions end, and a new one starts."""
    if not account.password:
        raise InputError("You sign in by single sign-on, and have no password to change. An admin can give you one.")
    if not _verified(workspace, account.name, old, address):
        raise InputError("The present password is wrong. If you forgot it, ask an admin for a new link.")
    hashed = passwords.hashed(new)
    with workspace.changing() as tx:
        if (now := accounts.named(tx, account.name)) is None or now.disabled or now.password != account.password:
            raise InputError("Your account has changed meanwhile. Sign in again.")
        accounts.change(tx, account.id, password=hashed)
        accounts.end_tokens(tx, account.id, "session", "link")
        log(tx, account.name, None, "Changed their password")
        return _start_session(tx, account)


def sign_in_as(
    workspace: Workspace, identity: Identity, link: str | None = None, present: Account | None = None
) -> str:
    """Sign in by single sign-on.

    A new identity joins the account of the `link`, or the `present` one, or one that was invited under its verified
    address. Failing those, it gets a new account. The account gets the role of the `link` if that gives one, and those
    to which its verified address is invited.
    """
    key = f"{identity.issuer} {identity.subject}"
    with workspace.changing(slow=True) as tx:
        account, now = accounts.with_identity(tx, key), time.time()
        role_link = role_links.with_token(tx, link, now) if link else None
        if present and present.identity not in (None, key):
            raise InputError("This account is connected to another single sign-on. An admin's link can change that.")
        wanted = _redeem(tx, link, identity.name) if link and not role_link else present
        if account and wanted and account.id != wanted.id:
            raise InputError(f"This single sign-on belongs to the account {account.name!r}. Sign in as that one.")
        if account is None:
            account = wanted or _account_for(tx, identity)
            accounts.end_tokens(tx, account.id, "link")
            log(tx, account.name, None, "Connected their single sign-on")
        if account.disabled:
            raise InputError("This account is disabled. Ask an admin.")
        verified = identity.verified and name_key(identity.name) == name_key(account.name)
        accounts.change(tx, account.id, identity=key, verified=verified, signed_on_at=now)
        if role_link:
            use_role_link(workspace, tx, role_link, account)
        token = _start_session(tx, account, SIGN_ON_SECONDS)
        waiting = role_links.for_name(tx, identity.name, now) if identity.verified else []
    for each in waiting:
        with suppress(CrewlabelError), workspace.changing(slow=True) as tx:  # a broken project keeps nobody out
            if each in role_links.for_name(tx, identity.name, now):
                use_role_link(workspace, tx, each, account)
    return token


def session_holder(workspace: Workspace, token: str | None) -> Account | None:
    """Return the account that is signed in with a session's token, or None."""
    if not token:
        return None
    with workspace.database.autocommit() as tx:
        return accounts.holder(tx, "session", token, time.time())


def sign_out(workspace: Workspace, token: str) -> None:
    """End a session."""
    with workspace.changing() as tx:
        accounts.end_token(tx, token)


def _verified(workspace: Workspace, name: str, password: str, address: str) -> Account | None:
    """Return the account if the password is right. The attempt is counted first, so that parallel ones count too."""
    with workspace.changing() as tx:
        on_name, from_address = accounts.recent_attempts(tx, name, address, time.time() - 60 * _ATTEMPT_MINUTES)
        if on_name >= _MOST_ON_NAME or from_address >= _MOST_FROM_ADDRESS:
            raise TooManyAttempts(
                f"There were too many wrong attempts. Wait {_ATTEMPT_MINUTES} minutes, or ask an admin for a new link."
            )
        accounts.note_attempt(tx, name, address, time.time())
        account = accounts.named(tx, name)
    is_right = passwords.matches(password, account.password if account else None)
    return account if is_right and account and not account.disabled else None


def _link_holder(tx: Transaction, token: str) -> Account | None:
    account = accounts.holder(tx, "link", token, time.time())
    if account and not password_links.has_valid(tx, account):
        account = None
    if account is None and (accounts.has_admin(tx) or not accounts.is_first_link(tx, token, time.time())):
        raise NotFound(_USED)
    return account


def _redeem(tx: Transaction, token: str, name: str) -> Account:
    """Use a link up, and return its account. That is new, and called `name`, if the link makes the first one."""
    account = _link_holder(tx, token)
    if account is None:
        account = _new_account(tx, name, admin=True)
        accounts.end_tokens(tx, None, "link")
    # The account passes to the link's holder, so whoever had it before keeps no way to sign in.
    accounts.end_tokens(tx, account.id, "session", "link")
    accounts.change(tx, account.id, password=None, identity=account.identity if account.verified else None)
    return account


def _new_account(tx: Transaction, name: str, *, admin: bool = False) -> Account:
    if accounts.named(tx, name):
        raise InputError(f"There is an account {name!r} already. Sign in if it is yours, or choose another name.")
    return accounts.add(tx, checked_account_name(name), admin=admin)


def _free_name(tx: Transaction, name: str) -> str:
    return next(each for number in count(2) if not accounts.named(tx, each := f"{name[:180]} {number}"))


def _account_for(tx: Transaction, identity: Identity) -> Account:
    name = checked_name(identity.name[:180], "person")
    known = accounts.named(tx, name)
    if identity.verified and (known is None or known.is_invited):
        return known or accounts.add(tx, name)
    # Anybody could claim such a name, so it must not pass for that of an invited person.
    names = chain([f"{name} (single sign-on)"], (f"{name} (single sign-on {number})" for number in count(2)))
    return accounts.add(tx, next(each for each in names if not accounts.named(tx, each)))


def _start_session(tx: Transaction, account: Account, seconds: float = SESSION_SECONDS) -> str:
    accounts.forget_attempts(tx, account.name)
    return accounts.issue_token(tx, "session", account.id, time.time(), seconds)
