"""Who may do what in a project: giving its members their roles, and taking them away."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from crewlabel.errors import InputError, NotFound
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers import invitations
from crewlabel.store.engine.database import Transaction
from crewlabel.store.people import by_names, name_key
from crewlabel.store.workspace import accounts, projects, role_links
from crewlabel.store.workspace.accounts import Account
from crewlabel.store.workspace.projects import Member, Role
from crewlabel.store.workspace.revocations import Revocation
from crewlabel.store.workspace.role_links import RoleLink
from crewlabel.workspace import password_links, revocations
from crewlabel.workspace.accounts import checked_account_name
from crewlabel.workspace.storage import Workspace, log

_RANKS = {"labeler": 0, "reviewer": 1, "owner": 2}
_NAME_TAKEN = "is the name of an account that may be somebody else's, so the role goes to whoever uses the link"
_INVITED_BEFORE = "has a link already. If it is lost, remove them and invite them again"


@dataclass(frozen=True)
class Viewer:
    """Somebody with a role in a project. The holder of an owner's link has no `account`.

    `name` is what the log calls them, and `labeler` is their number among the project's labelers, if they have one.
    """

    role: Role
    name: str
    account: Account | None = None
    labeler: int | None = None
    by_token: bool = False


@dataclass(frozen=True)
class Admitted:
    """What came of one name. `link` is to be sent to that person, and `remark` says why they did not get the role."""

    name: str
    link: str | None
    remark: str | None = None


class _Grant(NamedTuple):
    """A role for an account, with the name that the owner used for its person, and their membership so far."""

    account: Account
    role: Role
    called: str
    before: Member | None


def viewer_of(workspace: Workspace, project: str, account: Account) -> Viewer | None:
    """Return an account's role in a project, or None if it has none. An admin is an owner of every project."""
    with workspace.database.autocommit() as tx:
        member = next(iter(projects.read_members(tx, project, account.id)), None)
    role: Role | None = "owner" if account.admin else member.role if member else None
    return role and Viewer(role, account.name, account, member.labeler if member else None)


def may_create(workspace: Workspace, account: Account) -> bool:
    """Return whether somebody may make projects, as admins and those who own one may."""
    with workspace.database.autocommit() as tx:
        return account.admin or any(own.role == "owner" for own in projects.read_members(tx, account=account.id))


def read_members(workspace: Workspace, project: str) -> list[Member]:
    """Return a project's members, by name."""
    with workspace.database.reading() as tx:
        return projects.read_members(tx, project)


def read_role_links(workspace: Workspace, project: str) -> list[RoleLink]:
    """Return the links to a role in a project that nobody has used yet, by name."""
    with workspace.database.reading() as tx:
        return role_links.of_project(tx, project, time.time())


def give_role(
    workspace: Workspace,
    actor: str,
    project: str,
    storage: ProjectStorage,
    names: Sequence[str],
    role: Role,
    *,
    may_lower: bool,
) -> list[Admitted]:
    """Give all these people a role in a project, or nobody. The actor never lowers their own.

    A new name gets an account. A name that has one which the actor cannot know to be the right person's gets a link
    that gives the role to whoever opens it.
    """
    with workspace.changing(slow=True) as tx:
        owner, now = _owner(tx, project, actor), time.time()
        present = {member.account.id: member for member in projects.read_members(tx, project)}
        waiting = {name_key(link.name): link for link in role_links.of_project(tx, project, now)}
        grants, admitted = list[_Grant](), list[Admitted]()
        for name in _distinct(names):
            account = accounts.named(tx, name) or accounts.add(tx, name)
            before, link = present.get(account.id), waiting.get(name_key(name))
            if before and _keeps(before.role, role, may_lower=may_lower and account.id != owner.id):
                remark = f"keeps the role {before.role}"
                admitted.append(Admitted(account.name, _password_link(workspace, tx, owner, account), remark))
            elif before or (link is None and _is_known(tx, owner, account)):
                grants.append(_Grant(account, role, name, before))
                projects.set_member(tx, project, account.id, role, before.labeler if before else None)
                log(tx, actor, project, f"Gave {account.name} the role {role}")
                admitted.append(Admitted(account.name, _password_link(workspace, tx, owner, account)))
            elif link is None:
                token = role_links.issue(tx, RoleLink(project, name, role, owner.id), now + password_links.LINK_SECONDS)
                log(tx, actor, project, f"Invited {name} as {role}")
                admitted.append(Admitted(name, workspace.links().workspace(f"welcome/{token}"), _NAME_TAKEN))
            else:
                if not _keeps(link.role, role, may_lower=may_lower):
                    role_links.set_role(tx, link, role)
                    log(tx, actor, project, f"Invited {name} as {role}")
                admitted.append(Admitted(name, None, _INVITED_BEFORE))
        _grant(tx, project, storage, grants)
        return admitted


