"""The pages on which the owner browses items."""

import time
from dataclasses import asdict
from typing import Annotated, Literal

from fastapi import Query, Request, Response

from crewlabel.operations.columns import ReadColumns
from crewlabel.operations.decisions import ReadExamples
from crewlabel.operations.items import FindItems, ReadChanges, ReadItem
from crewlabel.operations.queue import ReadGuess
from crewlabel.operations.work import ReadStatus
from crewlabel.project.items.showing import FULL_SIZE, ZOOMED_SIZE, render_item
from crewlabel.project.review import gallery
from crewlabel.web.access import Storage
from crewlabel.web.item_replies import item_response
from crewlabel.web.labeler.api import hex_or_empty
from crewlabel.web.routing import Position, ThisProject, owner_page, page_router

router = page_router(reviewers=True)

_THUMBNAIL_SIZE = 320
Percent = Annotated[float, Query(ge=0, le=100)]


@router.get("/gallery")
def browse(
    project: ThisProject,
    request: Request,
    search: str = "",
    question: str = "",
    label: str = "",
    labeler: str = "",
    least: Percent = 0,
    most: Percent = 100,
    show: gallery.Show = "all",
    order: gallery.Order = "doubtful",
    view: Literal["", "grid", "table"] = "",
    page: Position = 0,
    column: str = "",
    value: str = "",
    like: str = "",
) -> Response:
    """Show one page of the items that match the filters, as a grid or a table."""
    status = project.call(ReadStatus, quick=True)
    asked = next((each for each in status.questions if each.question == question), status.questions[0])
    label = label if label in asked.classes else ""  # it may be another question's
    least, most = sorted((least, most))
    wanted = gallery.Filter(
        asked.question, label, labeler.strip(), least / 100, most / 100, show, order, search, column, value, like
    )
    found = project.call(FindItems, filter=wanted, limit=gallery.PAGE, page=page)
    if found.count and not found.items:  # an action has emptied the last page
        page = (found.count - 1) // gallery.PAGE
        found = project.call(FindItems, filter=wanted, limit=gallery.PAGE, page=page)
    paging = {"count": found.count, "page": page, "size": gallery.PAGE}
    shown = {"asked": asked, "wanted": asdict(wanted), "tiles": found.items, "view": view}
    columns, actions = project.call(ReadColumns), project.call(ReadChanges)
    return owner_page(request, "gallery", status=status, columns=columns, actions=actions, **shown, **paging)


@router.get("/item")
def item(project: ThisProject, request: Request, key: str) -> Response:
    """Show one item with its labels and votes, or a placeholder if it is in the open audit's sample."""
    detail = project.call(ReadItem, key=hex_or_empty(key))
    if detail.tile.in_audit:
        return owner_page(request, "sampled_item")
    examples = [example for example in project.call(ReadExamples) if example.item == detail.tile.item.name]
    shown = {"item": detail.tile.item, "detail": detail, "guess": project.call(ReadGuess, key=key)}
    return owner_page(request, "answer", has_features=project.encoder().width > 0, examples=examples, **shown)


@router.get("/items/{key}")
def content(project: Storage, request: Request, key: str, small: bool = False, zoomed: bool = False) -> Response:
    """Return an item's content. `small` asks for its thumbnail, and `zoomed` for a photo's original detail."""
    if not small:
        return item_response(
            render_item(project, None, hex_or_empty(key), ZOOMED_SIZE if zoomed else FULL_SIZE), request
        )
    # Thumbnails are dear to make, so a browser keeps each for the hour. It asks every time whether it may show it.
    headers = {"ETag": f'"{time.time() // 3600:.0f}"'}
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    thumbnail = render_item(project, None, hex_or_empty(key), _THUMBNAIL_SIZE, small=True)
    return Response(thumbnail.body, media_type=thumbnail.media_type, headers=headers)
