"""Authentication of a project's requests: by a bearer token, an invitation link's cookie, or a workspace's session."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from crewlabel.project.classifier.tokens import token_row
from crewlabel.project.folder.addresses import addresses
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers.invitations import identify, read_labeler
from crewlabel.project.settings.changing import read_settings
from crewlabel.remedies import worded_for
from crewlabel.store.people import Labeler, Owner
from crewlabel.store.predict_tokens import PredictToken
from crewlabel.urls import PREDICT
from crewlabel.web.cookies import check_origin, set_cookie, signed_in
from crewlabel.web.served import served, urls_of
from crewlabel.workspace import api_tokens, members, projects
from crewlabel.workspace.members import Viewer
from crewlabel.workspace.revocations import BY_LINK

Result = TypeVar("Result")

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
_BY_LINK = Viewer("owner", BY_LINK)
_INVALID = "This link or token is missing or no longer valid. Open your invitation link, or ask for a new one."
_AWAITS_SIGN_ON = (
    f"This token's maker has not used single sign-on for {api_tokens.DAYS_AFTER_SIGN_ON} days. "
    "It works again once they sign in."
)


async def _storage(request: Request) -> ProjectStorage:
    return served(request).storage


Storage = Annotated[ProjectStorage, Depends(_storage)]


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


def unauthorized(message: str = _INVALID) -> HTTPException:
    """Return the 401 error for a missing or invalid token."""
    return HTTPException(401, message, headers={"WWW-Authenticate": "Bearer"})


def no_such_project() -> HTTPException:
    """Return the 404 error for a project that does not exist or is not the caller's, who cannot tell which."""
    return HTTPException(404, "You are in no project of this name. Check the address, or ask its owner to add you.")


def caller(
    project: ProjectStorage, request: Request, bearer: Bearer, prefer: type[Labeler | Owner]
) -> Labeler | Viewer:
    """Return the labeler, or the owner or reviewer, who sent a request, or raise an HTTP error.

    If the browser may act as both, `prefer` says which to return.
    """
    home = served(request).home
    if bearer:
        person = _holder(project, bearer.credentials)
        if person is None and home:
            person = api_tokens.token_viewer(home.workspace, home.listing.name, bearer.credentials)
            if person and person.account and api_tokens.awaits_sign_on(person.account):
                raise unauthorized(_AWAITS_SIGN_ON)
        if person is None:
            if token_row(project, bearer.credentials):
                raise HTTPException(403, f"This token can only ask for predictions. Send it with POST {PREDICT}.")
            raise unauthorized()
        return person
    check_origin(request, lambda: addresses(project))
    number = request.query_params.get("as", "")  # a labeling page names its own labeler
    if number and (person := _holder(project, request.cookies.get(cookie_name(project, Labeler, number)))):
        return person
    account = home and signed_in(home.workspace, request)
    viewer = home and account and members.viewer_of(home.workspace, home.listing.name, account)

    def as_labeler() -> Labeler | Viewer | None:
        if viewer and viewer.labeler is not None and number in ("", str(viewer.labeler)):
            own = read_labeler(project, viewer.labeler)
            return None if own.revoked else own
        return None if number else _holder(project, request.cookies.get(cookie_name(project, Labeler)))

    def as_owner() -> Labeler | Viewer | None:
        if number:
            return None
        if viewer and viewer.role != "labeler":
            return viewer
        return _holder(project, request.cookies.get(cookie_name(project, Owner)))

    if person := (as_labeler() or as_owner()) if prefer is Labeler else (as_owner() or as_labeler()):
        return person
    raise no_such_project() if account and not viewer and not number else unauthorized()


def _holder(project: ProjectStorage, token: str | None) -> Labeler | Viewer | None:
    person = identify(project, token) if token else None
    return _BY_LINK if isinstance(person, Owner) else person


def rate_limit_is_on(project: ProjectStorage) -> bool:
    """Return whether the project's rate limit is on."""
    return read_settings(project).rate_limit == "on"


def _labeler(project: Storage, request: Request, bearer: Bearer) -> Labeler:
    """Return the labeler who sent a request, refusing anyone else and applying the rate limit."""
    person = caller(project, request, bearer, prefer=Labeler)
    if not isinstance(person, Labeler):
        raise HTTPException(403, "This is for labelers. To vote too, press “Label some yourself” on the overview.")
    served(request).requests.admit(person.id, lambda: rate_limit_is_on(project))
    return person


class LabelerRequest:
    """A labeler's request, which is authenticated and handled in a single call to a thread.

    Switching to a thread costs as much as either step, so the two share one switch.
    """

    def __init__(self, request: Request, bearer: Bearer) -> None:
        self._request = request
        self._bearer = bearer
        self.urls, self.served = urls_of(request), served(request)

    async def run(self, work: Callable[[ProjectStorage, Labeler], Result]) -> Result:
        """Authenticate the labeler and return `work(project, labeler)`, both on a writer thread."""
        return await self.served.writers.run(partial(self._identified, work))

    async def read(self, work: Callable[[ProjectStorage, Labeler], Result]) -> Result:
        """Do as `run` does on an ordinary thread, for work that stores nothing and may be slow."""
        return await run_in_threadpool(self._identified, work)

    def _identified(self, work: Callable[[ProjectStorage, Labeler], Result]) -> Result:
        project = self.served.storage
        with worded_for("web"):  # the writers' threads do not inherit the request's context
            return work(project, _labeler(project, self._request, self._bearer))


class _LabelerBearer(HTTPBearer):
    """The dependency that gives a `LabelerRequest`. It reads the token itself, since each dependency costs time."""

    async def __call__(self, request: Request) -> LabelerRequest:  # type: ignore[override]
        return LabelerRequest(request, await super().__call__(request))


def _owner_or_reviewer(project: Storage, request: Request, bearer: Bearer) -> Viewer:
    """Return the owner or reviewer who sent a request, refusing anyone else."""
    person = caller(project, request, bearer, prefer=Owner)
    home = served(request).home
    if isinstance(person, Labeler):
        remedy = "Ask one of them." if home else "Open the owner's link, which the server prints when it starts."
        raise HTTPException(403, f"This is for the project's {'owners' if home else 'owner'}. {remedy}")
    if home:
        home.listing = projects.named(home.workspace, home.listing.name)  # another server may have changed it
    request.state.viewer = person
    return person


AsViewer = Annotated[Viewer, Depends(_owner_or_reviewer)]


async def _owner(viewer: AsViewer) -> None:
    """Refuse a request unless an owner sent it."""
    _check_owner(viewer)


def _check_owner(viewer: Viewer) -> None:
    if viewer.role != "owner":
        raise HTTPException(403, "This is for the project's owners, and you are a reviewer. Ask one of them.")


def check_may_predict(request: Request, bearer: Bearer, token: PredictToken | None) -> None:
    """Refuse a request unless an owner sent it, or its bearer is this predict `token`, which still works."""
    project, home = served(request).storage, served(request).home
    if token is None:
        _check_owner(_owner_or_reviewer(project, request, bearer))
    elif home and api_tokens.maker_awaits_sign_on(home.workspace, token.maker):
        raise unauthorized(_AWAITS_SIGN_ON)


AsLabeler = Annotated[Labeler, Depends(_labeler)]
ForLabeler = Annotated[LabelerRequest, Depends(_LabelerBearer(scheme_name="HTTPBearer", auto_error=False))]
OWNER_ONLY = [Depends(_owner)]
OWNER_OR_REVIEWER = [Depends(_owner_or_reviewer)]
