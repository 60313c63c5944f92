"""The pages on which the owner browses and reviews items."""

import time
from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response

from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.columns import read_columns
from crewlabel.project.items.showing import FULL_SIZE, ZOOMED_SIZE, render_item
from crewlabel.project.review import gallery
from crewlabel.project.review.answering import owners_labels
from crewlabel.project.review.bulk_actions import latest_actions
from crewlabel.project.review.decisions import read_examples
from crewlabel.project.review.review_queue import review_queue
from crewlabel.project.status import read_status
from crewlabel.web.access import Storage
from crewlabel.web.labeler.api import item_response, opaque
from crewlabel.web.owner.routing import Holder, Position, owner_page, page_router

router = page_router(reviewers=True)

_THUMBNAIL_SIZE = 320
Percent = Annotated[float, Query(ge=0, le=100)]


@router.get("/gallery")
def browse(
    project: Storage,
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
    status = read_status(project, quick=True)
    asked = next((each for each in status.questions if each.question == question), status.questions[0])
    label = label if label in asked.classes else ""  # it may be another question's
    least, most = sorted((least, most))
    wanted = gallery.Filter(
        asked.question, label, labeler.strip(), least / 100, most / 100, show, order, search, column, value, like
    )
    count, tiles = gallery.browse(project, wanted, page)
    if count and not tiles:  # an action has emptied the last page
        count, tiles = gallery.browse(project, wanted, page := (count - 1) // gallery.PAGE)
    paging = {"count": count, "page": page, "size": gallery.PAGE}
    shown = {"asked": asked, "wanted": asdict(wanted), "tiles": tiles, "view": view, "actions": latest_actions(project)}
    return owner_page(request, "gallery", status=status, columns=read_columns(project), **shown, **paging)


@router.get("/review")
def review(project: Storage, request: Request, holder: Holder, later: bool = False) -> Response:
    """Show the next item of the review, or with `later` the next of those that were left for later."""
    queue, status = review_queue(project, 2, later=later, holder=holder), read_status(project, quick=True)
    if not queue.tiles or not any(each.labels for each in status.questions):
        return owner_page(request, "reviewed", status=status, queue=queue, later=later)
    upcoming = [tile.item for tile in queue.tiles[1:]]
    return _item_page(project, request, queue.tiles[0].item.key, queue=queue, later=later, upcoming=upcoming)


@router.get("/item")
def item(project: Storage, request: Request, key: str) -> Response:
    """Show one item with its labels and votes."""
    return _item_page(project, request, opaque(key))


@router.get("/items/{key}")
def content(project: Storage, request: Request, key: str, small: bool = False, zoomed: bool = False) -> Response:
    """Return an item's content. `small` asks for its thumbnail, and `zoomed` for a photo's original detail."""
    if not small:
        return item_response(render_item(project, None, opaque(key), ZOOMED_SIZE if zoomed else FULL_SIZE))
    # Thumbnails are dear to make, so a browser keeps each for the hour. It asks every time whether it may show it.
    headers = {"ETag": f'"{time.time() // 3600:.0f}"'}
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    thumbnail = render_item(project, None, opaque(key), _THUMBNAIL_SIZE, small=True)
    return Response(thumbnail.body, media_type=thumbnail.media_type, headers=headers)


def _item_page(project: ProjectStorage, request: Request, key: str, **context: Any) -> Response:
    """Render an item's page, or a placeholder if the item is in the open audit's sample."""
    detail = gallery.item_detail(project, key)
    context |= {"status": read_status(project, quick=True)}
    if detail.tile.in_audit:
        return owner_page(request, "sampled_item", **context)
    examples = [example for example in read_examples(project) if example.item.key == key]
    context |= {"item": detail.tile.item, "labels": detail.tile.labels, "detail": detail}
    context["owners_labels"] = owners_labels(project, [detail.tile.item.name])[detail.tile.item.name]
    return owner_page(
        request, "item", has_features=project.setup.width > 0, examples=examples, questions=project.questions, **context
    )
