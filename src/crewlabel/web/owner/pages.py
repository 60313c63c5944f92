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
from crewlabel.project.review.audit_scores import Audit, certifying
from crewlabel.project.review.decisions import read_examples
from crewlabel.project.settings.declarations import GROUPS, SETTINGS
from crewlabel.project.snapshots.forecast import read_learning_curve
from crewlabel.project.status import REASONS, Status, read_status
from crewlabel.web.access import Storage, urls_of
from crewlabel.web.labeler.api import item_response, opaque
from crewlabel.web.owner.routing import page_router
from crewlabel.web.rendering import render

router = page_router()

_THUMBNAIL = 320
Place = Annotated[int, Query(ge=0, lt=2**31)]
Percent = Annotated[float, Query(ge=0, le=100)]


@router.get("")
def overview(project: Storage, request: Request) -> Response:
    status, points = read_status(project, quick=True), read_learning_curve(project)
    plotted = (len(points), status.settings, [audit.state for audit in status.audits])
    certified = _certified(status)
    plots = zlib.crc32(repr((project.uid, plotted)).encode()) if len(points) > 1 else None
    return _page(project, request, "overview", status=status, reasons=REASONS, certified=certified, plots=plots)


@router.get("/people")
def people(project: Storage, request: Request) -> Response:
    is_open, signups = crowd_link.signups(project)
    return _page(project, request, "people", status=read_status(project, quick=True), is_open=is_open, signups=signups)


@router.get("/labeler")
def labeler(project: Storage, request: Request, name: str) -> Response:
    return _page(
        project, request, "labeler", report=read_report(project, name), status=read_status(project, quick=True)
    )


@router.get("/settings")
def settings(project: Storage, request: Request) -> Response:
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
    status, imports = read_status(project, quick=True), read_imports(project)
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
    page: Place = 0,
) -> Response:
    status = read_status(project, quick=True)
    asked = next((own for own in status.questions if own.question == question), status.questions[0])
    label = label if label in asked.classes else ""  # it may be another question's
    wanted = gallery.Filter(asked.question, label, labeler, least / 100, most / 100, show, order == "sure")
    count, tiles = gallery.browse(project, wanted, page)
    paging = {"count": count, "page": page, "size": gallery.PAGE}
    return _page(project, request, "gallery", status=status, asked=asked, wanted=wanted, tiles=tiles, **paging)


@router.get("/review")
def review(project: Storage, request: Request, skip: Place = 0) -> Response:
    count, tiles = gallery.review_queue(project, skip, 2)
    status = read_status(project, quick=True)
    if not tiles or not any(each.labels for each in status.questions):
        return _page(project, request, "reviewed", status=status, skipped=min(skip, count), is_empty=not tiles)
    upcoming = [tile.item for tile in tiles[1:]]
    return _item_page(project, request, tiles[0].item.key, queue=count, skip=skip, upcoming=upcoming)


@router.get("/item")
def item(project: Storage, request: Request, key: str) -> Response:
    return _item_page(project, request, opaque(key))


@router.get("/audit")
def audits(project: Storage, request: Request) -> Response:
    status = read_status(project, quick=True)
    running = next((audit for audit in status.audits if audit.state == "open"), None)
    advice = None if running else auditing.advise(project)
    return _page(
        project, request, "audits", status=status, running=running, advice=advice, certified=_certified(status)
    )


@router.get("/audit/item")
def audit_item(project: Storage, request: Request, at: Place | None = None) -> Response:
    sample = auditing.open_sample(project)
    waiting = [place for place, (_, answered) in enumerate(sample) if not answered]
    if not waiting:
        return RedirectResponse(urls_of(request).owner("audit"), 303)
    place = waiting[0] if at is None else min(at, waiting[0])
    shown, upcoming = sample[place][0], [each for each, _ in sample[place + 1 :][:1]]
    context = {"item": shown, "upcoming": upcoming, "questions": project.questions}
    return _page(project, request, "audit_item", place=place, size=len(sample), **context)


@router.get("/items/{key}")
def content(project: Storage, key: str, small: bool = False) -> Response:
    return item_response(render_item(project, None, opaque(key), _THUMBNAIL if small else FULL_SIZE))


def _certified(status: Status) -> Audit | None:
    return certifying(status.audits, status.settings.target) if status.settings.target else None


def _item_page(project: ProjectStorage, request: Request, key: str, **context: Any) -> Response:
    tile, votes = gallery.look_at(project, key)
    examples = [example for example in read_examples(project) if example.item.key == key]
    context |= {"item": tile.item, "labels": tile.labels, "votes": votes}
    context |= {"status": read_status(project, quick=True)}
    if tile.in_audit:
        return _page(project, request, "sampled_item", **context)
    return _page(project, request, "item", examples=examples, questions=project.questions, **context)


def _page(project: ProjectStorage, request: Request, template: str, **context: Any) -> Response:
    return render(request, f"owner/{template}.html", project=project.name, **context)
