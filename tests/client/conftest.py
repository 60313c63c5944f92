from contextlib import ExitStack

import pandas as pd
import pytest
from support.data import CLASSES, blobs
from support.servers import serving_on_demand

from crewlabel import Project

ITEMS = pd.DataFrame({"item": [f"i{number:03}" for number in range(30)]})


@pytest.fixture
def warned():
    """The warnings that the projects of `create` have given."""
    return []


@pytest.fixture(params=["create", "connect"])
def create(request, tmp_path, warned):
    """Makes a project as `Project.create` does, and returns it as it is or connected through a server."""
    with ExitStack() as stack:

        def make(items=ITEMS, classes=CLASSES, features=blobs(30)[0], **options):  # noqa: B008
            project = Project.create(tmp_path / "job", items, classes, features, on_warning=warned.append, **options)
            stack.enter_context(project)
            if request.param == "create":
                return project
            url = stack.enter_context(serving_on_demand(project.storage)).url
            token = project.owner_link().rpartition("/")[2]
            return stack.enter_context(Project.connect(url, token, on_warning=warned.append))

        yield make
