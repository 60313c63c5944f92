"""Routes for files, in and out. A file is sent as the request's whole body."""

import io
import tempfile
from pathlib import Path
from typing import Literal

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from crewlabel.errors import InputError
from crewlabel.formats.files import replacing
from crewlabel.formats.output import write_table
from crewlabel.project import exporting, importing, uploads
from crewlabel.project.adding import Added
from crewlabel.project.predicting import project_model
from crewlabel.web.access import OpenProject
from crewlabel.web.owner.routing import api_router

router = api_router()

_MOST_BYTES = 2**30


@router.put("/uploads/{batch}", status_code=204)
async def upload(project: OpenProject, request: Request, batch: str, name: str) -> None:
    """One file of a batch of new items."""
    await _receive(request, uploads.upload_path(project, batch, name))


@router.post("/uploads/{batch}")
def add_items(project: OpenProject, batch: str) -> Added:
    """Add the batch's items."""
    return uploads.add_uploaded(project, batch)


@router.post("/import")
async def import_table(project: OpenProject, request: Request, trusted: bool = False) -> importing.Imported:
    """A table of votes, or of the owner's labels."""
    with tempfile.TemporaryDirectory() as scratch:
        await _receive(request, path := Path(scratch) / "table.csv")
        try:
            return await run_in_threadpool(
                importing.import_labels if trusted else importing.import_votes, project, path
            )
        except InputError as error:
            message = str(error).replace(str(path), "the table")
            raise InputError(message[0].upper() + message[1:]) from None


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
    """What `crewlabel export` writes, except that it does not wait for the encoder."""
    if what == "model" and audit is None:
        with tempfile.TemporaryDirectory() as scratch:
            project_model(project, question).save(path := Path(scratch) / "model.npz")
            return _download(path.read_bytes(), path.name, "application/octet-stream")
    write_table(
        exporting.table_of(project, what, question, audit, probabilities=probabilities),
        file := io.BytesIO(),
        format,
        raw=raw,
    )
    name = what if audit is None else f"labels-of-audit-{audit}"
    return _download(file.getvalue(), f"{name}.{format}", "text/csv" if format == "csv" else "application/octet-stream")


async def _receive(request: Request, path: Path) -> None:
    with replacing(path) as file:
        async for chunk in request.stream():
            if file.tell() + len(chunk) > _MOST_BYTES:
                raise HTTPException(
                    413, "A file may have 1 GB at most. For larger ones, use the command on the server."
                )
            await run_in_threadpool(file.write, chunk)


def _download(content: bytes, name: str, media_type: str) -> Response:
    return Response(content, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{name}"'})
