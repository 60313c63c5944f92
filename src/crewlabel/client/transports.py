"""The two ways in which a `Project` reaches its operations: in this process, or through a server's routes."""

import json
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, cast
from urllib.parse import urlsplit

import httpx
from pydantic import TypeAdapter

from crewlabel.client.uploading import upload_items, upload_tables
from crewlabel.errors import PUBLIC_ERRORS, CrewlabelError, InputError, NotReady, Unavailable
from crewlabel.formats.files import building_folder, replacing, writing_to
from crewlabel.operations.base import Context, Download, Files, Operation
from crewlabel.operations.downloads import BackUp
from crewlabel.progress import Progress
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.adding import Added
from crewlabel.project.items.sources import Source
from crewlabel.project.items.uploads import Upload
from crewlabel.remedies import front_end
from crewlabel.urls import Urls, split_link
from crewlabel.worker.access import Worker

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ERRORS = {kind.__name__: kind for kind in PUBLIC_ERRORS}


class InProcess:
    """Runs operations on a folder of this machine. With `in_server`, slow work is left to the worker's process."""

    def __init__(
        self,
        storage: ProjectStorage,
        progress: Progress,
        warn: Callable[[str], None],
        *,
        in_server: bool = False,
        caller: str = "",
        cluster: str | None = None,
    ) -> None:
        worker = Worker(storage, may_run_here=not in_server, progress=progress, warn=warn, cluster=cluster)
        self.context = Context(storage, worker, progress, in_server, caller)

    def send(self, operation: Operation, files: Files) -> Any:
        """Run an operation with the files that it reads or writes, and return its reply."""
        return operation.run(replace(self.context, files=files))

    def close(self) -> None:
        """Close the connections to the database."""
        self.context.storage.close()


class OverHttp:
    """Runs operations through the routes of the server at `url`. Its refusals become the errors that they were."""

    def __init__(self, url: str, token: str | None, progress: Progress) -> None:
        root, in_link = split_link(url)
        token = split_link(token)[1] or token if token else in_link
        if not root.startswith(("http://", "https://")) or not (token and token.isascii() and token.isalnum()):
            raise InputError(
                "A connection needs the server's address, such as http://127.0.0.1:8000, and the token that ends "
                "the owner's link.",
                code="no_token",
            )
        self._urls, self._progress = Urls(root), progress
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(None, connect=10),  # an import or a refit takes as long as it takes
            trust_env=urlsplit(root).hostname not in _LOOPBACK,  # a proxy has no business with this machine
        )

    def send(self, operation: Operation, files: Files) -> Any:
        """Run an operation with the files that it reads or writes, and return its reply."""
        request = operation.model_dump()
        if isinstance(operation, Download):
            reply = self._download(operation, request, cast(Path | BinaryIO, files))
        elif isinstance(files, Source):
            return self._add(operation, request, files)
        else:
            upload = upload_tables(self._put, files) if isinstance(files, list) else ""
            upload = files.folder.name if isinstance(files, Upload) else upload  # which is on the server already
            reply = self._json(operation.method, operation.path.format(upload=upload), request)
        return _reader(type(operation)).validate_python(reply)

    def close(self) -> None:
        """Close the connections to the server."""
        self._client.close()

    def _add(self, operation: Operation, request: dict[str, Any], source: Source) -> Added:
        if request["dry_run"] and source.items[0].is_file and not source.other_columns:
            return Added(0, 0, source.left_out, source.warnings)  # no cell is at stake, so no file need be sent
        upload, table, features = upload_items(self._put, source, self._progress)
        reply = self._json(
            "POST", operation.path.format(upload=upload), request | {"table": table, "features": features}
        )
        added: Added = _reader(type(operation)).validate_python(reply)
        return replace(added, left_out=source.left_out | added.left_out, warnings=source.warnings + added.warnings)

    def _json(self, method: str, route: str, request: dict[str, Any]) -> Any:
        query, body = (request, None) if method == "GET" else ({}, json.dumps(request))
        with self._reply(method, route, query, body, {"Content-Type": "application/json"}) as reply:
            return json.loads(reply.read() or "null")

    def _put(self, upload: str, name: str, file: BinaryIO) -> None:
        with self._reply("PUT", f"uploads/{upload}", {"name": name}, file):
            pass

    def _download(self, operation: Download, query: dict[str, Any], output: Path | BinaryIO) -> Any:
        """Write a route's reply to `output`, and return what the server says of it."""
        opened: AbstractContextManager[BinaryIO]
        if operation.is_folder():
            opened = _unzipping(cast(Path, output))
        else:  # a backup holds the project's secrets
            opened = (
                replacing(cast(Path, output), private=True) if isinstance(operation, BackUp) else writing_to(output)
            )
        with opened as file, self._reply("GET", operation.path, query) as reply:
            for chunk in reply.iter_bytes():
                file.write(chunk)
            return json.loads(reply.headers["Crewlabel-Outcome"])

    @contextmanager
    def _reply(
        self, method: str, route: str, query: dict[str, Any], body: Any = None, headers: dict[str, str] | None = None
    ) -> Iterator[httpx.Response]:
        """Yield a successful reply. While the server is still encoding items, ask again, as a local project waits."""
        url, headers = self._urls.api(route, **query), {"Crewlabel-Front-End": front_end(), **(headers or {})}
        try:
            while True:
                with self._client.stream(method, url, content=body, headers=headers) as reply:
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


@cache
def _reader(operation: type[Operation]) -> TypeAdapter[Any]:
    return TypeAdapter(operation.reply_type())


@contextmanager
def _unzipping(folder: Path) -> Iterator[BinaryIO]:
    """Yield a file to write a zip file to, which is unpacked into a new folder when the block ends."""
    with building_folder(folder) as draft, tempfile.TemporaryFile() as packed:
        yield cast(BinaryIO, packed)
        zipfile.ZipFile(packed).extractall(draft)
