"""What the routes for uploads share, in a project and in a workspace. A file is sent as a request's whole body."""

from dataclasses import dataclass
from pathlib import Path

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from crewlabel.formats.files import replacing
from crewlabel.project.items.uploads import Job, Upload

_MOST_GIGABYTES, _MOST_GIGABYTES_ZIPPED = 1, 50


@dataclass(frozen=True)
class UploadState:
    """The sizes of the `files` that have arrived, by name, and the `job` that is running on them or has ended."""

    files: dict[str, int]
    job: Job | None


def state_of(upload: Upload, *, with_files: bool) -> UploadState:
    """Return an upload's state. Listing its files takes a while in a large one."""
    files = upload.files() if with_files and not upload.job() else {}
    return UploadState({name: path.stat().st_size for name, path in files.items()}, upload.job())


async def receive_file(request: Request, path: Path) -> None:
    """Write a request's body to a file, refusing one that is over the size limit."""
    most = _MOST_GIGABYTES_ZIPPED if path.suffix.lower() == ".zip" else _MOST_GIGABYTES
    with replacing(path) as file:
        async for chunk in request.stream():
            if file.tell() + len(chunk) > most * 2**30:
                raise HTTPException(413, f"This file may have {most} GB at most. Divide it, or read it on the server.")
            await run_in_threadpool(file.write, chunk)
