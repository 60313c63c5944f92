"""The routes that carry an upload's files, in a project and in a workspace. What is done with them is up to others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from crewlabel.formats.files import replacing
from crewlabel.project.items.previews import render_sample
from crewlabel.project.items.uploads import Job, Upload
from crewlabel.web.item_replies import item_response
from crewlabel.web.routing import only_parameters

_MOST_GIGABYTES, _MOST_GIGABYTES_ZIPPED = 1, 50


@dataclass(frozen=True)
class UploadState:
    """The sizes of the `files` that have arrived, by name, and the `job` that is running on them or has ended."""

    files: dict[str, int]
    job: Job | None


def add_upload_routes(router: APIRouter, find: Callable[..., Upload], checks: Sequence[Any] = ()) -> None:
    """Give a router the routes for the upload that the dependency `find` gives. Storing has further `checks`."""
    route = partial(router.api_route, openapi_extra={"x-role": "owner"})

    @route("/uploads/{upload}", methods=["PUT"], status_code=204, dependencies=[only_parameters("name"), *checks])
    async def store_file(request: Request, own: Annotated[Upload, Depends(find)], name: str) -> None:
        """Store the body as the file with this path: up to 1 GB, or a zip file of up to 50 GB, which is unpacked.

        Name the upload with 8 to 64 random hexadecimal digits.
        """
        path = await run_in_threadpool(own.path_for, name)
        most = _MOST_GIGABYTES_ZIPPED if path.suffix.lower() == ".zip" else _MOST_GIGABYTES
        with replacing(path) as file:
            async for chunk in request.stream():
                if file.tell() + len(chunk) > most * 2**30:
                    raise HTTPException(
                        413, f"This file may have {most} GB at most. Divide it, or read it on the server."
                    )
                await run_in_threadpool(file.write, chunk)

    @route("/uploads/{upload}", dependencies=[only_parameters("files")])
    def upload_state(own: Annotated[Upload, Depends(find)], files: bool = False) -> UploadState:
        """Return how far the work on an upload has come, and with `files` which of them have arrived."""
        arrived = own.files() if files and not own.job() else {}
        return UploadState({name: path.stat().st_size for name, path in arrived.items()}, own.job())

    @route("/uploads/{upload}/sample", response_class=Response, dependencies=[only_parameters("name")])
    def sample(own: Annotated[Upload, Depends(find)], request: Request, name: str) -> Response:
        """Return one of an upload's files as a labeler would get it."""
        return item_response(render_sample(own, name), request)
