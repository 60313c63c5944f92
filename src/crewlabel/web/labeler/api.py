"""The labelers' HTTP interface."""

import re
import zlib
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from crewlabel.errors import InputError
from crewlabel.project.folder.storage import Project
from crewlabel.project.labelers import labeling
from crewlabel.project.review.decisions import read_examples
from crewlabel.project.settings.changing import read_rules
from crewlabel.store import questions
from crewlabel.store.people import Labeler
from crewlabel.web.access import AsLabeler, ForLabeler, OpenProject
from crewlabel.web.labeler.schemas import (
    Completion,
    Example,
    Instructions,
    Job,
    Lease,
    LeaseRequest,
    Leases,
    Question,
    Receipt,
    Vote,
)

router = APIRouter(prefix="/api/v1")


@router.get("/me")
def job(project: OpenProject, labeler: AsLabeler) -> Job:
    """Who the labeler is, how many votes they are paid for, and what is asked."""
    asked = [Question(question=q.name, classes=list(q.classes), multiple=q.multiple) for q in project.questions]
    return Job(labeler=labeler.name, votes=labeler.votes, questions=asked)


@router.get("/instructions")
def instructions(project: OpenProject, _: AsLabeler) -> Instructions:
    """The owner's instructions, and example items per class."""
    examples = [
        Example(question=e.question, label=e.label, url=f"{router.prefix}/items/{e.item.key}", kind=e.item.kind)
        for e in read_examples(project)
    ]
    return Instructions(text=read_rules(project).instructions or "", examples=examples)


@router.post("/leases", response_model_exclude_none=True)
async def claim(errand: ForLabeler, response: Response, body: LeaseRequest | None = None) -> Leases:
    """Hold items to vote on. Leases that are held already come back first, renewed."""
    return await errand.run(partial(_claim, body=body or LeaseRequest(), response=response))


def _claim(project: Project, labeler: Labeler, body: LeaseRequest, response: Response) -> Leases:
    claimed = labeling.claim(project, labeler.id, body.count, [opaque(name) for name in body.resume])
    leases = [
        Lease(
            id=lease.name,
            key=lease.key,
            url=f"{router.prefix}/items/{lease.key}",
            expires_at=datetime.fromtimestamp(lease.expires_at, UTC),
            kind=lease.kind,
            seq=lease.seq,
        )
        for lease in claimed.leases
    ]
    response.headers["Crewlabel-Edition"] = edition(claimed.questions)
    response.headers["Crewlabel-Votes"] = str(claimed.votes)
    if claimed.instructions:
        response.headers["Crewlabel-Instructions"] = checksum(claimed.instructions)
    if labeler.crowd and claimed.state in ("done", "paused"):
        rules = read_rules(project)
        return Leases(
            state=claimed.state, leases=[], completion=Completion(code=rules.completion_code, url=rules.completion_url)
        )
    return Leases(state=claimed.state, leases=leases)


@router.put("/leases/{lease}/vote", response_model_exclude_defaults=True)
async def vote(errand: ForLabeler, lease: str, body: Vote) -> Receipt:
    """Vote, correct, undo or skip. Of the requests for one lease, the highest `seq` wins."""
    return await errand.run(partial(_vote, lease=lease, body=body))


def _vote(project: Project, labeler: Labeler, lease: str, body: Vote) -> Receipt:
    if not body.skip and "answers" not in body.model_fields_set:
        raise InputError('Send "answers", such as {"label": "cat"}. To undo, send empty answers.')
    receipt = labeling.submit(
        project, labeler.id, opaque(lease), body.answers, body.seq, body.skip, overwrite=body.overwrite
    )
    return Receipt(**vars(receipt))


@router.get("/items/{key}", response_class=Response)
def item(project: OpenProject, labeler: AsLabeler, key: str) -> Response:
    """A leased item or an example: a JPEG, or plain text."""
    return item_response(labeling.content(project, labeler.id, opaque(key)))


def item_response(content: bytes | str) -> Response:
    headers = {"Cache-Control": "private, max-age=3600"}
    if isinstance(content, str):
        return PlainTextResponse(content, headers=headers)
    return Response(content, media_type="image/jpeg", headers=headers)


def edition(asked: Sequence[questions.Question]) -> str:
    """Changes with the classes, so that an open page knows when to load again."""
    return checksum(repr([question.classes for question in asked]))


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


def opaque(name: str) -> str:
    """Anything but one of our own names matches nothing, and may not be text that a database accepts."""
    return name if re.fullmatch("[0-9a-f]+", name) else ""
