"""Serving under a sub-path, behind a proxy that may or may not take that path off."""

from starlette.types import ASGIApp, Receive, Scope, Send


class SubPath:
    """Middleware that gives every request the sub-path, and says so in its `root_path`, by which routes skip it."""

    def __init__(self, app: ASGIApp, sub_path: str) -> None:
        self._app, self._sub_path = app, sub_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._sub_path and scope["type"] == "http":
            path = scope["path"]
            if path == self._sub_path:
                path += "/"
            elif not path.startswith(f"{self._sub_path}/"):
                path = self._sub_path + path
            scope = {**scope, "path": path, "root_path": self._sub_path}
        await self._app(scope, receive, send)


def route_path(scope: Scope) -> str:
    """Return a request's path without the sub-path."""
    path: str = scope["path"]
    return path.removeprefix(scope["app"].state.urls.root)
