"""The routers and dependencies that the owner's routes and pages share."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

from crewlabel.client.project import Project, local_project
from crewlabel.errors import InputError, listing
from crewlabel.operations.work import ReadStatus
from crewlabel.urls import API, OWNER_PAGES
from crewlabel.web.access import OWNER_ONLY, OWNER_OR_REVIEWER, AsViewer, Storage
from crewlabel.web.rendering import render
from crewlabel.web.served import served

Position = Annotated[int, Query(ge=0, lt=2**31)]
ROLE_CHECKS = {"owner": OWNER_ONLY, "reviewer": OWNER_OR_REVIEWER}


def api_router(*, reviewers: bool = False) -> APIRouter:
    """Return a router for routes that are no operations. They are for the owner, or for `reviewers` too."""
    return APIRouter(prefix=API, dependencies=OWNER_OR_REVIEWER if reviewers else OWNER_ONLY)


def only_parameters(*known: str) -> Any:
    """Return the dependency that refuses other query parameters, since a misspelt one would get the default."""

    async def check(request: Request) -> None:
        if unknown := [name for name in request.query_params if name not in known]:
            raise InputError(f"This route has no parameter {listing(unknown)}. It takes {listing(known, 9) or 'none'}.")

    return Depends(check)


async def refuse_if_archived(request: Request) -> None:
    """Refuse a request if its project is archived."""
    if (home := served(request).home) and home.listing.archived:
        raise InputError("This project is archived, and cannot change. Take it out of the archive in its settings.")


async def _project(storage: Storage, viewer: AsViewer) -> Project:
    """Return the request's project. It passes no warnings on, since the replies carry them."""
    return local_project(storage, None, lambda _: None, in_server=True, caller=viewer.name)


ThisProject = Annotated[Project, Depends(_project)]


def page_router(*, reviewers: bool = False) -> APIRouter:
    """Return a router for pages that only the owner may see, and with `reviewers` a reviewer too."""
    allowed = OWNER_OR_REVIEWER if reviewers else OWNER_ONLY
    return APIRouter(prefix=OWNER_PAGES, dependencies=allowed, include_in_schema=False)


def owner_page(request: Request, template: str, **context: Any) -> Response:
    """Return one of the owner's pages, from the template of this name. Each gets `status` and `questions`."""
    storage = served(request).storage
    if "status" not in context:
        context["status"] = local_project(storage, in_server=True).call(ReadStatus, quick=True)
    context["questions"], context["written"] = storage.all_questions
    has_texts = context["written"] or any(own.gives_reasons for own in context["status"].machines)
    needed = {"written": has_texts, "leanings": any(own.compares for own in context["questions"])}
    needed["issues"] = context["status"].has_given_labels
    needed["additions"] = context["status"].additions
    context["unused_pages"] = [name for name, is_used in needed.items() if not is_used]
    return render(request, f"owner/{template}.html", **context)
