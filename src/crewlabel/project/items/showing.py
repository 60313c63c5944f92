"""Rendering an item for a page."""

from dataclasses import replace
from functools import partial

import numpy as np

from crewlabel.errors import NotFound, Unavailable
from crewlabel.formats.locations import UnreadableFile
from crewlabel.items import ITEM_KINDS, Rendered
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.file_paths import as_found
from crewlabel.project.items.missing_features import features_lost
from crewlabel.project.items.outages import check_reachable
from crewlabel.store import decisions, items
from crewlabel.store.side_order import sees_swapped

FULL_SIZE = 1280  # pixels
ZOOMED_SIZE = 32_000  # pixels, which leaves a long screenshot as it is
_VALUES_SHOWN = 64


def render_item(
    project: ProjectStorage,
    labeler: int | None,
    key: str,
    longest: int = FULL_SIZE,
    *,
    small: bool = False,
    swapped: bool = False,
) -> Rendered:
    """Render an item, or with `small` its thumbnail.

    A labeler may see their leases and the examples, and the owner (None) may see all. A labeler gets a pair's
    sides in their own order, and the owner in the item's, unless they are to be `swapped`.
    """
    with project.database.reading() as tx:
        found = items.by_key(tx, key)
        if found is None or not (
            labeler is None
            or items.was_leased(tx, labeler, found[0])
            or any(example.item == found[0] for example in decisions.read_examples(tx))
        ):
            raise NotFound("You have no lease on an item with this key. Use the url that came with the lease.")
        shown = items.shown_columns(tx) if found[1].fields else []
        if labeler is not None and ITEM_KINDS[found[1].kind].has_sides:
            swapped = sees_swapped(project.question_cache.read(tx), labeler, found[0])
    number, stored = found
    item = as_found(project.root, stored)
    kind = ITEM_KINDS[item.kind]
    render = kind.thumbnail if small else kind.render
    try:
        content = kind.swapped(item.content) if swapped else item.content
        return replace(render(content, longest, partial(_named_features, project, number)), columns=item.columns(shown))
    except UnreadableFile:  # its message would give away the file's name
        check_reachable(project, number)
        raise NotFound("This item cannot be shown. Skip it as broken, which tells the owner.") from None


def _named_features(project: ProjectStorage, number: int) -> list[tuple[str, float]]:
    """Return an item's first features, each with its column's name or number."""
    if not project.vectors.ready(number + 1)[number]:
        raise Unavailable(features_lost(project) or "This item's features are being written.")
    values = project.vectors.read(np.array([number]))[0][:_VALUES_SHOWN].tolist()
    return list(zip(project.setup.columns or map(str, range(1, len(values) + 1)), values, strict=False))
