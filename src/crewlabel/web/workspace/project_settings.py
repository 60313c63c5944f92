"""The routes and pages that a project has only in a workspace: members, API tokens, its log, archiving and so on."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request, Response
from pydantic import BaseModel

from crewlabel.errors import InputError
from crewlabel.operations.fields import Names, RequestModel
from crewlabel.operations.labelers import CountOwnerLinks
from crewlabel.store.workspace.accounts import Account
from crewlabel.store.workspace.projects import Role
from crewlabel.web.access import AsViewer, Storage
from crewlabel.web.routing import Position, ThisProject, api_router, only_parameters, owner_page, page_router
from crewlabel.web.served import InWorkspace, served
from crewlabel.web.workspace.projects import Made, Titled
from crewlabel.workspace import api_tokens, members, projects
from crewlabel.workspace.members import Admitted


async def _home(request: Request) -> InWorkspace:
    home = served(request).home
    assert home is not None
    return home


async def _account(viewer: AsViewer) -> Account:
    """Return the signed-in owner. A token or a link must not give itself rights that would outlast it."""
    if viewer.account is None or viewer.by_token:
        raise HTTPException(403, "This needs an account, and not a link or a token. Sign in as one of the owners.")
    return viewer.account


Home = Annotated[InWorkspace, Depends(_home)]
Person = Annotated[Account, Depends(_account)]
router, pages = api_router(), page_router()
router.include_in_schema = False
router.dependencies.append(only_parameters())


class Roles(RequestModel):
    """People, and the role to give them. None takes them out of the project.

    A pasted list may hold anybody, so only a single name without `inviting` has its role lowered.
    """

    names: Names
    role: Role | None
    inviting: bool = False


class Archiving(RequestModel):
    """Whether the project is to be archived."""

    archived: bool


class NewToken(BaseModel):
    """An API token, which is shown only once."""

    name: str
    link: str


@router.post("/project/members", response_model_exclude_defaults=True)
def set_role(project: Storage, home: Home, person: Person, body: Roles) -> list[Admitted]:
    """Give people a role, and return the links to send them, or take people out of the project."""
    where = (home.workspace, person.name, home.listing.name, project)
    if body.role is None:
        members.remove(*where, body.names)
        return [Admitted(name, None) for name in body.names]
    return members.give_role(*where, body.names, body.role, may_lower=len(body.names) == 1 and not body.inviting)


@pages.get("/settings/tokens")
def tokens_page(project: ThisProject, request: Request, home: Home) -> Response:
    """Show the API tokens."""
    context = {
        "address": home.workspace.links().project(home.listing.name).root,
        "links": project.call(CountOwnerLinks),
    }
    tokens = api_tokens.read_api_tokens(home.workspace, home.listing.name)
    return owner_page(
        request, "tokens", section="API tokens", tokens=tokens, days=api_tokens.DAYS_AFTER_SIGN_ON, **context
    )


@router.post("/project/tokens")
def make_token(home: Home, person: Person, body: Titled) -> NewToken:
    """Make a token for `Project.connect`."""
    token = api_tokens.make_api_token(home.workspace, home.listing.name, person, body.title)
    return NewToken(name=body.title, link=token)


@router.post("/project/tokens/end", status_code=204)
def end_token(home: Home, person: Person, body: Titled) -> None:
    """End a token."""
    api_tokens.end_api_token(home.workspace, person.name, home.listing.name, body.title)


@pages.get("/settings/log")
def log_page(request: Request, home: Home, before: Position | None = None) -> Response:
    """Show who changed what."""
    entries = projects.read_log(home.workspace, home.listing.name, before)
    return owner_page(request, "log", section="Log", entries=entries, size=projects.LOG_PAGE)


@pages.get("/settings/project")
def project_page(request: Request, home: Home) -> Response:
    """Show the page that renames, copies, archives and deletes the project."""
    return owner_page(request, "project", section="Project", is_outside=home.listing.outside is not None)


@router.post("/project/rename", status_code=204)
def rename(home: Home, person: Person, body: Titled) -> None:
    """Give the project another title."""
    projects.rename(home.workspace, person.name, home.listing, body.title)


@router.post("/project/copy")
def copy(home: Home, person: Person, body: Titled) -> Made:
    """Make a project with these items, classes and settings, and without the people and their votes."""
    return Made(link=home.urls.project(projects.copy(home.workspace, person, home.listing, body.title).name).owner())


@router.post("/project/archive", status_code=204)
def archive(home: Home, person: Person, body: Archiving) -> None:
    """Archive the project, or take it out of the archive."""
    projects.set_archived(home.workspace, person.name, home.listing, archived=body.archived)


@router.post("/project/delete", status_code=204)
def delete(request: Request, home: Home, person: Person, body: Titled) -> None:
    """Delete the project for good. Its title has to be given, as a guard against slips."""
    if body.title.strip() != home.listing.title:
        raise InputError(f"Nothing was deleted. To go ahead, type the project's name: {home.listing.title}")
    projects.delete(
        home.workspace, person.name, home.listing, lambda: request.app.state.projects.close(home.listing.name)
    )
