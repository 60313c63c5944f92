"""What the owner's routes have in common."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import Field

from crewlabel.client.local import LocalProject
from crewlabel.errors import InputError, listing
from crewlabel.urls import API, OWNER_PAGES
from crewlabel.web.access import OWNER_ONLY, Storage

Names = Annotated[list[str], Field(min_length=1, max_length=10_000)]


def api_router() -> APIRouter:
    return APIRouter(prefix=API, dependencies=[*OWNER_ONLY, Depends(_no_strange_parameters)])


async def _no_strange_parameters(request: Request) -> None:
    """A misspelt one would silently get the default."""
    known = [parameter.alias for parameter in request.scope["route"].dependant.query_params]
    if strange := [name for name in request.query_params if name not in known]:
        raise InputError(f"This route has no parameter {listing(strange)}. It takes {listing(known, 9) or 'none'}.")


async def _project(storage: Storage) -> LocalProject:
    return LocalProject(storage, on_warning=lambda _: None, in_server=True)  # replies carry the warnings


ThisProject = Annotated[LocalProject, Depends(_project)]


def page_router() -> APIRouter:
    return APIRouter(prefix=OWNER_PAGES, dependencies=OWNER_ONLY, include_in_schema=False)
