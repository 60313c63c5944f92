"""A project's pages and routes in this process, without a worker, so that a test chooses when a refit happens."""

import html
import re
from urllib.parse import parse_qs, urlsplit

from fastapi.testclient import TestClient

from crewlabel.urls import API, OWNER_PAGES
from crewlabel.web import owner
from crewlabel.web.app import create_app

# These wait for the worker, or read the whole project.
SLOW = [f"{API}/{name}" for name in ("check", "export", "backup", "certificate")]
SLOW += [f"{API}/{name}" for name in ("proportions", "ranking", "agreement", "report")]
SLOW += [f"{OWNER_PAGES}/certificate", f"{OWNER_PAGES}/results/download"]
_STARTS = [
    route.path
    for router in owner.ROUTERS
    for route in router.routes
    if "GET" in route.methods and "{" not in route.path
]


class Site(TestClient):
    """A client with the owner's token. An error in the server is raised in the test."""

    def __init__(self, project):
        token = project.owner_link().rpartition("/")[2]
        super().__init__(create_app(project.storage), "http://127.0.0.1", headers={"Authorization": f"Bearer {token}"})

    def close(self):
        self.app.projects.close_all()
        super().close()

    def visit_every_page(self, *, plots=True):
        """Get each of the owner's pages and routes, and the links that have a new path or parameter."""
        waiting, seen, replies = list(_STARTS), set(), {}
        while waiting:
            address = urlsplit(waiting.pop())
            path = re.sub("/items/.*", "/items", address.path)
            parts = {(path, None), *((path, name) for name in parse_qs(address.query))}
            if parts <= seen or address.path in SLOW or ("/plots/" in address.path and not plots):
                continue
            seen |= parts
            replies[address.geturl()] = reply = self.get(address.geturl())
            assert reply.status_code < 500, (address.geturl(), reply.text)
            if reply.headers.get("Content-Type", "").startswith("text/html"):
                waiting += map(html.unescape, re.findall(f'(?:href|src)="({OWNER_PAGES}[^"#]*)', reply.text))
        return replies
