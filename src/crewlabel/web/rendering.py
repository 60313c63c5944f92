"""The Jinja environment that renders the pages, and its filters."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.templating import Jinja2Templates

from crewlabel.engine.question import Question
from crewlabel.errors import counted
from crewlabel.items import ITEM_KINDS
from crewlabel.library.certificates import as_bound
from crewlabel.project.settings.declarations import GROUPS, SETTINGS
from crewlabel.project.written.checking import LONGEST
from crewlabel.questions import QUESTION_KINDS
from crewlabel.web.served import home_urls, served_or_none, urls_of

_KEYS = "1234567890abcdefijklmnopqrtvwy"  # the other letters are commands
_MAX_CLASSES_WITH_KEYS = 26
_ARROWS = {1: "ArrowLeft", -1: "ArrowRight"}


def class_keys(classes: Sequence[str]) -> list[str]:
    """Return a keyboard shortcut for each class, or an empty list if there are so many that labelers type them.

    A class whose name is one character gets that character, if it is among the available keys. Beside a
    and b, a tie gets t.
    """
    if len(classes) > _MAX_CLASSES_WITH_KEYS:
        return []
    own = {name: name.lower() for name in classes if len(name) == 1 and name.lower() in _KEYS}
    own |= {name: "t" for name in classes if name.lower() == "tie" and {"a", "b"} == set(own.values())}
    free = (key for key in _KEYS if key not in own.values())
    return [own.get(name) or next(free) for name in classes]


def side_keys(question: Question) -> dict[str, str]:
    """Return the arrow keys for a question's classes, if it has just one for each side of a pair."""
    keys = {name: _ARROWS[side] for name, side in zip(question.classes, question.sides.tolist(), strict=True) if side}
    return keys if len(keys) == len(_ARROWS) else {}


def _answer(label: str | list[str] | None) -> str:
    """Return a label as text, whether it is one class, several or missing."""
    if label is None:
        return "no label yet"
    if isinstance(label, str):
        return label
    return ", ".join(label) or "none"


def _duration(seconds: float) -> str:
    """Return a duration as text, in the largest of days, hours and minutes that fits at least twice."""
    if seconds >= 2 * 86400:
        unit, length = "day", 86400
    elif seconds >= 2 * 3600:
        unit, length = "hour", 3600
    else:
        unit, length = "minute", 60
    return counted(max(1, round(seconds / length)), unit)


def _moment(time: float | str) -> str:
    """Return seconds since 1970, or a time in ISO 8601, as a date and a time of day in UTC."""
    moment = datetime.fromisoformat(time) if isinstance(time, str) else datetime.fromtimestamp(time, UTC)
    return f"{moment.day} {moment:%b %Y, %H:%M} UTC"


_templates = Jinja2Templates(Path(__file__).with_name("templates"))
_templates.env.filters |= {
    "bound": as_bound,
    "number": "{:,}".format,
    "percent": "{:.0%}".format,
    "fine_percent": "{:.1%}".format,
    "amount": "{:,.2f}".format,
    "answer": _answer,
    "duration": _duration,
    "class_keys": class_keys,
    "side_keys": side_keys,
    "counted": counted,
    "moment": _moment,
}
_templates.env.globals |= {
    "item_kinds": ITEM_KINDS,
    "question_kinds": QUESTION_KINDS,
    "longest_written": LONGEST,
    "declared": SETTINGS,
    "setting_groups": GROUPS,
}


def render(request: Request, template: str, status_code: int = 200, /, **context: Any) -> Response:
    """Return the page that a template makes from `context`.

    Every template also gets `urls`, and in a workspace the addresses of that as `home`. A project's templates get its
    title as `project`, whether it is `archived`, and the `viewer` if that is an owner or a reviewer.
    """
    viewer = getattr(request.state, "viewer", None)
    shared = {"urls": urls_of(request), "home": home_urls(request), "viewer": viewer}
    shared["is_owner"] = bool(viewer and viewer.role == "owner")
    if project := served_or_none(request):
        shared |= {"project": project.title, "archived": bool(project.home and project.home.listing.archived)}
    # A stored page would show old figures after Back.
    return _templates.TemplateResponse(request, template, shared | context, status_code, {"Cache-Control": "no-store"})
