"""The routes that carry an upload's files. What is done with them is up to operations."""

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool

from crewlabel.project.items.adding_uploads import upload_of
from crewlabel.project.items.previews import render_sample
from crewlabel.web.access import Storage
from crewlabel.web.labeler.api import item_response
from crewlabel.web.owner.routing import api_router, only_parameters, refuse_if_archived
from crewlabel.web.uploads import UploadState, receive_file, state_of

router = api_router()


@router.put("/uploads/{upload}", status_code=204, dependencies=[only_parameters("name"), Depends(refuse_if_archived)])
async def store_file(project: Storage, request: Request, upload: str, name: str) -> None:
    """Store the body as the file with this path: up to 1 GB, or a zip file of up to 50 GB, which is unpacked.

    Name the upload with 8 to 64 random hexadecimal digits.
    """
    await receive_file(request, await run_in_threadpool(upload_of(project, upload).path_for, name))


@router.get("/uploads/{upload}", dependencies=[only_parameters("files")])
def upload_state(project: Storage, upload: str, files: bool = False) -> UploadState:
    """Return how far the work on an upload has come, and with `files` which of them have arrived."""
    return state_of(upload_of(project, upload), with_files=files)


@router.get("/uploads/{upload}/sample", response_class=Response, dependencies=[only_parameters("name")])
def sample(project: Storage, upload: str, name: str) -> Response:
    """Return one of an upload's files as a labeler would get it."""
    return item_response(render_sample(upload_of(project, upload), name))
