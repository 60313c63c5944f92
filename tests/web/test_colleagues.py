"""Two people who give the owner's labels at the same time."""

import json
import re

import pandas as pd
import pytest
from support.data import CLASSES, blobs, true_class
from support.site import Site

from crewlabel import Project

NAMES = [f"i{number:03}" for number in range(30)]


@pytest.fixture
def project(tmp_path, database_url):
    items = pd.DataFrame({"item": NAMES})
    with Project.create(tmp_path / "job", items, CLASSES, blobs(30)[0], database=database_url) as project:
        project.import_votes(items.assign(labeler="ann", label=items["item"].map(true_class)))
        project.refit()
        yield project


@pytest.fixture
def browsers(project):
    """Two browsers that have opened the same owner's link."""
    link = "/" + project.owner_link().split("/", 3)[3]
    found = [Site(project), Site(project)]
    for browser in found:
        del browser.headers["Authorization"]
        browser.get(link).raise_for_status()
    return found


def item_on(browser, page, **query):
    return json.loads(re.search("data-item='(.*?)'", browser.get(f"/owner/{page}", params=query).text)[1])


def label_of(project, item):
    return project.labels().set_index("item").loc[item, "label"]


@pytest.mark.parametrize("page", ["review", "audit/item"])
def test_each_gets_an_item_of_their_own_and_keeps_it(project, browsers, page):
    project.start_audit(10)
    first, second = (item_on(browser, page) for browser in browsers)
    assert first != second
    assert [item_on(browser, page) for browser in browsers] == [first, second]


def test_an_answer_in_the_audit_is_changed_only_by_whoever_gave_it(project, browsers):
    def answer(browser, item, label):
        return browser.post("/api/v1/audit/answers", json={"answers": {item: {"label": label}}})

    project.start_audit(3)
    one, other = browsers
    first, second = item_on(one, "audit/item"), item_on(other, "audit/item")
    answer(one, first, "cat").raise_for_status()
    assert answer(other, first, "dog").json()["error"]["code"] == "answered_meanwhile"
    answer(other, first, "cat").raise_for_status()
    assert (item_on(one, "audit/item", at=0), item_on(other, "audit/item", at=0)) == (first, second)
    answer(one, first, "bird").raise_for_status()
    project.answer_audit({item: true_class(item) for item in project.audit_items()})
    assert label_of(project, first) == "bird"


def test_an_answer_replaces_only_a_label_that_its_page_showed(project, browsers):
    def answer(key, label, /, **shown):
        body = {"key": key, "item": "i000", "answers": {"label": label}, "shown": shown}
        return browsers[1].post("/api/v1/decisions/answer", json=body)

    project.decide({"i000": "dog"})
    refused = answer("a", "bird").json()
    assert (refused["error"]["code"], label_of(project, "i000")) == ("answered_meanwhile", "dog")
    assert "'dog'" in refused["detail"]
    answer("b", "bird", label="dog").raise_for_status()
    answer("b", "bird", label="dog").raise_for_status()  # sent again, after a lost reply
    assert label_of(project, "i000") == "bird"
    browsers[1].post("/api/v1/decisions/undo", json={"key": "b"}).raise_for_status()
    assert label_of(project, "i000") == "dog"


def test_an_undo_leaves_what_a_colleague_has_decided_since(project, browsers):
    body = {"key": "a", "item": "i000", "answers": {"label": "dog"}}
    browsers[0].post("/api/v1/decisions/answer", json=body).raise_for_status()
    project.decide({"i000": "bird"})
    browsers[0].post("/api/v1/decisions/undo", json={"key": "a"}).raise_for_status()
    assert label_of(project, "i000") == "bird"
