"""The outermost layer of the application, which finds the project that a request is for."""

from fastapi.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from crewlabel.errors import CrewlabelError
from crewlabel.web.served import ServedProject
from crewlabel.workspace.open_projects import OpenProjects


class Dispatcher:
    """An application that passes a project's requests to `project_app`, and keeps that project open meanwhile.

    All other requests go to `fallback`. Paths may start with `sub_path` or not, since a proxy may have stripped it.
    """

    def __init__(
        self, projects: OpenProjects[ServedProject], project_app: ASGIApp, fallback: ASGIApp, sub_path: str
    ) -> None:
        self.projects, self._project_app, self._fallback, self._sub_path = projects, project_app, fallback, sub_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._fallback(scope, receive, send)
        path = scope["path"]
        if f"{path}/".startswith(f"{self._sub_path}/"):
            path = path.removeprefix(self._sub_path)
        if (found := self.projects.catalog.locate(path)) is None:
            return await self._fallback(self._below(scope, "", path), receive, send)
        name, prefix = found
        try:
            project = self.projects.acquire_open(name) or await run_in_threadpool(self.projects.acquire, name)
        except CrewlabelError as error:
            return await self._fallback(self._below(scope, "", path, failure=error), receive, send)
        try:
            await self._project_app(self._below(scope, prefix, path, project=project), receive, send)
        finally:
            self.projects.release(name, project)

    def _below(self, scope: Scope, prefix: str, path: str, **more: object) -> Scope:
        """Return a scope in which the routes see only what follows `prefix` in `path`."""
        root = self._sub_path + prefix
        return {**scope, "root_path": root, "path": root + (path.removeprefix(prefix) or "/"), "state": {}, **more}
