"""The page Classifier, from the first version to a call of the route."""

import json
import shlex

import httpx
import pytest
from playwright.sync_api import expect
from support.accessibility import faults
from support.data import CLASSES, texts
from support.published import answer_sample, vote
from support.servers import serving_on_demand

from crewlabel import Project

pytestmark = pytest.mark.slow

HOSTILE = "<img src=x onerror=alert(1)>"


def test_the_owner_publishes_tries_goes_back_and_makes_a_token(visit, tmp_path):
    with (
        Project.create(tmp_path / "job", texts(75), CLASSES, on_warning=bool) as project,
        serving_on_demand(project.storage),
    ):
        project.refit()
        vote(project, range(15))
        page = visit(project.owner_link())
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("link", name="Classifier").click()
        expect(page.locator("#random-answers")).to_contain_text("To promise 95%, it needs at least")
        assert page.get_by_role("link", name="Answer a random sample").get_attribute("href").endswith("goal=measure")
        accuracy, publish = page.get_by_label("Accuracy to keep"), page.get_by_role("button", name="Publish")
        for typed, said in (("most", "such as 95%"), ("100", "such as 95%"), ("90%", "it needs at least")):
            accuracy.fill(typed), publish.click()
            expect(page.locator("#notice")).to_contain_text(said)
        accuracy.fill(""), publish.click()
        expect(page.locator("#versions")).to_contain_text("no random sample")

        answer_sample(project, 60)
        project.rename_class("dog", HOSTILE)
        accuracy.fill("90"), page.get_by_role("button", name="Measure it").click()
        expect(page.locator("#outcome")).to_contain_text("To keep 90.0%, it answers")
        assert len(project.model_versions()) == 1
        publish.click()
        expect(page.locator("#on-new-items")).to_contain_text("To keep 90%, it answers")
        page.get_by_label("A text").fill("Note 7: my neighbour's dog was in the garden again.")
        page.get_by_role("button", name="Ask version 2").click()
        expect(page.locator("#tried")).to_contain_text(HOSTILE)
        page.get_by_role("button", name="Go back to version 1").click()
        expect(page.get_by_role("button", name="Switch to version 2")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download version 2").click()
        assert download.value.suggested_filename == "model-2.npz"

        page.get_by_label("What is it for?").fill(HOSTILE + "W" * 150)
        page.get_by_label("join the project").check()
        page.get_by_role("button", name="Make a token").click()
        token = page.locator("#links input").input_value()
        assert project.predict_tokens()["collects"].tolist() == [True]
        page.get_by_role("button", name="Copy the command").click()
        expect(page.locator("#copy-curl")).to_have_text("Copied")
        _, address, _, header, *_, body = shlex.split(page.locator("#curl").inner_text().replace("$TOKEN", token))
        call = {"json": json.loads(body), "headers": dict([header.split(": ")]), "trust_env": False, "timeout": 60}
        assert httpx.post(address, **call).json()["version"] == 1
        for scheme, width in (("light", 1280), ("dark", 360)):
            page.emulate_media(color_scheme=scheme), page.set_viewport_size({"width": width, "height": 720})
            assert faults(page) == []
        page.get_by_role("button", name="End").click()
        expect(page.locator("#links")).to_be_hidden()
        assert httpx.post(address, **call).status_code == 401
