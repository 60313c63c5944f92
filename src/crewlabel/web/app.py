"""The FastAPI application, assembled from the routes, middleware and error handlers."""

from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.urls import STATIC, Urls
from crewlabel.web import health, owner, refusals
from crewlabel.web.guards import Guards
from crewlabel.web.labeler import api, pages
from crewlabel.web.limits import RateLimit
from crewlabel.web.sub_path import SubPath


def create_app(project: ProjectStorage, sub_path: str = "") -> FastAPI:
    """Return the application for one project, whose addresses start with `sub_path`."""
    # The interactive docs are off because they would load their scripts from a CDN.
    app = FastAPI(
        title="crewlabel", version=version("crewlabel"), docs_url=None, redoc_url=None, lifespan=_with_writers
    )
    app.state.project = project
    app.state.health = health.HealthCheck(project)
    app.state.faults = refusals.FaultLog()
    app.state.requests = RateLimit(100, burst=3000)
    app.state.signups = RateLimit(2, burst=200)
    for router in (api.router, pages.router, health.router, *owner.ROUTERS):
        app.include_router(router)
    app.state.urls = Urls(sub_path)
    app.mount(STATIC, StaticFiles(directory=Path(__file__).with_name("static")))
    app.add_middleware(Guards, project)
    app.add_middleware(SubPath, sub_path)
    for kind in refusals.HANDLED:
        app.add_exception_handler(kind, refusals.refuse)
    return app


@asynccontextmanager
async def _with_writers(app: FastAPI) -> AsyncIterator[None]:
    """Keep a thread pool for claims and votes while the app runs, so photos and exports cannot crowd them out."""
    with ThreadPoolExecutor(app.state.project.database.writers) as app.state.writers:
        yield
