"""The open link, by which a paid crowd signs itself up."""

import hmac
import re
from dataclasses import dataclass

from crewlabel.errors import InputError
from crewlabel.project.folder.addresses import links
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.settings.declarations import Settings
from crewlabel.project.snapshots.forecast import stop_reason
from crewlabel.store import people, project_row
from crewlabel.store.engine.database import Transaction
from crewlabel.store.people import Labeler

# Strangers choose these, and the owner reads them in terminals and spreadsheets.
_PARTICIPANT = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,99}")

_GO_ON = "If you have started already, open this page in the browser where you began, and type your id below."
_CLOSED = f"This link is closed. {_GO_ON} Otherwise, please return the job on the site that sent you."
_FULL = f"This job takes no more people. Thank you for coming; please return it on the site that sent you. {_GO_ON}"
_NO_ID = "The link has no participant id that can be used. Copy your id from the site that sent you, and type it below."
_TAKEN = (
    "This participant id has started already. If it is yours, open this page in the browser where you began, "
    "or ask the project's owner for a new link. If it is not, type your own id below."
)


@dataclass(frozen=True)
class Arrival:
    """Somebody who has opened the link."""

    participant: str  # the id in the link's parameters, or empty if there is no usable one
    known: Labeler | None  # who has that id already
    is_open: bool  # whether the link still lets people in
    refusal: str | None  # why they cannot sign up with that id
    settings: Settings


def open_link(project: ProjectStorage) -> str:
    """A new link, which ends the last. Those who are in stay in."""
    with project.database.writing() as tx:
        return links(project_row.read(tx, lock=True)).crowd(people.issue_token(tx, "crowd"))


def close_link(project: ProjectStorage) -> None:
    with project.database.writing() as tx:
        people.end_tokens(tx, "crowd")


def signups(project: ProjectStorage) -> tuple[bool, int]:
    """Whether there is an open link, and how many have come by one."""
    with project.database.reading() as tx:
        return people.has_open_link(tx), sum(person.crowd for person in people.read_all(tx))


def arrive(project: ProjectStorage, link: str, query: dict[str, str]) -> Arrival:
    """Look up the participant that the link's parameters name. Nothing is changed."""
    with project.database.reading() as tx:
        settings = Settings(**project_row.read(tx).settings)
        given = query.get(settings.id_parameter, "").strip()
        participant = given if _PARTICIPANT.fullmatch(given) else ""
        refusal = _refusal(tx, link, given)
        return Arrival(participant, _holder(tx, participant), people.has_open_link(tx, link), refusal, settings)


def token_for(secret: str, participant: str) -> str:
    """The token that a browser with this random secret gets, so that its sign-up can safely be sent twice."""
    return hmac.new(secret.encode(), participant.casefold().encode(), "sha256").hexdigest()[:40]


def sign_up(project: ProjectStorage, link: str, participant: str, secret: str | None = None) -> tuple[Labeler, str]:
    """Add a participant, and return them with their token.

    An id is good for one sign-up, so knowing it opens nobody's work. With the same `secret`, it gives the same again.
    """
    token = token_for(secret, participant) if secret else None
    with project.database.writing() as tx:
        project_row.read(tx, lock=True)
        if token and isinstance(person := people.identify(tx, token), Labeler):
            return person, token
        if refusal := _refusal(tx, link, participant) or (None if participant else _NO_ID):
            raise InputError(refusal)
        (person,) = people.enrol(tx, [participant], crowd=True)
        return person, people.issue_token(tx, "labeler", person.id, token)


def _holder(tx: Transaction, participant: str) -> Labeler | None:
    return next((each for each in people.read_all(tx) if each.name.casefold() == participant.casefold()), None)


def _refusal(tx: Transaction, link: str, participant: str) -> str | None:
    if not people.has_open_link(tx, link):
        return _CLOSED
    if participant and not _PARTICIPANT.fullmatch(participant):
        return _NO_ID
    if _holder(tx, participant):
        return _TAKEN
    most = project_row.read(tx).settings["signups"]
    is_full = most is not None and sum(person.crowd for person in people.read_all(tx)) >= most
    return _FULL if is_full or stop_reason(tx) else None