def remove(workspace: Workspace, actor: str, project: str, storage: ProjectStorage, names: Sequence[str]) -> None:
    """Take all these people out of a project, or nobody, and end every way in that was theirs."""
    with workspace.changing(slow=True) as tx:
        owner, due = _owner(tx, project, actor), list[Revocation]()
        present = {name_key(member.account.name): member for member in projects.read_members(tx, project)}
        waiting = {name_key(link.name) for link in role_links.of_project(tx, project, time.time())}
        for name in _distinct(names):
            role_links.end(tx, project, name)
            if (member := present.get(name_key(name))) is None:
                if name_key(name) not in waiting:
                    raise NotFound(f"There is no member {name!r}. Take a name from the project's members.")
                log(tx, actor, project, f"Ended the invitation of {name}")
                continue
            account = member.account
            if account.id == owner.id:
                raise InputError("You cannot remove yourself, so nobody was removed. Ask another owner, or an admin.")
            projects.set_member(tx, project, account.id, None)
            accounts.change(tx, account.id, inviter=None)  # the next invitation of this name may mean somebody else
            if account.is_invited and not account.admin and not projects.read_members(tx, account=account.id):
                accounts.end_tokens(tx, account.id, "link")
            due.append(Revocation(project, "removed", account.name, member.labeler))
            if member.role == "owner":
                due.append(Revocation(project, "owner", account.name))
            log(tx, actor, project, f"Removed {account.name}")
        projects.end_lapsed_rights(tx)
        revocations.end_links(storage, due)


def use_role_link(workspace: Workspace, tx: Transaction, link: RoleLink, account: Account) -> None:
    """Give an account the role of a link, unless it has a higher one, and end the link."""
    listing, before = projects.named(tx, link.project), _member(tx, link.project, account)
    assert listing is not None
    role_links.end(tx, link.project, link.name)
    log(tx, account.name, link.project, f"Used the link that invited {link.name} as {link.role}")
    if not (before and _keeps(before.role, link.role, may_lower=False)):
        with ProjectStorage(workspace.folder_of(listing)) as storage:
            _grant(tx, link.project, storage, [_Grant(account, link.role, link.name, before)])


def join_labelers(workspace: Workspace, project: str, storage: ProjectStorage, viewer: Viewer) -> int:
    """Let an owner or a reviewer vote too, and return their number among the labelers."""
    account = viewer.account
    assert account is not None
    with workspace.changing(slow=True) as tx:
        member = _member(tx, project, account)
        if member is None and not account.admin:
            raise NotFound("You are no longer in this project. Ask its owner to add you.")
        grant = _Grant(account, member.role if member else "labeler", account.name, member)
        ((name, number),) = _labelers(tx, project, storage, [grant])
        if number is None or viewer.role == "owner" or not invitations.read_labeler(storage, number).revoked:
            revocations.apply_pending(tx, project, storage)
            (number,) = invitations.admit(storage, [name])  # a reviewer must not undo their own revocation
        projects.set_member(tx, project, account.id, grant.role, number)
        return number


def _distinct(names: Sequence[str]) -> list[str]:
    first = dict[str, str]()
    for name in map(checked_account_name, names):
        first.setdefault(name_key(name), name)
    return list(first.values())


