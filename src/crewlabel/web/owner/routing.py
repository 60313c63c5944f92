"""What the owner's routes have in common."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import Field

from crewlabel.errors import InputError, listing
from crewlabel.project.folder.storage import Project
from crewlabel.web.access import OWNER_ONLY
from crewlabel.worker.encoding import complete_features, give_up_after

Names = Annotated[list[str], Field(min_length=1, max_length=10_000)]
_ENCODING_SECONDS = 20  # well within the minute after which proxies give up


def api_router() -> APIRouter:
    return APIRouter(prefix="/api/v1", dependencies=[*OWNER_ONLY, Depends(_no_strange_parameters)])


async def _no_strange_parameters(request: Request) -> None:
    """A misspelt one would silently get the default."""
    known = [parameter.alias for parameter in request.scope["route"].dependant.query_params]
    if strange := [name for name in request.query_params if name not in known]:
        raise InputError(f"This route has no parameter {listing(strange)}. It takes {listing(known, 9) or 'none'}.")


def await_features(project: Project) -> None:
    """Have new items encoded before a result is worked out, or raise NotReady if that takes long."""
    complete_features(project, give_up_after(_ENCODING_SECONDS))


def page_router() -> APIRouter:
    return APIRouter(prefix="/owner", dependencies=OWNER_ONLY, include_in_schema=False)
