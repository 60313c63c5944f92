from contextlib import ExitStack

import httpx
import pytest

from crewlabel.project.labelers.invitations import invite, owner_link
from crewlabel.web.server import serving


class Site:
    """A real server on loopback, and clients for it."""

    def __init__(self, stack, project, trainer):
        self.stack, self.project = stack, project
        self.url = stack.enter_context(serving(project, trainer=trainer)).url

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
        yield lambda project, trainer=False: Site(stack, project, trainer)
