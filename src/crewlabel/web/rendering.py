"""The Jinja environment that renders the pages, and its filters."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.templating import Jinja2Templates

from crewlabel.items import ITEM_KINDS
from crewlabel.library.certificates import as_bound
from crewlabel.questions import QUESTION_KINDS

_KEYS = "1234567890abcdefijklmnopqrtvwy"  # the other letters are commands
_MAX_CLASSES_WITH_KEYS = 26


def class_keys(classes: Sequence[str]) -> list[str]:
    """Return a keyboard shortcut for each class, or an empty list if there are so many that labelers type them.

    A class whose name is one character gets that character, if it is among the available keys.
    """
    if len(classes) > _MAX_CLASSES_WITH_KEYS:
        return []
    own = {name: name.lower() for name in classes if len(name) == 1 and name.lower() in _KEYS}
    free = (key for key in _KEYS if key not in own.values())
    return [own.get(name) or next(free) for name in classes]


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
    count = max(1, round(seconds / length))
    return f"{count:,} {unit}{'' if count == 1 else 's'}"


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
}
_templates.env.globals |= {"item_kinds": ITEM_KINDS, "question_kinds": QUESTION_KINDS}


def render(request: Request, template: str, status_code: int = 200, **context: Any) -> Response:
    """Return the page that a template makes from `context`."""
    return _templates.TemplateResponse(request, template, context | {"urls": request.app.state.urls}, status_code)
