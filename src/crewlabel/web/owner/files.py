"""Routes for files, in and out. A file is sent as the request's whole body."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import BinaryIO, Literal

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from crewlabel.errors import InputError, Unavailable, Unconfirmed
from crewlabel.formats.files import replacing
from crewlabel.formats.tables.writing import write_table
from crewlabel.project.exchange import exporting, import_log, importing
from crewlabel.project.exchange.predicting import project_model
from crewlabel.project.items import uploads
from crewlabel.project.items.adding import Added
from crewlabel.web.access import OpenProject
from crewlabel.web.labeler.schemas import Body
from crewlabel.web.owner.routing import api_router, await_features

router = api_router()

_MOST_BYTES = 2**30


class ImportNumber(Body):
    number: int


@router.put("/uploads/{batch}", status_code=204)
async def upload(project: OpenProject, request: Request, batch: str, name: str) -> None:
    """One file of a batch of new items."""
    await _receive(request, uploads.upload_path(project, batch, name))


@router.post("/uploads/{batch}")
def add_items(project: OpenProject, batch: str) -> Added:
    """Add the batch's items."""
    return uploads.add_uploaded(project, batch)


@router.post("/import")
async def import_table(
    project: OpenProject, request: Request, trusted: bool = False, confirmed: bool = False, name: str = "table"
) -> importing.Imported:
    """A table of votes, or of the owner's labels. If those name several labelers, they have to be confirmed."""
    store = partial(importing.import_labels, confirmed=confirmed) if trusted else importing.import_votes
    with tempfile.TemporaryDirectory() as scratch:
        await _receive(request, path := Path(scratch) / "table.csv")
        try:
            return await run_in_threadpool(store, project, path, name=name)
        except Unconfirmed:
            raise
        except InputError as error:
            message = str(error).replace(str(path), "the table")
            raise InputError(message[0].upper() + message[1:]) from None


@router.get("/imports")
def imports(project: OpenProject) -> list[import_log.Import]:
    """The imports that changed something, oldest first."""
    return import_log.read_imports(project)


@router.post("/imports/undo")
def undo_import(project: OpenProject, body: ImportNumber) -> import_log.Undone:
    """Take an import back as a whole."""
    return import_log.undo_import(project, body.number)


@router.get("/export", response_class=Response)
def export(
    project: OpenProject,
    what: Literal["labels", "votes", "labelers", "pay", "model"] = "labels",
    format: Literal["csv", "jsonl", "parquet"] = "csv",
    question: str | None = None,
    audit: int | None = None,
    probabilities: bool = False,
    raw: bool = False,
) -> Response:
    """What `crewlabel export` writes. It is refused with 409 if encoding the new items would take long."""
    if what not in ("votes", "pay") and audit is None:
        await_features(project)
    if what == "model" and audit is None:
        with tempfile.TemporaryDirectory() as scratch:
            project_model(project, question).save(path := Path(scratch) / "model.npz")
            with path.open("rb") as saved:
                return _download(path.name, partial(shutil.copyfileobj, saved))
    table = exporting.parts_of(project, what, question, audit, probabilities=probabilities)
    name = what if audit is None else f"labels-of-audit-{audit}"
    return _download(f"{name}.{format}", partial(write_table, table, format_name=format, raw=raw))


def _download(name: str, write: Callable[[BinaryIO], object]) -> Response:
    """Through a nameless file, so that a slow download holds neither the table in memory nor a transaction open."""
    with ExitStack() as stack:
        try:
            write(file := stack.enter_context(tempfile.TemporaryFile()))
            headers = {"Content-Disposition": f'attachment; filename="{name}"', "Content-Length": str(file.tell())}
            file.seek(0)
        except OSError as error:
            raise Unavailable(
                f"Cannot write an export to {tempfile.gettempdir()}: {error.strerror}. Make room."
            ) from error
        media_type = "text/csv" if name.endswith(".csv") else "application/octet-stream"
        parts = iter(partial(file.read, 2**20), b"")
        return StreamingResponse(parts, 200, headers, media_type, BackgroundTask(stack.pop_all().close))


async def _receive(request: Request, path: Path) -> None:
    with replacing(path) as file:
        async for chunk in request.stream():
            if file.tell() + len(chunk) > _MOST_BYTES:
                raise HTTPException(
                    413, "A file may have 1 GB at most. For larger ones, use the command on the server."
                )
            await run_in_threadpool(file.write, chunk)
