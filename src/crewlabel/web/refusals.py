"""Turning errors into replies: {"detail": cause and remedy} for programs, and a page for people."""

import logging
import time

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from crewlabel.errors import InputError, NotFound, NotReady, Unavailable, Unconfirmed
from crewlabel.web.rendering import render

HANDLED = (HTTPException, RequestValidationError, InputError, NotReady, Unavailable)

_log = logging.getLogger("crewlabel.web")
_QUIET_SECONDS = 300


class FaultLog:
    """Logs each fault once in five minutes, however many requests meet it."""

    def __init__(self) -> None:
        self._logged: dict[str, float] = {}

    def note(self, message: str) -> None:
        now = time.monotonic()
        self._logged = {each: when for each, when in self._logged.items() if when > now - _QUIET_SECONDS}
        if message not in self._logged:
            self._logged[message] = now
            _log.warning("%s", message)


async def refuse(request: Request, error: Exception) -> Response:
    """The reply to a request that raised one of the `HANDLED` errors."""
    code, headers, more = 422, None, {}
    if isinstance(error, HTTPException):
        code, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5]]
        message = f"{'; '.join(faults)}. Send JSON, with Content-Type: application/json, as /openapi.json says."
    elif isinstance(error, Unavailable):
        request.app.state.faults.note(str(error))
        # The cause names files and hosts, which only the owner may see.
        is_owner = getattr(request.state, "is_owner", False)
        code, message = (
            503,
            str(error) if is_owner else "The server cannot reach its data. Send this again in a moment.",
        )
    elif isinstance(error, Unconfirmed):
        message, more = f"{error.question} If so, send it again with confirmed=true.", {"question": error.question}
    else:
        code, message = 404 if isinstance(error, NotFound) else 409 if isinstance(error, NotReady) else 422, str(error)
    message = message.encode(errors="replace").decode()  # it may quote a lone surrogate
    is_navigation = request.headers.get("Accept", "").startswith("text/html")  # as when a download link is followed
    if request.scope["path"].startswith(("/api/", "/healthz")) and not is_navigation:
        return JSONResponse({"detail": message, **more}, code, headers)
    return render(request, "refusal.html", code, message=message)
