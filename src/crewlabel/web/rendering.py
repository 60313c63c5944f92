"""Filling the templates."""

from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.templating import Jinja2Templates

_templates = Jinja2Templates(Path(__file__).with_name("templates"))
_templates.env.filters |= {"number": "{:,}".format, "percent": "{:.0%}".format}


def render(request: Request, template: str, status_code: int = 200, **context: Any) -> Response:
    return _templates.TemplateResponse(request, template, context, status_code)
