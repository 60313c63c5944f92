"""Two people who give the owner's labels at the same time."""

import time
from itertools import product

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
def site(project):
    return Site(project)


def take(site, holder, goal, count=3):
    reply = site.post("/api/v1/finish/queue", json={"goal": goal, "holder": holder, "count": count})
    return [item["name"] for item in reply.raise_for_status().json()["items"]]


def answer(site, key, item, label, /, **more):
    body = {"key": key, "item": item, "answers": label and {"label": label}, **more}
    return site.post("/api/v1/decisions/answer", json=body)


def undo(site, key):
    return site.post("/api/v1/decisions/undo", json={"key": key})


def label_of(project, item):
    return project.labels().set_index("item").loc[item, "label"]


def test_each_gets_items_of_their_own_and_keeps_them_whatever_their_goals(project, site):
    project.settings(target=0.99)
    project.owner_queue(30)
    project.start_audit(10)
    for goals in product(["mend", "measure", "target"], repeat=2):
        first, second = take(site, "one", goals[0]), take(site, "other", goals[1])
        assert len({*first, *second}) == 6
        assert [take(site, "one", goals[0]), take(site, "other", goals[1])] == [first, second]
        for holder in ("one", "other"):
            site.post("/api/v1/finish/release", json={"holder": holder}).raise_for_status()


def test_the_last_items_go_to_a_colleague_only_once_they_are_released_or_the_hold_ends(project, site, monkeypatch):
    project.start_audit(3)
    held = take(site, "one", "measure")
    assert take(site, "other", "measure") == []
    site.post("/api/v1/finish/release", json={"holder": "one"}).raise_for_status()
    assert (take(site, "other", "measure"), take(site, "one", "measure")) == (held, [])
    later = time.time() + 121
    monkeypatch.setattr(time, "time", lambda: later)
    assert take(site, "one", "measure") == held


def test_calls_with_hold_get_other_items_than_each_other_and_than_the_pages(project, site):
    project.settings(target=0.99)
    project.owner_queue(30)
    replies = [site.post("/api/v1/finish/queue", json={"count": 3, "hold": True}).json() for _ in range(2)]
    handed = [item["name"] for reply in replies for item in reply["items"]]
    assert len({*handed, *take(site, "page", "target")}) == 9


@pytest.mark.parametrize("goal", ["mend", "measure", "target"])
@pytest.mark.parametrize("label", ["cat", None])
def test_an_answer_or_cant_tell_takes_the_item_out_of_the_queue_until_it_is_undone(project, site, goal, label):
    project.settings(target=0.99)
    project.owner_queue(30)
    if goal == "measure":
        project.start_audit(5)
    item, *_ = before = take(site, "one", goal)
    answer(site, "a", item, label, goal=goal).raise_for_status()
    assert item not in take(site, "one", goal)
    assert take(site, "one", "later") == [item] * (goal == "mend" and not label)
    assert len(project.items(show="owner")) == (bool(label) and goal != "measure")
    undo(site, "a").raise_for_status()
    assert take(site, "one", goal) == before
    assert (take(site, "one", "later"), len(project.items(show="owner"))) == ([], 0)


def test_an_answer_in_the_audit_stands_against_a_colleagues_and_for_good_once_the_audit_ends(project, site):
    project.start_audit(2)
    first, second = project.audit_items()
    answer(site, "a", first, "cat", goal="measure").raise_for_status()
    assert answer(site, "b", first, "dog", goal="measure").json()["error"]["code"] == "answered_meanwhile"
    by_program = site.post("/api/v1/audit/answers", json={"answers": {first: {"label": "dog"}}})
    assert by_program.json()["error"]["code"] == "answered_meanwhile"
    answer(site, "c", first, "cat", goal="measure").raise_for_status()
    undo(site, "c").raise_for_status()
    assert project.audit_items() == [second]
    answer(site, "d", second, "dog", goal="measure").raise_for_status()
    assert undo(site, "a").json()["error"]["code"] == "no_open_audit"
    assert (label_of(project, first), label_of(project, second)) == ("cat", "dog")


def test_a_program_can_change_its_own_answer_in_the_audit(project, site):
    project.start_audit(2)
    first, second = project.audit_items()
    for item, label in ((first, "cat"), (first, "bird"), (second, "dog")):
        site.post("/api/v1/audit/answers", json={"answers": {item: {"label": label}}}).raise_for_status()
    assert label_of(project, first) == "bird"


def test_an_answer_replaces_only_a_label_that_its_page_showed(project, site):
    project.decide({"i000": "dog"})
    refused = answer(site, "a", "i000", "bird").json()
    assert (refused["error"]["code"], label_of(project, "i000")) == ("answered_meanwhile", "dog")
    assert "'dog'" in refused["detail"]
    for _ in range(2):  # sent again, after a lost reply
        answer(site, "b", "i000", "bird", shown={"label": "dog"}).raise_for_status()
    assert label_of(project, "i000") == "bird"
    undo(site, "b").raise_for_status()
    assert label_of(project, "i000") == "dog"


def test_an_undo_leaves_what_a_colleague_has_decided_since(project, site):
    answer(site, "a", "i000", "dog").raise_for_status()
    project.decide({"i000": "bird"})
    undo(site, "a").raise_for_status()
    assert label_of(project, "i000") == "bird"
