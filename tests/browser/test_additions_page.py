"""From an addition that needs attention to a class for its unlike items."""

import pytest
from playwright.sync_api import expect
from support.accessibility import faults
from support.data import CLASSES
from support.pages import go
from support.servers import serving_on_demand
from support.streams import Stream

from crewlabel import Project

pytestmark = pytest.mark.slow


def test_unlike_items_are_given_to_a_class_that_is_there(visit, tmp_path):
    stream = Stream()
    items, features = stream.take(240)
    with Project.create(tmp_path / "job", items, CLASSES, features) as project:
        project.decide(stream.labels(items["item"][:90]))
        project.add(*stream.take(60))
        project.add(*stream.take(60, unseen=20))
        project.refit()
        with serving_on_demand(project.storage) as server:
            page = visit(f"{server.url}/join/{project.owner_link().rpartition('/')[2]}")
            expect(page.locator(".cards .notice")).to_contain_text("Addition 2 has")
            go(page, "Additions")
            expect(page.locator("#additions tr").nth(1)).to_contain_text(": drift")
            expect(page.locator("#additions tr").nth(2)).to_contain_text("No drift")
            assert not faults(page)
            page.get_by_role("link", name="Look at the groups").click()
            group = page.locator(".cluster", has_text="unlike those that came earlier").first
            group.get_by_label("Name").fill("dog")
            assert not faults(page)
            with page.expect_response("**/classes/add") as reply:
                group.get_by_role("button", name="Give them this class").click()
            assert reply.value.ok
            project.refit()
            assert not project.status().notices
            go(page, "Overview")
            expect(page.locator(".cards")).to_contain_text("Nothing so far")
