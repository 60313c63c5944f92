"""Who is asking: by bearer token, or by the cookie that a link set."""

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
    """Per project, since cookies ignore the port; per role and labeler, so that one browser can hold several links."""
    return f"crewlabel_{project.uid}_{role.__name__.lower()}{number}"


def let_in(project: ProjectStorage, request: Request, person: Labeler | Owner, token: str) -> Response:
    """Put the token into a cookie, and send the browser on to this person's page."""
    response, names = RedirectResponse(urls_of(request).owner(), 303), [cookie_name(project, type(person))]
    if isinstance(person, Labeler):
        response = RedirectResponse(urls_of(request).label(person.id), 303)
        names.append(cookie_name(project, Labeler, str(person.id)))
    for name in names:
        set_cookie(request, response, name, token)
    return response


def set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    """Set a cookie that scripts cannot read, and that other services on the same host do not get."""
    secure, path = request.url.scheme == "https", urls_of(request).root or "/"
    response.set_cookie(name, value, _COOKIE_SECONDS, path=path, httponly=True, samesite="lax", secure=secure)


def no_entry() -> HTTPException:
    message = "This link or token is missing or no longer valid. Open your invitation link, or ask for a new one."
    return HTTPException(401, message, headers={"WWW-Authenticate": "Bearer"})


def caller(project: ProjectStorage, request: Request, bearer: Bearer, prefer: type[Labeler | Owner]) -> Labeler | Owner:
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


def _is_cross_origin(project: ProjectStorage, request: Request) -> bool:
    """Browsers send Sec-Fetch-Site only to HTTPS and localhost. Elsewhere, Origin has to name this server."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    if (origin := request.headers.get("Origin")) is None:  # not a browser
        return False
    host = origin.partition("://")[2].lower()
    if host == request.headers.get("Host", "").lower():
        return False
    return host not in [urlsplit(url).netloc.lower() for url in addresses(project)]  # a proxy may drop the port


def is_limited(project: ProjectStorage) -> bool:
    return read_settings(project).rate_limit == "on"


def _labeler(project: Storage, request: Request, bearer: Bearer) -> Labeler:
    person = caller(project, request, bearer, prefer=Labeler)
    if not isinstance(person, Labeler):
        raise HTTPException(403, "This is for labelers. To label, invite yourself on the people page.")
    request.app.state.requests.admit(person.id, lambda: is_limited(project))
    return person


class LabelerRequest:
    """Identifies the labeler and does their work in one turn of a thread, since a turn costs as much as either."""

    def __init__(self, request: Request, bearer: Bearer) -> None:
        self._request, self._bearer, self.urls = request, bearer, urls_of(request)

    async def run(self, work: Callable[[ProjectStorage, Labeler], Result]) -> Result:
        state = self._request.app.state

        def identified() -> Result:
            with worded_for("web"):  # these threads do not inherit the request's context
                return work(state.project, _labeler(state.project, self._request, self._bearer))

        return await asyncio.get_running_loop().run_in_executor(state.writers, identified)


async def _labeler_request(request: Request, bearer: Bearer) -> LabelerRequest:
    return LabelerRequest(request, bearer)


def _owner(project: Storage, request: Request, bearer: Bearer) -> None:
    if not isinstance(caller(project, request, bearer, prefer=Owner), Owner):
        raise HTTPException(
            403, "This is for the project's owner. Open the owner's link, which the server prints when it starts."
        )
    request.state.is_owner = True


AsLabeler = Annotated[Labeler, Depends(_labeler)]
ForLabeler = Annotated[LabelerRequest, Depends(_labeler_request)]
OWNER_ONLY = [Depends(_owner)]
