"""What a workspace adds to the application: its own routes, its projects' settings, their turns and the log."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from anyio import to_thread
from fastapi import APIRouter, FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from starlette.middleware.sessions import SessionMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crewlabel.errors import NotFound, Unavailable
from crewlabel.urls import API, HEALTH, PREDICT, PROJECTS
from crewlabel.web.access import no_such_project, unauthorized
from crewlabel.web.cookies import signed_in
from crewlabel.web.served import InWorkspace, route_path
from crewlabel.web.workspace import admin, project_settings, projects, signing_in, single_sign_on
from crewlabel.web.workspace.access import ThisWorkspace
from crewlabel.web.workspace.single_sign_on import Provider
from crewlabel.workspace.members import viewer_of
from crewlabel.workspace.storage import Workspace

_THREADS = 400  # in all; each project may use only a few of them
_SIGN_ON_SECONDS = 900

ROUTERS = [each for module in (signing_in, single_sign_on, admin, projects) for each in (module.router, module.pages)]
PROJECT_ROUTERS = [project_settings.router, project_settings.pages]


@asynccontextmanager
async def _with_more_threads(_: FastAPI) -> AsyncIterator[None]:
    to_thread.current_default_thread_limiter().total_tokens = _THREADS
    yield


_unopened = APIRouter(include_in_schema=False, lifespan=_with_more_threads)


@_unopened.api_route(PROJECTS + "/{name}{rest:path}", methods=["GET", "POST", "PUT"])
def _refuse_unopened(workspace: ThisWorkspace, request: Request, name: str, rest: str) -> None:
    """Answer for a project that could not be opened, and tell a stranger no more than for one that could."""
    error, account = request.scope.get("failure"), signed_in(workspace, request)
    # As the project's own replies would be, these are JSON for its routes and pages for its pages.
    request.scope["is_api"] = rest.startswith(API)
    if error is None or isinstance(error, NotFound):
        raise no_such_project() if account and "as" not in request.query_params else unauthorized()
    request.state.viewer = account and viewer_of(workspace, name, account)
    raise Unavailable(str(error))


def add_workspace(own: FastAPI, shared: FastAPI, workspace: Workspace, sub_path: str, sso: Provider | None) -> None:
    """Add to a workspace's `own` application, and to the one that is `shared` by its projects."""
    for router in (*ROUTERS, _unopened):
        own.include_router(router)
    own.state.workspace, own.state.sso = workspace, sso and sso.client()
    if sso:
        cookie = f"crewlabel_{workspace.uid}_sso"
        own.add_middleware(SessionMiddleware, workspace.secret, cookie, _SIGN_ON_SECONDS, sub_path or "/")
    for router in PROJECT_ROUTERS:
        shared.include_router(router)
    shared.add_middleware(_TurnsAndLog)


class _TurnsAndLog:
    """Middleware that lets a request wait for one of its project's turns, and logs a change before it is answered."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        home: InWorkspace = scope["project"].home
        state = scope["state"]
        # Claims, votes, predictions and the health check have their own threads. An upload waits for the network.
        path = route_path(scope)
        takes_turn = not (path.startswith((f"{API}/leases", HEALTH)) or path == PREDICT or scope["method"] == "PUT")

        def end_turn() -> None:
            nonlocal takes_turn
            if takes_turn:
                home.turns.release()
            takes_turn = False

        async def send_logged(message: Message) -> None:
            if message["type"] == "http.response.start":
                end_turn()  # a slow download needs no thread
                if message["status"] < 400 and (change := state.get("change")):
                    with suppress(Unavailable):  # the change is made, and must not be reported as failed
                        await run_in_threadpool(home.workspace.log, state["viewer"].name, home.listing.name, change)
            await send(message)

        if takes_turn:
            await home.turns.acquire()
        try:
            await self._app(scope, receive, send_logged)
        finally:
            end_turn()
