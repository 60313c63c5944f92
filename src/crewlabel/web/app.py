"""The application of a server, assembled from the routes, middleware and error handlers."""

from collections.abc import Callable, Iterable
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request
from fastapi.staticfiles import StaticFiles

from crewlabel.project.folder.addresses import addresses
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.store.workspace.projects import Listing
from crewlabel.urls import STATIC, Urls
from crewlabel.web import health, owner, predicting, refusals
from crewlabel.web.dispatch import Dispatcher
from crewlabel.web.guards import Guards
from crewlabel.web.labeler import api, pages
from crewlabel.web.served import InWorkspace, ServedProject, served
from crewlabel.web.workspace.app import add_workspace
from crewlabel.web.workspace.single_sign_on import Provider
from crewlabel.workspace.catalogs import catalog_of
from crewlabel.workspace.open_projects import OpenProjects
from crewlabel.workspace.storage import Workspace


def create_app(target: Workspace | ProjectStorage, sub_path: str = "", provider: Provider | None = None) -> Dispatcher:
    """Return the application for a workspace or a lone project, whose addresses start with `sub_path`.

    `provider` is for a workspace's single sign-on.
    """
    workspace = target if isinstance(target, Workspace) else None

    def serve(storage: ProjectStorage, listing: Listing | None) -> closing[ServedProject]:
        home = InWorkspace(workspace, Urls(sub_path), listing) if workspace and listing else None
        return closing(ServedProject(storage, home))

    projects = OpenProjects(catalog_of(target), serve)
    shared = fallback = project_app()
    if workspace:
        fallback = _assemble((), lambda _: workspace.addresses())
        add_workspace(fallback, shared, workspace, sub_path, provider)
    shared.state.projects = fallback.state.projects = projects
    return Dispatcher(projects, shared, fallback, sub_path)


def project_app() -> FastAPI:
    """Return the routes and pages that every project has. They serve whichever project is in a request's scope."""
    routers = (api.router, predicting.router, pages.router, health.router, *owner.ROUTERS)
    return _assemble(routers, lambda request: addresses(served(request).storage))


def _assemble(routers: Iterable[APIRouter], addresses_of: Callable[[Request], list[str]]) -> FastAPI:
    """Return an application with these routes, the static files, the guards and the error replies."""
    # The interactive docs are off because they would load their scripts from a CDN.
    app = FastAPI(title="crewlabel", version=version("crewlabel"), docs_url=None, redoc_url=None)
    app.state.faults = refusals.FaultLog()
    for router in routers:
        app.routes.extend(router.routes)  # include_router would build each route again
    app.mount(STATIC, StaticFiles(directory=Path(__file__).with_name("static")))
    app.add_middleware(Guards, addresses_of)
    for kind in refusals.HANDLED:
        app.add_exception_handler(kind, refusals.refuse)
    return app
