"""The routers and dependencies that the owner's routes share."""

import secrets
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import Field

from crewlabel.client.local import LocalProject
from crewlabel.errors import InputError, listing
from crewlabel.urls import API, OWNER_PAGES
from crewlabel.web.access import OWNER_ONLY, OWNER_OR_REVIEWER, AsViewer, Storage
from crewlabel.web.cookies import set_cookie
from crewlabel.web.owner.log_wording import CHANGES, READING, described
from crewlabel.web.rendering import render
from crewlabel.web.served import served

Position = Annotated[int, Query(ge=0, lt=2**31)]
Names = Annotated[list[str], Field(min_length=1)]

_BROWSER_COOKIE = "crewlabel_browser"
_ENDING_ACCESS = ("revoke", "owner-links/revoke", "crowd/close")


def api_router(*, reviewers: bool = False) -> APIRouter:
    """Return a router for API routes that only the owner may call, and with `reviewers` a reviewer too."""
    allowed = OWNER_OR_REVIEWER if reviewers else OWNER_ONLY
    return APIRouter(prefix=API, dependencies=[*allowed, Depends(_refuse_unknown_parameters), Depends(_note_change)])


async def _refuse_unknown_parameters(request: Request) -> None:
    """Refuse query parameters that the route does not take, since a misspelt one would silently get the default."""
    known = [parameter.alias for parameter in request.scope["route"].dependant.query_params]
    unknown = [name for name in request.query_params if name not in known]
    if unknown:
        raise InputError(f"This route has no parameter {listing(unknown)}. It takes {listing(known, 9) or 'none'}.")


async def _note_change(request: Request) -> None:
    """In a workspace, refuse to change an archived project, and word any other change for the log."""
    home, route = served(request).home, request.scope["route"]
    name = route.path.removeprefix(f"{API}/")
    if home is None or request.method == "GET" or name in READING:
        return
    if home.listing.archived and not name.startswith("project/") and name not in _ENDING_ACCESS:
        raise InputError("This project is archived, and cannot change. Take it out of the archive in its settings.")
    if name in CHANGES and request.method == "POST":
        body = (
            await request.json()
            if route.body_field and "json" in request.headers.get("Content-Type", "") and await request.body()
            else {}
        )
        request.state.change = described(name, body, request.query_params)


async def _project(storage: Storage) -> LocalProject:
    return LocalProject(storage, on_warning=lambda _: None, in_server=True)  # replies carry the warnings


ThisProject = Annotated[LocalProject, Depends(_project)]


async def _holder(request: Request, viewer: AsViewer) -> str:
    """Return a name that tells this person from their colleagues. Those who share a link differ by browser."""
    if viewer.account or "Authorization" in request.headers:
        return viewer.name
    browser = request.cookies.get(_BROWSER_COOKIE)
    if browser is None:
        browser = request.state.new_browser = secrets.token_hex(8)
    return f"{viewer.name} {browser!a:.40}"


Holder = Annotated[str, Depends(_holder)]


def page_router(*, reviewers: bool = False) -> APIRouter:
    """Return a router for pages that only the owner may see, and with `reviewers` a reviewer too."""
    allowed = OWNER_OR_REVIEWER if reviewers else OWNER_ONLY
    return APIRouter(prefix=OWNER_PAGES, dependencies=allowed, include_in_schema=False)


def owner_page(request: Request, template: str, **context: Any) -> Response:
    """Return one of the owner's pages, from the template of this name."""
    response = render(request, f"owner/{template}.html", **context)
    if browser := getattr(request.state, "new_browser", None):
        set_cookie(request, response, _BROWSER_COOKIE, browser)
    return response
