from contextlib import ExitStack

import httpx
import pytest
from support.servers import serving_on_demand

from crewlabel.project.labelers.invitations import invite, owner_link
from crewlabel.web.server import serving


class Site:
    """A real server on loopback, and clients for it. `worker` is True for its process, False on demand, or None."""

    def __init__(self, stack, project, worker):
        self.stack, self.project = stack, project
        server = serving_on_demand(project) if worker is False else serving(project, worker=bool(worker))
        self.url = stack.enter_context(server).url

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return self.stack.enter_context(httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False))

    def labeler(self, name):
        return self.client(invite(self.project, [name])[0].token)

    def owner(self):
        return self.client(owner_link(self.project).rpartition("/")[2])


@pytest.fixture
def serve(project_maker):
    with ExitStack() as stack:
        yield lambda project, worker=False: Site(stack, project, worker)
