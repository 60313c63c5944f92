"""The routes that upload items, votes and the owner's labels. A file is sent as the request's whole body."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from crewlabel.client.local import LocalProject
from crewlabel.errors import InputError, renamed, renamed_in
from crewlabel.formats.files import replacing
from crewlabel.project.exchange.import_log import Import, Undone
from crewlabel.project.exchange.importing import Imported
from crewlabel.project.items import uploads
from crewlabel.project.items.adding import Added
from crewlabel.web.bodies import Body
from crewlabel.web.owner.routing import ThisProject, api_router

router = api_router()

_MAX_BYTES = 2**30


class ImportNumber(Body):
    """The number of the import to undo."""

    number: int


class ImportOptions(Body):
    """The options for reading and importing uploaded tables."""

    trusted: bool = False
    confirmed: bool = False
    sheet: str | None = None
    encoding: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    wide: bool = False
    raw: bool = False


@router.put("/uploads/{batch}", status_code=204)
async def upload(project: ThisProject, request: Request, batch: str, name: str) -> None:
    """Store one file of a batch."""
    await _receive(request, uploads.upload_path(project.storage, batch, name))


@router.post("/uploads/{batch}")
def add_items(project: ThisProject, batch: str, table: str | None = None, features: str | None = None) -> Added:
    """Add the items of an uploaded batch. `table` and `features` name its files where they cannot be guessed."""
    return uploads.add_uploaded(project.storage, batch, table, features)


@router.post("/uploads/{batch}/import")
def import_batch(project: ThisProject, batch: str, body: ImportOptions) -> Imported:
    """Import the batch's tables as one, in the order of their names."""
    with uploads.batch_files(project.storage, batch) as files:
        return _import(project, {file: file.name for file in files}, **body.model_dump())


@router.post("/import")
async def import_table(
    project: ThisProject, request: Request, trusted: bool = False, confirmed: bool = False, name: str = "table"
) -> Imported:
    """Import a table of votes, or with `trusted` of the owner's labels.

    Trusted labels that name several labelers also need `confirmed`.
    """
    with tempfile.TemporaryDirectory() as scratch:
        file_name = "".join(filter(str.isprintable, name)).replace("/", "-").encode()[:200].decode(errors="ignore")
        path = Path(scratch, file_name.strip(".") or "table")  # the log of imports shows this name
        await _receive(request, path)
        return await run_in_threadpool(_import, project, {path: "the table"}, trusted=trusted, confirmed=confirmed)


@router.get("/imports")
def imports(project: ThisProject) -> list[Import]:
    """List the imports that changed something, oldest first."""
    return project.imports()


@router.post("/imports/undo")
def undo_import(project: ThisProject, body: ImportNumber) -> Undone:
    """Undo a whole import."""
    return project.undo_import(body.number)


def _import(project: LocalProject, names: dict[Path, str], **options: Any) -> Imported:
    """Import files, which messages call by these names rather than by their paths on the server."""
    shown = {str(path): name for path, name in names.items()}
    try:
        imported = project.import_votes(list(names), **options)
    except InputError as error:
        raise renamed_in(error, shown) from None
    return replace(imported, warnings=[renamed(warning, shown) for warning in imported.warnings])


async def _receive(request: Request, path: Path) -> None:
    """Write a request's body to a file, refusing one that is over the size limit."""
    with replacing(path) as file:
        async for chunk in request.stream():
            if file.tell() + len(chunk) > _MAX_BYTES:
                raise HTTPException(413, "A file may have 1 GB at most. Split it, or read it on the server itself.")
            await run_in_threadpool(file.write, chunk)
