"""The routes and pages by which the owner works through their queue to a certificate."""

from dataclasses import dataclass
from typing import Literal

from fastapi import Request, Response

from crewlabel.errors import NotFound
from crewlabel.library.certificates import Certificate
from crewlabel.project.finishing import queueing
from crewlabel.project.finishing.progress import read_certificate
from crewlabel.project.review.answering import owners_labels
from crewlabel.project.status import read_status
from crewlabel.web.access import Storage
from crewlabel.web.bodies import Body
from crewlabel.web.owner.routing import Names, ThisProject, api_router, page_router
from crewlabel.web.rendering import render

router, pages = api_router(reviewers=True), page_router(reviewers=True)


class QueueRequest(Body):
    """How many items are wanted. With `hold`, other callers with `hold` get other items for two minutes."""

    count: int = 20
    hold: bool = False


class Unclear(Body):
    """Items that the owner can't tell, or with `undo` those to ask again."""

    items: Names
    undo: bool = False


@dataclass(frozen=True)
class QueueReply(queueing.Queue):
    """The owner's next items, with the answers that were left as of the last refit.

    `labels` has those that the owner has given to these items already, by item and question.
    """

    answers_left: int | None
    labels: dict[str, dict[str, str | list[str]]]


@router.post("/finish/queue")
def owner_queue(project: ThisProject, body: QueueRequest) -> QueueReply:
    """Return the items that wait for the owner. Filling the queue waits for a refit."""
    queue = queueing.owner_queue(project.storage, project.worker, body.count, hold=body.hold)
    progress = read_status(project.storage, quick=True).finishing
    labels = owners_labels(project.storage, [item.name for item in queue.items])
    return QueueReply(**vars(queue), answers_left=progress.answers_left if progress else None, labels=labels)


@router.post("/finish/cant-tell", status_code=204)
def cant_tell(project: ThisProject, body: Unclear) -> None:
    """Take items out of the queue without a label, or put them back."""
    project.cant_tell(body.items, undo=body.undo)


@router.post("/finish/ask-again", status_code=204)
def ask_again(project: Storage) -> None:
    """Put every item that the owner could not tell back in the queue."""
    queueing.set_unclear(project, None, unclear=False)


@router.get("/certificate")
def certificate(project: ThisProject) -> Certificate | None:
    """Return the certificate of the present labels, or null."""
    return project.certificate()


@pages.get("/finish")
def finish(project: Storage, request: Request) -> Response:
    """Show the targets, how far they are proved, and what the rest will cost."""
    with project.database.reading() as tx:
        issued = read_certificate(tx)
    status = read_status(project, quick=True)
    return render(request, "owner/finish.html", status=status, certificate=issued)


@pages.get("/finish/queue")
def queue_page(project: Storage, request: Request) -> Response:
    """Show the page on which the queue is answered."""
    return render(request, "owner/finish_queue.html", questions=project.questions)


@pages.get("/certificate")
def download(project: ThisProject, form: Literal["html", "json"] = "html") -> Response:
    """Download the certificate as a page or as JSON."""
    if (issued := project.certificate()) is None:
        raise NotFound("The present labels have no certificate. The page Finish says what is left to do.")
    headers = {"Content-Disposition": f'attachment; filename="certificate-{issued.number}.{form}"'}
    return Response(issued.to_html() if form == "html" else issued.to_json(), 200, headers, "application/octet-stream")
