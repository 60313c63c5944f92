"""The owner's routes, each derived from a declared operation, with its role check and its entry in the log."""

import inspect
from dataclasses import asdict
from pathlib import Path
from shutil import make_archive
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from pydantic import ConfigDict

from crewlabel.operations import OPERATIONS
from crewlabel.operations.base import Access, Download, Operation
from crewlabel.project.items.adding_uploads import upload_of
from crewlabel.project.items.uploads import Upload
from crewlabel.urls import API
from crewlabel.web.access import AsViewer, Storage
from crewlabel.web.downloads import download
from crewlabel.web.routing import ROLE_CHECKS, ThisProject, api_router, only_parameters, refuse_if_archived
from crewlabel.web.served import served
from crewlabel.web.uploads import add_upload_routes

router, uploads = APIRouter(prefix=API), api_router()


def _may_give(access: Access) -> Any:
    """Return the dependency that refuses a caller whose own access may end sooner than what they would make."""

    async def check(viewer: AsViewer) -> None:
        if viewer.by_token:
            made = "an owner's link" if access == "link" else "another token"
            raise HTTPException(403, f"An API token cannot make {made}, which would outlast it. Sign in to make one.")
        if access == "link" and viewer.account and viewer.account.rests_on_provider:
            raise HTTPException(403, "An owner's link would outlast your single sign-on. Make an API token instead.")

    return Depends(check)


def _as_query(declared: type[Operation]) -> Any:
    """Return the annotation of a request that comes as a query, where numbers and flags are text."""
    return Annotated[type(declared.__name__, (declared,), {"model_config": ConfigDict(strict=False)}), Query()]


def _add_route(declared: type[Operation]) -> None:
    def handle(request: Request, project: ThisProject, upload: str | None = None, given: Any = None) -> Any:
        operation: Operation = declared() if given is None else given
        if served(request).home:  # a workspace writes the entry once the request has succeeded
            request.state.change = operation.log_entry()
        if not isinstance(operation, Download):
            return project.send(operation, upload_of(project.storage, upload) if upload else None)

        def write(folder: Path) -> tuple[Path, dict[str, Any]]:
            outcome = asdict(project.send(operation, path := folder / operation.file_name()))
            return Path(make_archive(str(path), "zip", path)) if operation.is_folder() else path, outcome

        return download(write)

    # FastAPI reads a route's parameters from its handler's signature.
    is_query = declared.method == "GET"
    parameters: dict[str, Any] = {"request": Request, "project": ThisProject}
    if "{upload}" in declared.path:
        parameters["upload"] = str
    if declared.model_fields or declared.model_config.get("extra") == "allow":
        parameters["given"] = _as_query(declared) if is_query else declared
    handle.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=own) for name, own in parameters.items()]
    )
    checks = [*ROLE_CHECKS[declared.role], only_parameters(*(declared.model_fields if is_query else ()))]
    checks += [] if declared.when_archived else [Depends(refuse_if_archived)]
    checks += [_may_give(declared.gives_access)] if declared.gives_access else []
    reply, is_file = declared.reply_type(), issubclass(declared, Download)
    router.add_api_route(
        f"/{declared.path}",
        handle,
        methods=[declared.method],
        name=declared.__name__,
        description=inspect.getdoc(declared),
        dependencies=checks,
        openapi_extra={"x-role": declared.role},
        status_code=204 if reply is type(None) else 200,
        **({"response_class": Response} if is_file or reply is type(None) else {"response_model": reply}),
    )


def _upload(project: Storage, upload: str) -> Upload:
    return upload_of(project, upload)


for _declared in OPERATIONS:
    _add_route(_declared)
add_upload_routes(uploads, _upload, [Depends(refuse_if_archived)])
