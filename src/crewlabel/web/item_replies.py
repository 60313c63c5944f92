"""An item as the reply to a request: in one piece, or as its parts for a page."""

import base64
import json
from collections.abc import Sequence

from fastapi import Request, Response
from fastapi.responses import JSONResponse

from crewlabel.items import Part, Rendered
from crewlabel.items.base import joined
from crewlabel.web.markdown import LONGEST, as_html

_PARTS = "application/vnd.crewlabel.parts+json"
_LONGEST_CAPTION = 2000  # bytes; proxies refuse headers of over 4 kB
_MOST_RENDERED = 4 * LONGEST  # characters of one item


def item_response(item: Rendered, request: Request) -> Response:
    """Return an item as a reply that no browser keeps, since a column or the right to see it may be withdrawn."""
    headers, wants_parts = {"Cache-Control": "no-store"}, _PARTS in request.headers.get("Accept", "")
    if item.parts and wants_parts:
        return JSONResponse(_for_a_page(item.all_parts), headers=headers, media_type=_PARTS)
    if item.parts and isinstance(item.body, str):
        body = "\n\n".join(filter(None, [joined(item.columns), item.body]))
        return Response(body, media_type=item.media_type, headers=headers)
    if columns := [*item.columns, *(part for part in item.parts if isinstance(part.body, str))]:
        # Base64 keeps the text from being read as anything else.
        caption = _listed(columns) if wants_parts else _cut(joined(columns), _LONGEST_CAPTION)
        headers["Crewlabel-Caption"] = base64.b64encode(caption.encode()).decode()
    return Response(item.body, media_type=item.media_type, headers=headers)


def _for_a_page(parts: Sequence[Part]) -> list[dict[str, object]]:
    # Sides must look alike, so a long item is plain throughout.
    may_render = sum(len(part.body) for part in parts if isinstance(part.body, str)) <= _MOST_RENDERED
    found: list[dict[str, object]] = []
    for part in parts:
        about = {"heading": part.heading, "role": part.role, "side": part.side}
        flags = {"data": part.is_data, "background": part.is_background}
        if isinstance(part.body, bytes):
            found.append({**about, **flags, "photo": base64.b64encode(part.body).decode()})
        else:
            rendered = as_html(part.body) if may_render and not part.is_data else None
            found.append({**about, **flags, "text": part.body, "html": rendered})
    return found


def _listed(columns: Sequence[Part]) -> str:
    """Return columns as JSON that fits a header, in which the last may be cut short."""
    found: list[dict[str, str]] = []
    for part in columns:
        room = _LONGEST_CAPTION
        while room > 1:
            longer = [*found, {"heading": _cut(part.heading, room), "text": _cut(str(part.body), room)}]
            if len(json.dumps(longer, ensure_ascii=False).encode()) <= _LONGEST_CAPTION:
                found = longer
                break
            room = room * 9 // 10
    return json.dumps(found, ensure_ascii=False)


def _cut(text: str, size: int) -> str:
    cut = text.encode()[:size].decode(errors="ignore")
    return cut if cut == text else f"{cut}…"
