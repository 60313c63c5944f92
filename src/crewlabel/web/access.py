"""Authentication of requests, by a bearer token or by the cookie that an invitation link set."""

import asyncio
from collections.abc import Callable
from typing import Annotated, TypeVar
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from crewlabel.project.folder.addresses import addresses
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers.invitations import identify
from crewlabel.project.settings.changing import read_settings
from crewlabel.remedies import worded_for
from crewlabel.store.people import Labeler, Owner
from crewlabel.urls import Urls

Result = TypeVar("Result")
_COOKIE_SECONDS = 180 * 24 * 3600

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def _storage(request: Request) -> ProjectStorage:
    project: ProjectStorage = request.app.state.project
    return project


Storage = Annotated[ProjectStorage, Depends(_storage)]


def urls_of(request: Request) -> Urls:
    """Return the builder of addresses for replies to this request, which start with the server's sub-path."""
    urls: Urls = request.app.state.urls
    return urls


def cookie_name(project: ProjectStorage, role: type[Labeler | Owner], number: str = "") -> str:
    """Return the name of the cookie that holds the token of a role, or of the labeler with this `number`.

    Names differ by project because cookies ignore the port. They differ by role and labeler so that one browser can
    hold several links.
    """
    return f"crewlabel_{project.uid}_{role.__name__.lower()}{number}"


def sign_in(project: ProjectStorage, request: Request, person: Labeler | Owner, token: str) -> Response:
    """Return a redirect to this person's page that stores their token in cookies."""
    names = [cookie_name(project, type(person))]
    if isinstance(person, Labeler):
        response = RedirectResponse(urls_of(request).label(person.id), 303)
        names.append(cookie_name(project, Labeler, str(person.id)))
    else:
        response = RedirectResponse(urls_of(request).owner(), 303)
    for name in names:
        set_cookie(request, response, name, token)
    return response


def set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    """Set a cookie that scripts cannot read, and that other services on the same host do not get."""
    secure = request.url.scheme == "https"
    path = urls_of(request).root or "/"
    response.set_cookie(name, value, _COOKIE_SECONDS, path=path, httponly=True, samesite="lax", secure=secure)


def unauthorized() -> HTTPException:
    """Return the 401 error for a missing or invalid token."""
    message = "This link or token is missing or no longer valid. Open your invitation link, or ask for a new one."
    return HTTPException(401, message, headers={"WWW-Authenticate": "Bearer"})


def caller(project: ProjectStorage, request: Request, bearer: Bearer, prefer: type[Labeler | Owner]) -> Labeler | Owner:
    """Return the labeler or owner who sent a request, or raise an HTTP error.

    If the browser has cookies for both roles, `prefer` says which to use.
    """
    # SameSite does not keep the cookie from a page on another port of this host.
    if not bearer and request.method != "GET" and _is_cross_origin(project, request):
        raise HTTPException(403, "This request came from another site's page. Use the project's own pages.")
    other_role = Owner if prefer is Labeler else Labeler
    names = [cookie_name(project, prefer), cookie_name(project, other_role)]
    if number := request.query_params.get("as"):  # a labeling page names its own labeler
        names = [cookie_name(project, Labeler, number)]
    tokens = [bearer.credentials] if bearer else [request.cookies.get(name) for name in names]
    token = next(filter(None, tokens), None)
    person = identify(project, token) if token else None
    if person is None:
        raise unauthorized()
    return person


def _is_cross_origin(project: ProjectStorage, request: Request) -> bool:
    """Return whether a browser sent this request from a page of another origin.

    Browsers send Sec-Fetch-Site only to HTTPS and localhost. Elsewhere, Origin has to name this server.
    """
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    if origin is None:  # not a browser
        return False
    host = origin.partition("://")[2].lower()
    if host == request.headers.get("Host", "").lower():
        return False
    return host not in [urlsplit(url).netloc.lower() for url in addresses(project)]  # a proxy may drop the port


def rate_limit_is_on(project: ProjectStorage) -> bool:
    """Return whether the project's rate limit is on."""
    return read_settings(project).rate_limit == "on"


def _labeler(project: Storage, request: Request, bearer: Bearer) -> Labeler:
    """Return the labeler who sent a request, refusing anyone else and applying the rate limit."""
    person = caller(project, request, bearer, prefer=Labeler)
    if not isinstance(person, Labeler):
        raise HTTPException(403, "This is for labelers. To label, invite yourself on the people page.")
    request.app.state.requests.admit(person.id, lambda: rate_limit_is_on(project))
    return person


class LabelerRequest:
    """A labeler's request, which is authenticated and handled in a single call to a writer thread.

    Switching to a thread costs as much as either step, so the two share one switch.
    """

    def __init__(self, request: Request, bearer: Bearer) -> None:
        self._request = request
        self._bearer = bearer
        self.urls = urls_of(request)

    async def run(self, work: Callable[[ProjectStorage, Labeler], Result]) -> Result:
        """Authenticate the labeler and return `work(project, labeler)`, both on a writer thread."""
        state = self._request.app.state

        def identified() -> Result:
            with worded_for("web"):  # these threads do not inherit the request's context
                return work(state.project, _labeler(state.project, self._request, self._bearer))

        return await asyncio.get_running_loop().run_in_executor(state.writers, identified)


async def _labeler_request(request: Request, bearer: Bearer) -> LabelerRequest:
    return LabelerRequest(request, bearer)


def _owner(project: Storage, request: Request, bearer: Bearer) -> None:
    """Refuse a request unless the owner sent it."""
    if not isinstance(caller(project, request, bearer, prefer=Owner), Owner):
        raise HTTPException(
            403, "This is for the project's owner. Open the owner's link, which the server prints when it starts."
        )
    request.state.is_owner = True


AsLabeler = Annotated[Labeler, Depends(_labeler)]
ForLabeler = Annotated[LabelerRequest, Depends(_labeler_request)]
OWNER_ONLY = [Depends(_owner)]
