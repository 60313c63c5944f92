"""The page of the webhooks, with a real receiver."""

import pytest
from playwright.sync_api import expect
from support.accessibility import faults
from support.receivers import receiving

from crewlabel.client.project import local_project

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_an_owner_adds_tests_and_removes_a_webhook(served, visit, monkeypatch, scheme, width):
    with receiving() as receiver:
        monkeypatch.setenv("CREWLABEL_RECEIVERS", f"tickets={receiver.url} {'W' * 100}={receiver.url}")
        project = local_project(served())
        page = visit(project.owner_link(), color_scheme=scheme, viewport={"width": width, "height": 720})
        page.get_by_role("link", name="Settings", exact=True).click()
        page.get_by_role("link", name="Webhooks").click()
        page.get_by_label("A labeler is paused").uncheck()
        page.get_by_role("button", name="Add the webhook").click()
        secret = page.locator("#links input").input_value()
        assert len(project.webhooks()["events"][0]) == 6
        project.stop(), project.add_webhook("W" * 100)
        expect(page.locator(".webhook", has_text="tickets")).to_contain_text("It answered 401.")
        assert not faults(page)

        receiver.secret = secret
        page.get_by_role("button", name="Test tickets").click()
        expect(page.locator("#outcome")).to_have_text("tickets took the test event.")
        receiver.wait_for("project.stopped")
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Remove tickets").click()
        expect(page.locator(".webhook")).to_have_count(1)
        expect(page.locator("#links")).to_be_hidden()
