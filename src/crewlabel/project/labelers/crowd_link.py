"""The open link, by which a paid crowd signs itself up."""

import hmac
import re
from dataclasses import dataclass

from crewlabel.errors import InputError
from crewlabel.project.folder.addresses import links
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.settings.declarations import Settings
from crewlabel.store import people, project_row
from crewlabel.store.engine.database import Transaction
from crewlabel.store.people import Labeler
from crewlabel.store.stops import stop_reason

# Strangers choose these, and the owner reads them in terminals and spreadsheets.
_PARTICIPANT = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,99}")

_HOW_TO_RESUME = "If you have started already, open this page in the browser where you began, and type your id below."
_CLOSED = f"This link is closed. {_HOW_TO_RESUME} Otherwise, please return the job on the site that sent you."
_FULL = (
    f"This job takes no more people. Thank you for coming; please return it on the site that sent you. {_HOW_TO_RESUME}"
)
_NO_ID = "The link has no participant id that can be used. Copy your id from the site that sent you, and type it below."
_TAKEN = (
    "This participant id has started already. If it is yours, open this page in the browser where you began, "
    "or ask the project's owner for a new link. If it is not, type your own id below."
)


@dataclass(frozen=True)
class Arrival:
    """What is known about somebody who has opened the link."""

    participant: str  # the id in the link's parameters, or empty if there is no usable one
    known: Labeler | None  # who has that id already
    is_open: bool  # whether the link still lets people in
    refusal: str | None  # why they cannot sign up with that id
    settings: Settings


def open_link(project: ProjectStorage) -> str:
    """Return a new open link, which ends the previous one. Those who have signed up stay in."""
    with project.database.writing() as tx:
        return links(project_row.read(tx, lock=True)).crowd(people.issue_token(tx, "crowd"))


def close_link(project: ProjectStorage) -> None:
    """End the open link, so that nobody else can sign up."""
    with project.database.writing() as tx:
        people.end_tokens(tx, "crowd")


def look_up_participant(project: ProjectStorage, link: str, query: dict[str, str]) -> Arrival:
    """Look up the participant that the link's parameters name. Nothing is changed."""
    with project.database.reading() as tx:
        settings = Settings(**project_row.read(tx).settings)
        given = query.get(settings.id_parameter, "").strip()
        participant = given if _PARTICIPANT.fullmatch(given) else ""
        refusal = _refusal(tx, link, given)
        return Arrival(
            participant, _labeler_with_id(tx, participant), people.has_open_link(tx, link), refusal, settings
        )


def token_for(secret: str, participant: str) -> str:
    """Return the token for a browser with this random secret. It is repeatable, so a sign-up can be sent twice."""
    return hmac.new(secret.encode(), participant.casefold().encode(), "sha256").hexdigest()[:40]


def sign_up(project: ProjectStorage, link: str, participant: str, secret: str | None = None) -> tuple[Labeler, str]:
    """Add a participant, and return them with their token.

    An id is good for one sign-up, so knowing it opens nobody's work. Repeating a sign-up with the same `secret` returns
    the same labeler and token.
    """
    token = token_for(secret, participant) if secret else None
    with project.database.writing() as tx:
        project_row.read(tx, lock=True)
        if token and isinstance(person := people.identify(tx, token), Labeler):
            return person, token
        if refusal := _refusal(tx, link, participant):
            raise InputError(refusal)
        if not participant:
            raise InputError(_NO_ID)
        (person,) = people.enrol(tx, [participant], crowd=True)
        return person, people.issue_token(tx, "labeler", person.id, token)


def _labeler_with_id(tx: Transaction, participant: str) -> Labeler | None:
    return people.by_names(people.read_all(tx), [participant]).get(participant)


def _refusal(tx: Transaction, link: str, participant: str) -> str | None:
    """Return why this participant cannot sign up by this link, or None if nothing is against it."""
    if not people.has_open_link(tx, link):
        return _CLOSED
    if participant and not _PARTICIPANT.fullmatch(participant):
        return _NO_ID
    if _labeler_with_id(tx, participant):
        return _TAKEN
    most = project_row.read(tx).settings["signups"]
    is_full = most is not None and sum(person.crowd for person in people.read_all(tx)) >= most
    return _FULL if is_full or stop_reason(tx) else None
