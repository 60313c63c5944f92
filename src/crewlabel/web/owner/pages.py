"""The owner's pages."""

import zlib
from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from fastapi.responses import RedirectResponse

from crewlabel.project.encoding.chunks import kind_for
from crewlabel.project.exchange.import_log import read_imports
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.showing import FULL_SIZE, render_item
from crewlabel.project.labelers import crowd_link
from crewlabel.project.labelers.pausing import read_report
from crewlabel.project.review import auditing, gallery
from crewlabel.project.review.audit_scores import Audit, confirming_audit
from crewlabel.project.review.decisions import read_examples
from crewlabel.project.settings.declarations import GROUPS, SETTINGS
from crewlabel.project.snapshots.forecast import read_learning_curve
from crewlabel.project.status import REASONS, Status, read_status
from crewlabel.web.access import Storage, urls_of
from crewlabel.web.labeler.api import item_response, opaque
from crewlabel.web.owner.routing import page_router
from crewlabel.web.rendering import render

router = page_router()

_THUMBNAIL_SIZE = 320
Position = Annotated[int, Query(ge=0, lt=2**31)]
Percent = Annotated[float, Query(ge=0, le=100)]


@router.get("")
def overview(project: Storage, request: Request) -> Response:
    """Show the overview of the project's progress and quality."""
    status = read_status(project, quick=True)
    points = read_learning_curve(project)
    plotted = (len(points), status.settings, [audit.state for audit in status.audits])
    certified = _confirming_audit(status)
    # This checksum goes into the plots' addresses, so that the browser loads them again when the data changes.
    plots = zlib.crc32(repr((project.uid, plotted)).encode()) if len(points) > 1 else None
    return _page(project, request, "overview", status=status, reasons=REASONS, certified=certified, plots=plots)


@router.get("/people")
def people(project: Storage, request: Request) -> Response:
    """Show the labelers, their invitations and the open link."""
    is_open, signups = crowd_link.signups(project)
    return _page(project, request, "people", status=read_status(project, quick=True), is_open=is_open, signups=signups)


@router.get("/labeler")
def labeler(project: Storage, request: Request, name: str) -> Response:
    """Show the evidence on one labeler."""
    return _page(
        project, request, "labeler", report=read_report(project, name), status=read_status(project, quick=True)
    )


@router.get("/settings")
def settings(project: Storage, request: Request) -> Response:
    """Show the settings, the classes and the examples."""
    groups = {group: {name: each for name, each in SETTINGS.items() if each.group == group} for group in GROUPS}
    return _page(
        project,
        request,
        "settings",
        status=read_status(project, quick=True),
        groups=groups,
        examples=read_examples(project),
    )


@router.get("/data")
def data(project: Storage, request: Request) -> Response:
    """Show the page for uploads, imports and exports."""
    status = read_status(project, quick=True)
    imports = read_imports(project)
    takes_files = not project.setup.encoder or kind_for(project.setup.encoder).file_type is not None
    return _page(
        project, request, "data", status=status, encoder=project.setup.encoder, takes_files=takes_files, imports=imports
    )


@router.get("/gallery")
def browse(
    project: Storage,
    request: Request,
    question: str = "",
    label: str = "",
    labeler: str = "",
    least: Percent = 0,
    most: Percent = 100,
    show: Literal["all", "crowd", "model", "owner", "none", "broken", "removed"] = "all",
    order: Literal["doubtful", "sure"] = "doubtful",
    page: Position = 0,
) -> Response:
    """Show one page of the gallery, with the items that match the filters."""
    status = read_status(project, quick=True)
    asked = next((each for each in status.questions if each.question == question), status.questions[0])
    label = label if label in asked.classes else ""  # it may be another question's
    wanted = gallery.Filter(asked.question, label, labeler, least / 100, most / 100, show, order == "sure")
    count, tiles = gallery.browse(project, wanted, page)
    paging = {"count": count, "page": page, "size": gallery.PAGE}
    return _page(project, request, "gallery", status=status, asked=asked, wanted=wanted, tiles=tiles, **paging)


@router.get("/review")
def review(project: Storage, request: Request, skip: Position = 0) -> Response:
    """Show the next item of the review queue, after the first `skip`."""
    count, tiles = gallery.review_queue(project, skip, 2)
    status = read_status(project, quick=True)
    if not tiles or not any(each.labels for each in status.questions):
        return _page(project, request, "reviewed", status=status, skipped=min(skip, count), is_empty=not tiles)
    upcoming = [tile.item for tile in tiles[1:]]
    return _item_page(project, request, tiles[0].item.key, queue=count, skip=skip, upcoming=upcoming)


@router.get("/item")
def item(project: Storage, request: Request, key: str) -> Response:
    """Show one item with its labels and votes."""
    return _item_page(project, request, opaque(key))


@router.get("/audit")
def audits(project: Storage, request: Request) -> Response:
    """Show the audits so far, and either the open one or advice for the next."""
    status = read_status(project, quick=True)
    running = next((audit for audit in status.audits if audit.state == "open"), None)
    advice = None if running else auditing.advise(project)
    return _page(
        project, request, "audits", status=status, running=running, advice=advice, certified=_confirming_audit(status)
    )


@router.get("/audit/item")
def audit_item(project: Storage, request: Request, at: Position | None = None) -> Response:
    """Show the open audit's first unanswered item, or the earlier one at position `at`."""
    sample = auditing.open_sample(project)
    waiting = [place for place, (_, answered) in enumerate(sample) if not answered]
    if not waiting:
        return RedirectResponse(urls_of(request).owner("audit"), 303)
    place = waiting[0] if at is None else min(at, waiting[0])
    shown, _ = sample[place]
    upcoming = [each for each, _ in sample[place + 1 : place + 2]]
    context = {"item": shown, "upcoming": upcoming, "questions": project.questions}
    return _page(project, request, "audit_item", place=place, size=len(sample), **context)


@router.get("/items/{key}")
def content(project: Storage, key: str, small: bool = False) -> Response:
    """Return an item's content, with a photo as a thumbnail if `small` is set."""
    return item_response(render_item(project, None, opaque(key), _THUMBNAIL_SIZE if small else FULL_SIZE))


def _confirming_audit(status: Status) -> Audit | None:
    """Return the audit that certifies the target accuracy, or None if there is none or no target is set."""
    return confirming_audit(status.audits, status.settings.target) if status.settings.target else None


def _item_page(project: ProjectStorage, request: Request, key: str, **context: Any) -> Response:
    """Render an item's page, or a placeholder if the item is in the open audit's sample."""
    tile, votes = gallery.item_detail(project, key)
    examples = [example for example in read_examples(project) if example.item.key == key]
    context |= {"item": tile.item, "labels": tile.labels, "votes": votes}
    context |= {"status": read_status(project, quick=True)}
    if tile.in_audit:
        return _page(project, request, "sampled_item", **context)
    return _page(project, request, "item", examples=examples, questions=project.questions, **context)


def _page(project: ProjectStorage, request: Request, template: str, **context: Any) -> Response:
    return render(request, f"owner/{template}.html", project=project.name, **context)
