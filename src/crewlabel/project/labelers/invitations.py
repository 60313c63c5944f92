"""Letting people in, and out."""

from dataclasses import dataclass

from crewlabel.errors import NotFound, listing
from crewlabel.project.folder.addresses import links
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.settings.names import checked_name
from crewlabel.store import people, places, project_row
from crewlabel.store.engine.database import Transaction
from crewlabel.store.people import Labeler, Owner


@dataclass(frozen=True)
class Invitation:
    labeler: str
    token: str
    link: str


def named(tx: Transaction, names: list[str]) -> list[Labeler]:
    """Each once, and in the order in which their rows must be locked."""
    crowd = people.read_all(tx)
    if unknown := sorted(set(names) - {person.name for person in crowd}):
        raise NotFound(f"There is no labeler {listing(unknown)}.", code="unknown_labeler", values=unknown)
    return [person for person in crowd if person.name in names]


def with_links(project: ProjectStorage, names: list[str]) -> list[Labeler]:
    """Those of the named who have a link, or had one that was revoked. Inviting them again cannot be undone."""
    names = [name.strip() for name in names]
    with project.database.reading() as tx:
        invited = people.invited(tx)
        return [each for each in people.read_all(tx) if each.name in names and (each.revoked or each.id in invited)]


def invite(project: ProjectStorage, names: list[str], *, only_new: bool = False) -> list[Invitation]:
    """Give each name a link.

    A known name's new link ends the old one, and lets a revoked labeler back in. With `only_new`, they are passed over.
    """
    names = list(dict.fromkeys(checked_name(name, "labeler") for name in names))
    with project.database.writing() as tx:
        invitations, labelers, invited = [], people.enrol(tx, names), people.invited(tx)
        for labeler in labelers:
            if only_new and (labeler.revoked or labeler.id in invited):
                continue
            if labeler.revoked:
                people.set_revoked(tx, labeler.id, False)
            token = people.issue_token(tx, "labeler", labeler.id)
            invitations.append(Invitation(labeler.name, token, links(project_row.read(tx)).join(token)))
        return invitations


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
    """A new link for the owner. Earlier ones cannot be shown again, since only digests are stored."""
    with project.database.writing() as tx:
        return links(project_row.read(tx)).join(people.issue_token(tx, "owner"))


def revoke_owner_links(project: ProjectStorage) -> None:
    with project.database.writing() as tx:
        people.end_tokens(tx, "owner")


def identify(project: ProjectStorage, token: str) -> Labeler | Owner | None:
    with project.database.autocommit() as tx:
        return people.identify(tx, token)
