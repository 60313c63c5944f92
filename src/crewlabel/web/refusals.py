"""Error replies, which are JSON with the message and its cause for programs, and a page for people."""

import json
import logging
import time

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from crewlabel.errors import (
    PUBLIC_ERRORS,
    CrewlabelError,
    InputError,
    NotFound,
    NotReady,
    TooManyAttempts,
    Unavailable,
)
from crewlabel.urls import API, HEALTH, JOIN, LABEL
from crewlabel.web.rendering import render
from crewlabel.web.served import home_urls, route_path

HANDLED = (HTTPException, RequestValidationError, CrewlabelError)

_log = logging.getLogger("crewlabel.web")
_QUIET_SECONDS = 300
_STATUSES = {NotFound: 404, NotReady: 409, TooManyAttempts: 429}


class FaultLog:
    """A log that writes each fault at most once in five minutes, however many requests meet it."""

    def __init__(self) -> None:
        self._logged: dict[str, float] = {}

    def note(self, message: str) -> None:
        """Log a message, unless it was logged in the last five minutes."""
        now = time.monotonic()
        self._logged = {each: when for each, when in self._logged.items() if when > now - _QUIET_SECONDS}
        if message not in self._logged:
            self._logged[message] = now
            _log.warning("%s", message)


async def refuse(request: Request, raised: Exception) -> Response:
    """Return the reply to a request that raised one of the `HANDLED` errors."""
    error, status = _public_error(request, raised)
    headers = raised.headers if isinstance(raised, HTTPException) else None
    message = str(error).encode(errors="replace").decode()  # it may quote a lone surrogate
    is_navigation = request.headers.get("Accept", "").startswith("text/html")  # as when a download link is followed
    if is_navigation or not (route_path(request.scope).startswith((API, HEALTH)) or request.scope.get("is_api")):
        home = home_urls(request)
        sign_in = home and status == 401 and home.workspace("sign-in", then=f"{request.url.path}?{request.url.query}")
        if sign_in and request.method == "GET" and not route_path(request.scope).startswith((JOIN, LABEL)):
            return RedirectResponse(sign_in, 303)
        page = render(request, "refusal.html", status, message=message, sign_in=sign_in)
        page.headers.update(headers or {})
        return page
    kind = next(kind for kind in reversed(PUBLIC_ERRORS) if isinstance(error, kind))
    about = {"type": kind.__name__, "code": error.code, "cause": error.cause, "details": error.details}
    body = {"detail": message, "error": about}
    return Response(json.dumps(body, default=str), status, headers, "application/json")


def _public_error(request: Request, error: Exception) -> tuple[CrewlabelError, int]:
    """Return an error as the caller may see it, and its HTTP status."""
    if isinstance(error, HTTPException):
        return InputError(error.detail), error.status_code
    if isinstance(error, RequestValidationError):
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5]]
        advice = "Send JSON, with Content-Type: application/json, as openapi.json says."
        return InputError(f"{'; '.join(faults)}. {advice}"), 422
    assert isinstance(error, CrewlabelError)
    if not isinstance(error, InputError | NotReady):
        request.app.state.faults.note(str(error))
        if (viewer := getattr(request.state, "viewer", None)) and viewer.role == "owner":
            return error, 503
        # The cause names files and hosts, which only the owner may see.
        return Unavailable("The server cannot reach its data. Send this again in a moment."), 503
    return error, next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
