"""Votes and items that are stored part by part let labelers go on, and are still whole or nothing."""

import numpy as np
import pandas as pd
import pytest
from support.crew import join, live_votes, names_by_key, table_of, vote_rightly
from support.data import blobs, texts, write_items

from crewlabel import InputError, Project
from crewlabel.client.project import local_project
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers import crowd_link
from crewlabel.project.review.gallery import Filter, browse
from crewlabel.store import items, unfinished_imports
from crewlabel.store.engine import parts

VOTES = pd.DataFrame({"item": [f"i{number:03}" for number in range(30)], "labeler": "zoe", "label": "cat"})


@pytest.fixture
def between_parts(monkeypatch):
    """Functions of which one is called before each part."""
    steps = []
    monkeypatch.setattr(parts, "PART", 10)
    monkeypatch.setattr(parts.time, "sleep", lambda _: steps and steps.pop(0)())
    return steps


def interrupt():
    raise KeyboardInterrupt


def test_labelers_vote_between_its_parts(make_project, between_parts):
    (ann,) = join(project := make_project(30), "ann")
    between_parts += [bool, lambda: vote_rightly(project, ann, 2)]
    assert local_project(project).import_votes(VOTES).new == 30
    assert (len(live_votes(project)), between_parts) == (32, [])


NEXT_STEPS = {
    "interrupted": None,
    "exporting": lambda project: table_of(project, "votes").whole(),
    "refitting": lambda project: table_of(project, "labels"),
    "opening": lambda project: ProjectStorage(project.folder).close(),
}


@pytest.mark.parametrize("after_kill", NEXT_STEPS.values(), ids=NEXT_STEPS)
def test_one_that_is_cut_off_leaves_nothing(make_project, between_parts, monkeypatch, after_kill):
    handle = local_project(project := make_project(30), on_warning=bool)
    join(project, "ann")
    handle.import_votes(VOTES[:3].assign(label="dog"))
    between_parts += [bool, bool, interrupt]
    with monkeypatch.context() as killed, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        if after_kill:
            killed.setattr(unfinished_imports, "take_back", bool)
        handle.import_votes(VOTES)
    if after_kill:
        assert len(live_votes(project)) == 20
        after_kill(project)
    assert live_votes(project) == [("zoe", "dog", True)] * 3
    assert handle.import_votes(VOTES).number == 2


def test_a_person_who_may_come_by_the_open_link_gets_a_turn_too(project_maker, between_parts):
    crowd_link.open_link(project := project_maker(30))
    between_parts += [bool] * 3
    assert (local_project(project).import_votes(VOTES).new, between_parts) == (30, [])


def test_items_are_hidden_until_their_last_part_is_in(make_project, between_parts, tmp_path):
    (ann,) = join(project := make_project(3), "ann")
    handle, seen = local_project(project, on_warning=bool), []

    def work():
        vote_rightly(project, ann, 10)
        seen.extend([len(live_votes(project)), handle.status().items, len(handle.labels()), len(names_by_key(project))])
        with pytest.raises(InputError, match="i005"):
            handle.decide({"i005": "cat"})
        handle.backup(tmp_path / "backup.zip")

    between_parts += [bool, bool, work]
    assert handle.add(*write_items(tmp_path / "more", 33)).new == 30
    assert seen == [3, 3, 3, 3]
    vote_rightly(project, ann, 30)
    assert len(live_votes(project)) == len(handle.labels()) == 33
    assert project.vectors.read(np.arange(33)) == pytest.approx(blobs(33)[0], abs=1e-6)
    with Project.restore(tmp_path / "backup.zip", tmp_path / "restored") as restored:
        assert (restored.status().items, restored.check().problems) == (3, [])


@pytest.mark.parametrize("is_killed", [False, True])
def test_items_that_are_cut_off_leave_nothing(make_project, between_parts, monkeypatch, tmp_path, is_killed):
    join(project := make_project(3), "ann")
    handle = local_project(project)
    between_parts += [bool, bool, interrupt]
    with monkeypatch.context() as killed, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        if is_killed:
            killed.setattr(unfinished_imports, "take_back", bool)
        handle.add(*write_items(tmp_path / "more", 33))
    with project.database.reading() as tx:
        assert (items.count(tx), items.hidden(tx)) == (3, range(3, 23) if is_killed else None)
    assert handle.add(*write_items(tmp_path / "others", 20, first=10)).new == 10
    assert list(names_by_key(project).values())[2:5] == ["i002", "i010", "i011"]
    assert project.vectors.read(np.arange(3, 13)) == pytest.approx(blobs(20)[0][10:], abs=1e-6)
    assert (handle.status().items, handle.check().problems) == (13, [])


def test_copies_are_found_across_parts(between_parts, tmp_path):
    table = texts(40).assign(text=[f"Note {number % 25}" for number in range(40)])
    with Project.create(tmp_path / "job", table[:5], ["a", "b"], encoder="none", on_warning=bool) as handle:
        handle.invite("ann")
        handle.add(table)
        with handle.storage.database.reading() as tx:
            assert items.copies(tx) == {number: number - 25 for number in range(25, 40)}


def test_a_page_of_many_items_is_the_top_of_the_whole_order(project_maker):
    handle = local_project(project := project_maker(900))
    handle.import_votes(VOTES.assign(label=["cat", "dog", "bird"] * 10))
    handle.refit()
    for order in ("doubtful", "sure", "votes"):
        count, whole = browse(project, Filter(order=order), size=900)
        assert browse(project, Filter(order=order), page=1, size=4) == (count, whole[4:8])
