"""The labelers' HTTP interface."""

import re
import zlib
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from fastapi import APIRouter, Request, Response

from crewlabel.engine import question as engine
from crewlabel.errors import InputError
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.showing import ZOOMED_SIZE, render_item
from crewlabel.project.labelers import labeling
from crewlabel.project.review.decisions import read_examples
from crewlabel.project.settings.changing import read_settings
from crewlabel.store.people import Labeler
from crewlabel.store.written import WrittenQuestion
from crewlabel.urls import API
from crewlabel.web.access import AsLabeler, ForLabeler, LabelerRequest, Storage
from crewlabel.web.item_replies import item_response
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
    Written,
)
from crewlabel.web.markdown import as_html
from crewlabel.web.served import urls_of

router = APIRouter(prefix=API)


@router.get("/me", response_model_exclude_defaults=True)
def job(project: Storage, labeler: AsLabeler) -> Job:
    """Return the labeler's name, the number of votes that they are paid for, and the questions."""
    asked, in_writing = project.all_questions
    offered = [
        Question(
            question=own.name,
            classes=[name for name, _ in own.offered()],
            multiple=own.kind.multiple,
            descriptions={name: details.description for name, details in own.offered() if details.description},
            only_if=own.condition(asked),
        )
        for own in asked
    ]
    texts = [Written(question=own.name, required=own.required, only_if=own.condition(asked)) for own in in_writing]
    return Job(labeler=labeler.name, votes=labeler.votes, questions=offered, written=texts)


@router.get("/instructions", response_model_exclude_none=True)
def instructions(project: Storage, request: Request, labeler: AsLabeler) -> Instructions:
    """Return the owner's instructions, and the example items of each class."""
    examples = [
        Example(question=e.question, label=e.label, url=urls_of(request).api(f"items/{e.item.key}"), kind=e.item.kind)
        for e in read_examples(project, labeler.id)
    ]
    text = read_settings(project).instructions or ""
    return Instructions(text=text, html=as_html(text, with_links=True), examples=examples)


@router.post("/leases", response_model_exclude_none=True)
async def claim(request: ForLabeler, response: Response, body: LeaseRequest | None = None) -> Leases:
    """Lease items to vote on. Leases that the labeler already holds come first, and are renewed."""
    return await request.run(partial(_claim, body=body or LeaseRequest(), response=response, request=request))


def _claim(
    project: ProjectStorage, labeler: Labeler, body: LeaseRequest, response: Response, request: LabelerRequest
) -> Leases:
    """Lease items to a labeler, and set the headers from which an open page learns what has changed."""
    claimed = labeling.claim(project, labeler.id, body.count, [hex_or_empty(name) for name in body.resume])
    leases = [
        Lease(
            id=lease.name,
            key=lease.key,
            url=request.urls.api(f"items/{lease.key}"),
            expires_at=datetime.fromtimestamp(lease.expires_at, UTC),
            kind=lease.kind,
            seq=lease.seq,
        )
        for lease in claimed.leases
    ]
    shown = request.served.shown_columns(claimed.revision)
    response.headers["Crewlabel-Edition"] = edition(claimed.questions, claimed.written, shown)
    response.headers["Crewlabel-Votes"] = str(claimed.votes)
    if claimed.instructions:
        response.headers["Crewlabel-Instructions"] = checksum(claimed.instructions)
    if labeler.crowd and claimed.state in ("done", "paused"):
        settings = read_settings(project)
        completion = Completion(code=settings.completion_code, url=settings.completion_url)
        return Leases(state=claimed.state, leases=[], completion=completion)
    return Leases(state=claimed.state, leases=leases)


@router.put("/leases/{lease}/vote", response_model_exclude_defaults=True)
async def vote(request: ForLabeler, lease: str, body: Vote) -> Receipt:
    """Cast, correct or undo a vote, or skip the item. Of the requests for one lease, the highest `seq` wins."""
    return await request.run(partial(_vote, lease=lease, body=body))


def _vote(project: ProjectStorage, labeler: Labeler, lease: str, body: Vote) -> Receipt:
    if not body.skip and "answers" not in body.model_fields_set:
        raise InputError('Send "answers", such as {"label": "cat"}. To undo, send empty answers.')
    receipt = labeling.submit(
        project,
        labeler.id,
        hex_or_empty(lease),
        body.answers,
        body.seq,
        body.skip,
        overwrite=body.overwrite,
        note=body.note,
    )
    return Receipt(**vars(receipt))


@router.get("/items/{key}", response_class=Response)
async def item(request: ForLabeler, key: str, sent: Request) -> Response:
    """Return a leased item or an example, as a JPEG, an MP3, an MP4 or plain text."""
    return await request.read(
        lambda project, labeler: item_response(render_item(project, labeler.id, hex_or_empty(key)), sent)
    )


@router.get("/items/{key}/zoomed", response_class=Response)
def zoomed_item(project: Storage, labeler: AsLabeler, request: Request, key: str) -> Response:
    """Return a leased item or an example, with a photo in its original detail."""
    return item_response(render_item(project, labeler.id, hex_or_empty(key), ZOOMED_SIZE), request)


def edition(asked: Sequence[engine.Question], written: Sequence[WrittenQuestion], shown_columns: Sequence[str]) -> str:
    """Return a checksum of the questions and the shown columns, by which an open page knows when to reload."""
    details = [own.details for own in asked if any(map(any, own.details))]
    return checksum(repr([*(question.classes for question in asked), *details, *written, *shown_columns]))


def checksum(text: str) -> str:
    """Return the CRC-32 of a text, as eight hexadecimal digits."""
    return f"{zlib.crc32(text.encode()):08x}"


def hex_or_empty(name: str) -> str:
    """Return a lease id or item key as it is if it is hexadecimal, and otherwise "", which matches nothing.

    All of our own are hexadecimal, and other text may hold characters that a database refuses.
    """
    return name if re.fullmatch("[0-9a-f]+", name) else ""
