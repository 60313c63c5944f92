"""Filling the templates."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.templating import Jinja2Templates

from crewlabel.items import ITEM_KINDS
from crewlabel.questions import QUESTION_KINDS

_KEYS = "1234567890abcdefijklmnopqrtvwy"  # the other letters are commands
_MOST_WITH_KEYS = 26


def class_keys(classes: Sequence[str]) -> list[str]:
    """A key for each class, or none if there are so many that they are typed. One character is its own key."""
    if len(classes) > _MOST_WITH_KEYS:
        return []
    own = {name: name.lower() for name in classes if len(name) == 1 and name.lower() in _KEYS}
    free = (key for key in _KEYS if key not in own.values())
    return [own.get(name) or next(free) for name in classes]


def _answer(label: str | list[str] | None) -> str:
    if label is None:
        return "no label yet"
    return label if isinstance(label, str) else ", ".join(label) or "none"


def _duration(seconds: float) -> str:
    unit, length = next(
        (u, n) for u, n in (("day", 86400), ("hour", 3600), ("minute", 60)) if seconds >= 2 * n or n == 60
    )
    count = max(1, round(seconds / length))
    return f"{count:,} {unit}{'' if count == 1 else 's'}"


_templates = Jinja2Templates(Path(__file__).with_name("templates"))
_templates.env.filters |= {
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
    return _templates.TemplateResponse(request, template, context | {"urls": request.app.state.urls}, status_code)