def _member(tx: Transaction, project: str, account: Account) -> Member | None:
    return next(iter(projects.read_members(tx, project, account.id)), None)


def _owner(tx: Transaction, project: str, actor: str) -> Account:
    """Return the actor's account. They are checked again here, or two owners could remove each other at once."""
    account = accounts.named(tx, actor)
    member = account and _member(tx, project, account)
    if account is None or account.disabled or not (account.admin or (member and member.role == "owner")):
        raise InputError("You are no longer an owner of this project, so nothing was changed. Ask one who is.")
    return account


def _keeps(present: Role, role: Role, *, may_lower: bool) -> bool:
    return present == role or (_RANKS[present] > _RANKS[role] and not may_lower)


def _is_known(tx: Transaction, owner: Account, account: Account) -> bool:
    """Return whether an account is surely that of the person whom an owner means by its name, or is still nobody's.

    Any owner can make an account under any name and use it themselves, so a name alone proves nothing.
    """
    if account.disabled:
        return False
    if account.verified or owner.name in (account.name, account.inviter):
        return True
    is_promised = (
        account.admin or projects.read_members(tx, account=account.id) or password_links.has_valid(tx, account)
    )
    return account.is_invited and not is_promised


def _password_link(workspace: Workspace, tx: Transaction, owner: Account, account: Account) -> str | None:
    """Return a new link for an account that nobody has taken yet, unless it has one that holds for its new role."""
    if not account.is_invited or account.disabled or password_links.has_valid(tx, account):
        return None
    if not password_links.may_issue(tx, owner, account):
        raise InputError(
            f"{account.name} is invited to another project too, and their link has ended, so nothing was changed. "
            "Ask an admin to give them a new one."
        )
    return password_links.issue(workspace, tx, owner.name, account)


def _grant(tx: Transaction, project: str, storage: ProjectStorage, grants: Sequence[_Grant]) -> None:
    """Store roles, and tie each member to their labeler. The project changes last, when nothing is left to refuse."""
    labelers = _labelers(tx, project, storage, grants)
    revocations.apply_pending(tx, project, storage)  # or an earlier removal would later undo this
    # A new member who has been a labeler before goes on as that one.
    to_admit = [
        name
        for grant, (name, number) in zip(grants, labelers, strict=True)
        if grant.role == "labeler" or (number is not None and grant.before is None)
    ]
    numbers = dict(zip(to_admit, invitations.admit(storage, to_admit), strict=True)) if to_admit else {}
    for grant, (name, number) in zip(grants, labelers, strict=True):
        projects.set_member(tx, project, grant.account.id, grant.role, numbers.get(name, number))
    projects.end_lapsed_rights(tx)
    if owners := [grant.account.name for grant in grants if grant.before and grant.before.role == "owner"]:
        revocations.end_owners_access(storage, owners)


def _labelers(
    tx: Transaction, project: str, storage: ProjectStorage, grants: Sequence[_Grant]
) -> list[tuple[str, int | None]]:
    """Return the name under which each of these people labels in a project, with their number if they have one yet."""
    everyone = invitations.read_labelers(storage)
    known = by_names(everyone, [name for grant in grants for name in (grant.called, grant.account.name)])
    holders = {member.labeler: member.account.id for member in projects.read_members(tx, project)}
    found = list[tuple[str, int | None]]()
    for account, _, called, before in grants:
        if before and before.labeler is not None:
            found.append((everyone[before.labeler].name, before.labeler))
            continue
        own = known.get(called)
        is_same_name = name_key(called) == name_key(account.name)
        # Somebody who came under another name takes over only a labeler who is at work by a link alone.
        if own is None or own.crowd or own.id in holders or (own.revoked and not is_same_name):
            own = None
            if account.name in known:
                raise InputError(
                    f"Another labeler goes by {account.name!r} in this project, so nothing was changed. "
                    "Use an account of another name."
                )
        found.append((own.name, own.id) if own else (account.name, None))
    return found
