"""The routers and dependencies that the owner's routes share."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import Field

from crewlabel.client.local import LocalProject
from crewlabel.errors import InputError, listing
from crewlabel.urls import API, OWNER_PAGES
from crewlabel.web.access import OWNER_ONLY, Storage

Names = Annotated[list[str], Field(min_length=1, max_length=10_000)]


def api_router() -> APIRouter:
    """Return a router for API routes that only the owner may call."""
    return APIRouter(prefix=API, dependencies=[*OWNER_ONLY, Depends(_refuse_unknown_parameters)])


async def _refuse_unknown_parameters(request: Request) -> None:
    """Refuse query parameters that the route does not take, since a misspelt one would silently get the default."""
    known = [parameter.alias for parameter in request.scope["route"].dependant.query_params]
    unknown = [name for name in request.query_params if name not in known]
    if unknown:
        raise InputError(f"This route has no parameter {listing(unknown)}. It takes {listing(known, 9) or 'none'}.")


async def _project(storage: Storage) -> LocalProject:
    return LocalProject(storage, on_warning=lambda _: None, in_server=True)  # replies carry the warnings


ThisProject = Annotated[LocalProject, Depends(_project)]


def page_router() -> APIRouter:
    """Return a router for pages that only the owner may see."""
    return APIRouter(prefix=OWNER_PAGES, dependencies=OWNER_ONLY, include_in_schema=False)
