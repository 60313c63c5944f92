import pytest
from support.receivers import receiving

from crewlabel.client.project import local_project


@pytest.fixture
def receiver(monkeypatch):
    """A receiver that is declared as `ours`. Servers in this process look often, and retry soon."""
    with receiving() as own:
        monkeypatch.setenv("CREWLABEL_RECEIVERS", f"ours={own.url}?token=hush")
        monkeypatch.setattr("crewlabel.workspace.delivering.POLL_SECONDS", 0.02)
        monkeypatch.setattr("crewlabel.workspace.delivering.FAULT_SECONDS", 0.02)
        monkeypatch.setattr("crewlabel.project.pipelines.sending.FIRST_WAIT_SECONDS", 0.01)
        monkeypatch.setattr("crewlabel.project.pipelines.sending.LONGEST_WAIT_SECONDS", 0.1)
        yield own


@pytest.fixture
def subscribed(receiver):
    """Gives a project's storage a webhook to the receiver, and returns the project."""

    def subscribe(storage, events=None):
        project = local_project(storage, on_warning=bool)
        receiver.secret = project.add_webhook("ours", events)
        return project

    return subscribe
