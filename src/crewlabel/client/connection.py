"""Requests to a project's server, whose refusals become the errors that a local project raises."""

import json
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO
from urllib.parse import urlsplit

import httpx

from crewlabel.errors import PUBLIC_ERRORS, CrewlabelError, InputError, NotReady, Unavailable
from crewlabel.progress import Progress
from crewlabel.urls import Urls, split_link

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ERRORS = {kind.__name__: kind for kind in PUBLIC_ERRORS}


class Connection:
    """An owner's connection to the HTTP interface at `url`."""

    def __init__(self, url: str, token: str | None, progress: Progress) -> None:
        root, in_link = split_link(url)
        token = split_link(token)[1] or token if token else in_link
        if not root.startswith(("http://", "https://")) or not (token and token.isascii() and token.isalnum()):
            raise InputError(
                "A connection needs the server's address, such as http://127.0.0.1:8000, and the token that ends "
                "the owner's link. Give both, or the whole link."
            )
        self._urls, self._progress = Urls(root), progress
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {token}", "Crewlabel-Front-End": "python"},
            timeout=httpx.Timeout(None, connect=10),  # an import or a refit takes as long as it takes
            trust_env=urlsplit(root).hostname not in _LOOPBACK,  # a proxy has no business with this machine
        )

    def close(self) -> None:
        """Close the open connections."""
        self._client.close()

    def get(self, route: str, **query: object) -> Any:
        """Return a route's JSON."""
        with self._reply("GET", route, query) as reply:
            return json.loads(reply.read())

    def post(self, route: str, body: object = None, **query: object) -> Any:
        """Send `body` as JSON, and return the reply's JSON, or None if it is empty."""
        content, headers = json.dumps(body or {}, default=operator.index), {"Content-Type": "application/json"}
        with self._reply("POST", route, query, content=content, headers=headers) as reply:
            return json.loads(reply.read() or "null")

    def upload(self, batch: str, name: str, file: BinaryIO) -> None:
        """Send one file of a batch."""
        with self._reply("PUT", f"uploads/{batch}", {"name": name}, content=file):
            pass

    def download(self, route: str, file: BinaryIO, **query: object) -> Any:
        """Copy a route's reply into a file, and return what the server says of it."""
        with self._reply("GET", route, query) as reply:
            for chunk in reply.iter_bytes():
                file.write(chunk)
            return json.loads(reply.headers["Crewlabel-Outcome"])

    @contextmanager
    def _reply(self, method: str, route: str, query: dict[str, object], **content: Any) -> Iterator[httpx.Response]:
        """Yield a successful reply. While the server is still encoding items, ask again, as a local project waits."""
        try:
            while True:
                with self._client.stream(method, self._urls.api(route, **query), **content) as reply:
                    if reply.is_success:
                        yield reply
                        return
                    error = self._error_in(reply)
                if not (isinstance(error, NotReady) and error.code == "encoding"):
                    raise error
                self._progress("Encoding on the server", error.details["done"], error.details["total"])
        except (httpx.TransportError, httpx.InvalidURL) as fault:
            raise Unavailable(
                f"No reply came from {self._urls.root}: {fault}. Check the address, and that the server is running."
            ) from None

    def _error_in(self, reply: httpx.Response) -> CrewlabelError:
        reply.read()
        body = reply.json() if reply.headers.get("Content-Type") == "application/json" else {}
        if not isinstance(body, dict) or "error" not in body:
            return Unavailable(
                f"{self._urls.root} answered {reply.status_code} {reply.reason_phrase}, which is no reply of a "
                "project's. Check the address, the proxy in front of the server, and the server's log."
            )
        about = body["error"]
        error: CrewlabelError = _ERRORS.get(about["type"], CrewlabelError)(body["detail"])
        error.cause, error.code, error.details = about["cause"], about["code"], about["details"]
        return error
