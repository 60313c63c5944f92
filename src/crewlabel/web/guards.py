"""Middleware that checks every request before a route sees it, and adds security headers to every reply."""

import ipaddress
import re
import socket
from collections.abc import Callable
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crewlabel.errors import Unavailable
from crewlabel.project.classifier.tokens import token_row
from crewlabel.remedies import FrontEnd, worded_for
from crewlabel.store.people import Labeler, Owner
from crewlabel.urls import API, HEALTH, PREDICT
from crewlabel.web.access import caller
from crewlabel.web.refusals import refuse
from crewlabel.web.served import route_path, served_or_none

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; media-src blob:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}
_MEGABYTES = 2
_MEGABYTES_FOR_OWNERS = 32  # half a million decisions, which are stored together or not at all
# The routes that take files are exempt: they authenticate the owner first, and have a size limit of their own.
_FRONT_ENDS: dict[str, FrontEnd] = {"python": "python", "command": "command"}
_FILE_ROUTE = re.compile(f"PUT {API}/uploads/[^/]*$")


class Guards:
    """Middleware that checks the Host header, limits the body's size and adds security headers.

    It also has errors worded for the client that is asking: Python or the web.
    """

    def __init__(self, app: ASGIApp, addresses_of: Callable[[Request], list[str]]) -> None:
        self._app = app
        self._addresses_of = addresses_of
        self._hosts = {"localhost", socket.gethostname().lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        try:
            if route_path(scope) != HEALTH:
                await self._check_host(request)
        except (HTTPException, Unavailable) as error:
            response = await refuse(request, error)
            return await response(scope, receive, send_with_headers)
        if not _FILE_ROUTE.match(f"{scope['method']} {route_path(scope)}"):
            receive = _with_size_limit(request, receive)
        with worded_for(_FRONT_ENDS.get(request.headers.get("Crewlabel-Front-End", ""), "web")):
            return await self._app(scope, receive, send_with_headers)

    async def _check_host(self, request: Request) -> None:
        """Refuse a Host header that is neither an IP address nor one of this server's names.

        This stops DNS rebinding: a stranger's name that points here would let their page read our replies. An IP
        address cannot be used that way.
        """
        host = _host_of(f"//{request.headers.get('Host', '')}")
        if host in self._hosts or _is_ip(host):
            return
        if not host or host not in map(_host_of, await run_in_threadpool(self._addresses_of, request)):
            raise HTTPException(
                400, "This server does not go by that name. Whoever runs it can set its public address."
            )
        self._hosts.add(host)


def _host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _is_ip(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _with_size_limit(request: Request, receive: Receive) -> Receive:
    """Wrap `receive` so that it refuses a body that is larger than its sender may send."""
    received, megabytes = 0, _MEGABYTES

    async def receive_within_limit() -> Message:
        nonlocal received, megabytes
        message = await receive()
        received += len(message.get("body", b""))
        # A route reads its body before it asks who sent it, so a large one is authenticated here as well.
        if received > megabytes * 2**20 and await _may_send_more(request):
            megabytes = _MEGABYTES_FOR_OWNERS
        if received > megabytes * 2**20:
            raise HTTPException(413, f"A request may have {megabytes} MB at most. Send it in parts.")
        return message

    return receive_within_limit


async def _may_send_more(request: Request) -> bool:
    """Return whether a request is from an owner or a reviewer, or asks for predictions with a token for that."""
    if (project := served_or_none(request)) is None:
        return False
    bearer = await HTTPBearer(auto_error=False)(request)
    token = bearer.credentials if bearer and route_path(request.scope) == PREDICT else None
    if token and await run_in_threadpool(token_row, project.storage, token) is not None:
        return True
    try:
        return not isinstance(await run_in_threadpool(caller, project.storage, request, bearer, Owner), Labeler)
    except HTTPException:
        return False
