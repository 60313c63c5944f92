"""The routes that upload items, votes and the owner's labels."""

import tempfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from crewlabel.client.local import LocalProject
from crewlabel.errors import InputError, renamed, renamed_in
from crewlabel.formats.tables.several import among
from crewlabel.project.exchange.import_log import Import, Undone
from crewlabel.project.exchange.importing import Imported
from crewlabel.project.exchange.previews import Holds, preview_batch
from crewlabel.project.items import uploads
from crewlabel.project.items.adding import Added
from crewlabel.project.items.previews import Preview, render_sample
from crewlabel.web.access import Storage
from crewlabel.web.batches import BatchState, Reading, receive_file, state_of
from crewlabel.web.bodies import Body
from crewlabel.web.labeler.api import item_response
from crewlabel.web.owner.routing import ThisProject, api_router

router = api_router()


class ImportNumber(Body):
    """The number of the import to undo."""

    number: int


class ImportOptions(Reading):
    """The options for reading and importing uploaded tables, as for `Project.import_votes`."""

    trusted: bool = False
    picked: bool = False
    sampled: bool = False
    confirmed: bool = False
    dry_run: bool = False


class AddOptions(Reading):
    """How to read a table of items, and whether its cells replace those of known items."""

    overwrite: bool = False


class PreviewRequest(AddOptions):
    """What a batch holds, and how to read it."""

    holds: Holds = "items"
    question: str | None = None


@router.put("/uploads/{batch}", status_code=204)
async def upload(project: Storage, request: Request, batch: str, name: str) -> None:
    """Store one file of a batch."""
    await receive_file(request, await run_in_threadpool(uploads.upload_path, project, batch, name))


@router.get("/uploads/{batch}")
def batch_state(project: Storage, batch: str, files: bool = False) -> BatchState:
    """Return how far the work on a batch has come, and with `files` which of them have arrived."""
    return state_of(uploads.batch_of(project, batch), with_files=files)


@router.post("/uploads/{batch}/preview")
def preview(project: Storage, batch: str, body: PreviewRequest) -> Preview:
    """Say what would be understood of a batch. Nothing is added."""
    own = uploads.batch_of(project, batch)
    with own.working("Reading") as progress:
        return preview_batch(
            project, own, body.holds, body.options(), body.question, progress, overwrite=body.overwrite
        )


@router.get("/uploads/{batch}/sample", response_class=Response)
def sample(project: Storage, batch: str, name: str) -> Response:
    """Return one of a batch's files as a labeler would get it."""
    return item_response(render_sample(uploads.batch_of(project, batch), name))


@router.post("/uploads/{batch}")
def add_items(
    project: Storage,
    batch: str,
    table: str | None = None,
    features: str | None = None,
    overwrite: bool = False,
    dry_run: bool = False,
) -> Added:
    """Add the items of an uploaded batch. `table` and `features` name its files where they cannot be guessed."""
    return uploads.add_uploaded(project, batch, table, features, overwrite=overwrite, dry_run=dry_run)


@router.post("/uploads/{batch}/add")
def add_items_as_read(project: Storage, batch: str, body: AddOptions) -> Added:
    """Add the items of an uploaded batch, and read its table with these options."""
    return uploads.add_uploaded(project, batch, reading=body.options(), overwrite=body.overwrite)


@router.post("/uploads/{batch}/import")
def import_batch(project: ThisProject, batch: str, body: ImportOptions) -> Imported:
    """Import the batch's tables as one, in the order of their names."""
    own = uploads.batch_of(project.storage, batch)
    with own.working("Importing") as progress:
        own.unpack(progress)
        files = list(own.files().values())
        tables = among(files) or files if len(files) > 1 else files
        imported = _import(project, {file: file.name for file in tables}, **body.model_dump())
        own.finish(asdict(imported), uploads.needed_files(project.storage, own))
        return imported


@router.post("/import")
async def import_table(
    project: ThisProject,
    request: Request,
    trusted: bool = False,
    picked: bool = False,
    sampled: bool = False,
    confirmed: bool = False,
    name: str = "table",
) -> Imported:
    """Import a table of votes, or with `trusted` of the owner's labels.

    Trusted labels that name several labelers also need `confirmed`. `picked` and `sampled` say how their items were
    chosen, as for `Project.decide`.
    """
    with tempfile.TemporaryDirectory() as scratch:
        file_name = "".join(filter(str.isprintable, name)).replace("/", "-").encode()[:200].decode(errors="ignore")
        path = Path(scratch, file_name.strip(".") or "table")  # the log of imports shows this name
        await receive_file(request, path)
        options = {"trusted": trusted, "picked": picked, "sampled": sampled, "confirmed": confirmed}
        return await run_in_threadpool(_import, project, {path: "the table"}, **options)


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
