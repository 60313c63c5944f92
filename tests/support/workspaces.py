"""A real workspace on loopback, and the people in it."""

import secrets
from contextlib import ExitStack

import httpx

from crewlabel.project.folder.creating import Plan, create_project
from crewlabel.web.cookies import session_cookie
from crewlabel.web.server import serving
from crewlabel.workspace import projects, signing_in
from crewlabel.workspace.storage import open_or_create
from support.data import CLASSES, write_items

PASSWORD = "correct horse battery"


class Office(ExitStack):
    """A served workspace. `admin` is a client that is signed in to its first account."""

    def __init__(self, folder, database=None, readable=(), **options):
        super().__init__()
        self.workspace = self.enter_context(open_or_create(folder, database, readable))
        self.url = self.enter_context(serving(self.workspace, **options)).url
        self.first_link = signing_in.first_link(self.workspace)

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return self.enter_context(httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False))

    def accept(self, link, name=""):
        """A client that has chosen its password by a link."""
        body = {"token": link.rpartition("/")[2], "name": name, "password": PASSWORD}
        (client := self.client()).post("/api/v1/welcome", json=body).raise_for_status()
        return client

    def sign_on(self, address, *, verified=True, link=None):
        """A client that has come back from a provider of single sign-on."""
        identity = signing_in.Identity("https://provider.test", f"{address} {verified}", address, verified)
        token = signing_in.sign_in_as(self.workspace, identity, link and link.rpartition("/")[2], None)
        (client := self.client()).cookies[session_cookie(self.workspace)] = token
        return client

    def with_admin(self):
        self.admin = self.accept(self.first_link, "boss")
        return self

    def member(self, project, name, role):
        reply = self.admin.post(f"/p/{project}/api/v1/project/members", json={"names": [name], "role": role})
        return self.accept(reply.raise_for_status().json()[0]["link"])

    def project(self, title, n_items=30, **plan):
        items, features = write_items(self.workspace.folder.parent / secrets.token_hex(4), n_items)

        def make(folder, url):
            create_project(folder, Plan(items, CLASSES, features, database=url, **plan))

        return projects.build(self.workspace, None, title, "Made the project", make).name
