"""Who is asking: by bearer token, or by the cookie that a link set."""

import asyncio
from collections.abc import Callable
from typing import Annotated, TypeVar
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from crewlabel.project.folder.addresses import addresses
from crewlabel.project.folder.storage import Project
from crewlabel.project.labelers.invitations import identify
from crewlabel.project.settings.changing import read_rules
from crewlabel.store.people import Labeler, Owner

Result = TypeVar("Result")
_COOKIE_SECONDS = 180 * 24 * 3600

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def _project(request: Request) -> Project:
    project: Project = request.app.state.project
    return project


OpenProject = Annotated[Project, Depends(_project)]


def cookie_name(project: Project, role: type[Labeler | Owner], number: str = "") -> str:
    """Per project, since cookies ignore the port; per role and labeler, so that one browser can hold several links."""
    return f"crewlabel_{project.uid}_{role.__name__.lower()}{number}"


def let_in(project: Project, request: Request, person: Labeler | Owner, token: str) -> Response:
    """Put the token into a cookie, and send the browser on to this person's page."""
    response, names = RedirectResponse("/owner", 303), [cookie_name(project, type(person))]
    if isinstance(person, Labeler):
        response = RedirectResponse(f"/label?as={person.id}", 303)
        names.append(cookie_name(project, Labeler, str(person.id)))
    for name in names:
        set_cookie(request, response, name, token)
    return response


def set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    secure = request.url.scheme == "https"
    response.set_cookie(name, value, _COOKIE_SECONDS, httponly=True, samesite="lax", secure=secure)


def no_entry() -> HTTPException:
    message = "This link or token is missing or no longer valid. Open your invitation link, or ask for a new one."
    return HTTPException(401, message, headers={"WWW-Authenticate": "Bearer"})


def caller(project: Project, request: Request, bearer: Bearer, prefer: type[Labeler | Owner]) -> Labeler | Owner:
    # SameSite does not keep the cookie from a page on another port of this host.
    if not bearer and request.method != "GET" and _is_cross_origin(project, request):
        raise HTTPException(403, "This request came from another site's page. Use the project's own pages.")
    names = [cookie_name(project, role) for role in (prefer, Owner if prefer is Labeler else Labeler)]
    if number := request.query_params.get("as"):  # a labeling page names its own labeler
        names = [cookie_name(project, Labeler, number)]
    tokens = [bearer.credentials] if bearer else [request.cookies.get(name) for name in names]
    if (token := next(filter(None, tokens), None)) and (person := identify(project, token)):
        return person
    raise no_entry()


def _is_cross_origin(project: Project, request: Request) -> bool:
    """Browsers send Sec-Fetch-Site only to HTTPS and localhost. Elsewhere, Origin has to name this server."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    if (origin := request.headers.get("Origin")) is None:  # not a browser
        return False
    host = origin.partition("://")[2].lower()
    if host == request.headers.get("Host", "").lower():
        return False
    return host not in [urlsplit(url).netloc.lower() for url in addresses(project)]  # a proxy may drop the port


def is_limited(project: Project) -> bool:
    return read_rules(project).rate_limit == "on"


def _labeler(project: OpenProject, request: Request, bearer: Bearer) -> Labeler:
    person = caller(project, request, bearer, prefer=Labeler)
    if not isinstance(person, Labeler):
        raise HTTPException(403, "This is for labelers. To label, invite yourself with `crewlabel invite`.")
    request.app.state.requests.admit(person.id, lambda: is_limited(project))
    return person


class Errand:
    """Identifies the labeler and does their work in one turn of a thread, since a turn costs as much as either."""

    def __init__(self, request: Request, bearer: Bearer) -> None:
        self._request, self._bearer = request, bearer

    async def run(self, work: Callable[[Project, Labeler], Result]) -> Result:
        state = self._request.app.state

        def identified() -> Result:
            return work(state.project, _labeler(state.project, self._request, self._bearer))

        return await asyncio.get_running_loop().run_in_executor(state.writers, identified)


async def _errand(request: Request, bearer: Bearer) -> Errand:
    return Errand(request, bearer)


def _owner(project: OpenProject, request: Request, bearer: Bearer) -> None:
    if not isinstance(caller(project, request, bearer, prefer=Owner), Owner):
        raise HTTPException(403, "This is for the project's owner. `crewlabel serve` prints the owner's link.")
    request.state.is_owner = True


AsLabeler = Annotated[Labeler, Depends(_labeler)]
ForLabeler = Annotated[Errand, Depends(_errand)]
OWNER_ONLY = [Depends(_owner)]
