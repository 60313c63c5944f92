"""The personal links of labelers and of the owner: issuing, revoking and recognizing them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, count

from crewlabel.errors import NotFound, listing
from crewlabel.project.folder.addresses import links
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.settings.names import checked_name
from crewlabel.store import people, places, project_row
from crewlabel.store.engine.database import Transaction
from crewlabel.store.people import Labeler, Owner


@dataclass(frozen=True)
class Invitation:
    """A labeler's name, with their new token and the link that holds it."""

    labeler: str
    token: str
    link: str


def named(tx: Transaction, names: list[str]) -> list[Labeler]:
    """Return the labelers with these names, or raise NotFound.

    Each comes once, and in the order in which their rows must be locked.
    """
    found = people.by_names(people.read_all(tx), names)
    if unknown := sorted(set(names) - found.keys()):
        raise NotFound(f"There is no labeler {listing(unknown)}.", code="unknown_labeler", values=unknown)
    return sorted(set(found.values()), key=lambda person: person.id)


def invite(project: ProjectStorage, names: list[str], *, only_new: bool = False) -> list[Invitation]:
    """Give each named labeler a link, and add those who are new.

    A known labeler's new link ends the old one, and lets them back in if they were revoked. With `only_new`, those who
    have or had a link are passed over.
    """
    names = list(dict.fromkeys(checked_name(name, "labeler") for name in names))
    with project.database.writing() as tx:
        labelers = dict.fromkeys(people.enrol(tx, names))
        invited = people.invited(tx)
        invitations = []
        for labeler in labelers:
            if only_new and (labeler.revoked or labeler.id in invited):
                continue
            if labeler.revoked:
                people.set_revoked(tx, labeler.id, False)
            token = people.issue_token(tx, "labeler", labeler.id)
            invitations.append(Invitation(labeler.name, token, links(project_row.read(tx)).join(token)))
        return invitations


def admit(project: ProjectStorage, names: list[str]) -> list[int]:
    """Let people label who sign in with an account, and return their numbers. A link that they have stays valid."""
    with project.database.writing(slow=True) as tx:
        labelers, invited = people.enrol(tx, names), people.invited(tx)
        for labeler in labelers:
            if labeler.revoked:
                people.set_revoked(tx, labeler.id, False)
            if labeler.id not in invited:  # only those with a token are given work
                people.issue_token(tx, "labeler", labeler.id)
        return [labeler.id for labeler in labelers]


def end_links(
    project: ProjectStorage, names: Iterable[str], numbers: Iterable[int | None] = (), *, revoked: bool
) -> None:
    """End the links and leases of the labelers with these names, in any spelling, or numbers.

    Unless they are also to be `revoked`, they can go on through an account. Those who have no link are passed over, as
    are a paid crowd's participants, who chose their names themselves.
    """
    keys, numbers = set(map(people.name_key, names)), set(numbers)
    with project.database.writing(slow=True) as tx:
        invited = people.invited(tx)
        found = [
            person
            for person in people.read_all(tx)
            if person.id in invited and not person.crowd
            if person.id in numbers or people.name_key(person.name) in keys
        ]
        people.lock_all(tx, (person.id for person in found))
        for person in found:
            if revoked:
                people.set_revoked(tx, person.id, True)
                people.end_tokens(tx, "labeler", person.id)
            else:
                people.issue_token(tx, "labeler", person.id)  # nobody gets the new one
            places.expire_held_by(tx, person.id)


def invite_owner(project: ProjectStorage) -> Invitation:
    """Invite the holder of an owner's link as a new labeler, under a name that nobody has yet."""
    with project.database.writing() as tx:
        row = project_row.read(tx, lock=True)
        taken = {people.name_key(person.name) for person in people.read_all(tx)}
        name = next(name for name in chain(["owner"], map("owner {}".format, count(2))) if name not in taken)
        token = people.issue_token(tx, "labeler", people.enrol(tx, [name])[0].id)
        return Invitation(name, token, links(row).join(token))


def read_labelers(project: ProjectStorage) -> list[Labeler]:
    """Return all labelers, each at the position of their number."""
    with project.database.autocommit() as tx:
        return people.read_all(tx)


def read_labeler(project: ProjectStorage, number: int) -> Labeler:
    """Return the labeler with this number."""
    with project.database.autocommit() as tx:
        return people.read(tx, number)


def revoke(project: ProjectStorage, names: list[str]) -> None:
    """End these labelers' links and leases. Their votes stay and go on counting."""
    with project.database.writing() as tx:
        numbers = [person.id for person in named(tx, names)]
        for number in numbers:
            people.set_revoked(tx, number, True)
        for number in numbers:
            people.end_tokens(tx, "labeler", number)
            places.expire_held_by(tx, number)


def owner_link(project: ProjectStorage) -> str:
    """Return a new link for the owner. Earlier ones cannot be shown again, since only digests are stored."""
    with project.database.writing() as tx:
        return links(project_row.read(tx)).join(people.issue_token(tx, "owner"))


def revoke_owner_links(project: ProjectStorage) -> None:
    """End all of the owner's links."""
    with project.database.writing() as tx:
        people.end_tokens(tx, "owner")


def identify(project: ProjectStorage, token: str) -> Labeler | Owner | None:
    """Return the labeler or owner whom a token belongs to, or None if it is nobody's."""
    with project.database.autocommit() as tx:
        return people.identify(tx, token)
