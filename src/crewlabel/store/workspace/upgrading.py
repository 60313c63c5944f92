"""Bringing a workspace's database from format 1 to today's.

Format 1 let some ways in outlast the rights behind them. Only its log tells which, so the wording that is matched here
is that of format 1, whatever the log says today.
"""

from sqlalchemy import delete, inspect, select, update
from sqlalchemy.schema import CreateColumn

from crewlabel.store.engine.database import Transaction
from crewlabel.store.people import name_key
from crewlabel.store.workspace import accounts, projects, revocations, schema
from crewlabel.store.workspace.accounts import Account
from crewlabel.store.workspace.revocations import Revocation

_ACTOR = "The upgrade"


def upgrade(tx: Transaction, now: float) -> None:
    """Add the tables and columns that are missing, and end the ways in that should have ended."""
    schema.metadata.create_all(tx)
    present = {column["name"] for column in inspect(tx).get_columns(schema.accounts.name)}
    for column in schema.accounts.c:
        if column.name not in present:
            tx.exec_driver_sql(f"ALTER TABLE {schema.accounts.name} ADD COLUMN {CreateColumn(column).compile(tx)}")
    _end_links_of_former_members(tx, now)
    _end_what_single_sign_on_made(tx, now)
    projects.end_lapsed_rights(tx)
    tx.execute(update(schema.workspace).values(version=schema.VERSION))


def _end_links_of_former_members(tx: Transaction, now: float) -> None:
    by_name = {_as_logged(account.name): account for account in accounts.read_all(tx)}
    removed = dict[tuple[str, str], Account]()
    for _, project, change in _entries(tx, "Removed ", "Made links for labelers (labelers: "):
        if change.startswith("Made"):  # "New link" lets one person back in on purpose
            removed.pop((project, _as_logged(change.partition(": ")[2].removesuffix(")"))), None)
        elif project and (name := _as_logged(change.removeprefix("Removed "))) in by_name:
            removed[project, name] = by_name[name]
    for (project, _), account in removed.items():
        if not projects.read_members(tx, project, account.id):
            revocations.add(tx, Revocation(project, "removed", account.name))
            projects.log_change(tx, _ACTOR, projects.named(tx, project), f"Ended any link left to {account.name}", now)
        if account.is_invited and not account.admin and not projects.read_members(tx, account=account.id):
            accounts.end_tokens(tx, account.id, "link")
    for member in projects.read_members(tx):
        if member.account.disabled:
            revocations.add(tx, Revocation(member.project, "disabled", member.account.name, member.labeler))


def _end_what_single_sign_on_made(tx: Transaction, now: float) -> None:
    reset, by_own_link, given_password = "Made a link that sets the password of ", dict[str, bool](), set[str]()
    for actor, _, change in _entries(tx, reset, "Set their password by a link"):
        if change.startswith(reset):
            name = _as_logged(change.removeprefix(reset))
            by_own_link[name] = name == _as_logged(actor)
        elif not by_own_link.get(_as_logged(actor)):
            given_password.add(actor)
    made_owner_links = {(actor, project) for actor, project, _ in _entries(tx, "Made an owner's link") if project}
    for account in accounts.read_all(tx):
        if account.identity and not (account.password and account.name in given_password):
            accounts.change(tx, account.id, password=None, signed_on_at=now)
            accounts.end_tokens(tx, account.id, "session")
            if account.password:
                change = f"Took away the password that {account.name} gave themselves"
                projects.log_change(tx, _ACTOR, None, change, now)
            for project in sorted(project for actor, project in made_owner_links if actor == account.name):
                revocations.add(tx, Revocation(project, "owner", account.name))
                projects.log_change(tx, _ACTOR, projects.named(tx, project), "Ended the owner's links", now)
    tx.execute(delete(schema.account_tokens).where(schema.account_tokens.c.issuer == schema.account_tokens.c.account))


def _entries(tx: Transaction, *beginnings: str) -> list[tuple[str, str, str]]:
    """Return the actor, project and words of the log's entries that begin so, oldest first. No project is ""."""
    rows = tx.execute(select(*schema.log.c["actor", "project", "change"]).order_by(schema.log.c.id))
    return [(actor, project or "", change) for actor, project, change in rows if change.startswith(beginnings)]


def _as_logged(name: str) -> str:
    return name_key("".join(letter if letter.isprintable() else " " for letter in name))
