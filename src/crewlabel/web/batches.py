"""What the routes for uploads share, in a project and in a workspace. A file is sent as a request's whole body."""

from dataclasses import dataclass
from pathlib import Path

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from crewlabel.formats.files import replacing
from crewlabel.formats.tables.table import ReadOptions
from crewlabel.project.items.batches import Batch, Job
from crewlabel.web.bodies import Body

_MOST_GIGABYTES, _MOST_GIGABYTES_ZIPPED = 1, 50


class Reading(Body):
    """The options for reading uploaded tables."""

    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    wide: bool = False
    raw: bool = False
    survey: bool = False
    ignore: list[str] = Field(default_factory=list)
    labeler: str | None = None
    allow_drops: bool = False

    def options(self) -> ReadOptions:
        """Return these options as the readers take them."""
        return ReadOptions(**self.model_dump(include=set(Reading.model_fields)))


@dataclass(frozen=True)
class BatchState:
    """The sizes of the `files` that have arrived, by name, and the `job` that is running on them or has ended."""

    files: dict[str, int]
    job: Job | None


def state_of(batch: Batch, *, with_files: bool) -> BatchState:
    """Return a batch's state. Listing its files takes a while in a large one."""
    files = batch.files() if with_files and not batch.job() else {}
    return BatchState({name: path.stat().st_size for name, path in files.items()}, batch.job())


async def receive_file(request: Request, path: Path) -> None:
    """Write a request's body to a file, refusing one that is over the size limit."""
    most = _MOST_GIGABYTES_ZIPPED if path.suffix.lower() == ".zip" else _MOST_GIGABYTES
    with replacing(path) as file:
        async for chunk in request.stream():
            if file.tell() + len(chunk) > most * 2**30:
                raise HTTPException(413, f"This file may have {most} GB at most. Split it, or read it on the server.")
            await run_in_threadpool(file.write, chunk)
