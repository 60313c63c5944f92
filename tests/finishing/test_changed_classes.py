"""Answers that were given while a class was missing vouch for nothing that it could change."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from support.data import CLASSES, blobs, true_class

from crewlabel import Project
from crewlabel.store import decisions, questions

ITEMS = pd.DataFrame({"item": [f"i{number:03}" for number in range(120)]})
CAT, DOG, BIRD, OTHER_CAT, OTHER_DOG, OTHER_BIRD = ITEMS["item"][:6]
FORMAT_9 = Path(__file__).parents[1] / "release/stored/folder1-database9-backup1-model2/project"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def project(tmp_path):
    options = {"target": 0.95, "multi_label": {"tags": ["loud", "wild", "old"]}}
    with Project.create(tmp_path / "job", ITEMS[:6], CLASSES, blobs(6)[0], **options) as made:
        yield made


def final(project, question="label"):
    labels = project.labels(question)
    return set(labels["item"][labels["source"] == "owner"])


def finish(project, answer):
    while items := project.owner_queue(60):
        project.decide({item: answer(item) for item in items})


@pytest.mark.usefixtures("seeded")
@pytest.mark.parametrize("change", ["add", "merge", "delete"])
@pytest.mark.slow
def test_a_certificate_holds_for_the_class_that_was_missing(tmp_path, database_url, change):
    classes = ["cat", "dog"] if change == "add" else CLASSES
    with Project.create(tmp_path / "job", ITEMS, classes, None, target=0.95, database=database_url) as project:
        if change != "add":
            project.merge_class("bird", "cat") if change == "merge" else project.delete_class("bird")
        finish(project, lambda item: true_class(item).replace("bird", "cat"))
        assert project.certificate()
        project.add_class("bird")
        assert project.certificate() is None
        finish(project, true_class)
        labels = project.labels()
        assert project.certificate().matches(labels)
        assert (labels["label"] == labels["item"].map(true_class)).mean() >= 0.95


def test_after_an_addition_labels_stay_but_are_not_final_until_it_is_deleted_again(project):
    project.decide({CAT: "cat", DOG: "dog"}, "label")
    project.add_class("fish", "label", items=[BIRD])
    assert final(project) == {BIRD}
    with project.storage.database.reading() as tx:
        assert len(decisions.read(tx, questions.read(tx)[0])) == 3
    project.merge_class("fish", "dog", "label")  # the cat may still be a fish, and so a dog by now
    assert final(project) == {DOG, BIRD}
    project.add_class("fish", "label")
    project.delete_class("fish", "label")
    assert final(project) == {CAT, DOG}


def test_only_the_answers_that_a_merge_could_have_changed_are_asked_again(project):
    project.decide({CAT: "cat", BIRD: "bird"}, "label")
    project.merge_class("bird", "cat", "label")
    project.decide({OTHER_BIRD: "cat", DOG: "dog"}, "label")
    assert final(project) == {CAT, BIRD, OTHER_BIRD, DOG}
    project.add_class("bird", "label")
    assert final(project) == {CAT, BIRD, DOG}
    project.merge_class("bird", "cat", "label")
    assert OTHER_BIRD in final(project)


def test_a_merged_class_may_hide_in_the_parts_of_the_one_that_it_went_into(project):
    project.merge_class("bird", "cat", "label")
    project.split_class("cat", ["tabby", "siamese"], "label")
    project.decide({BIRD: "tabby"}, "label")
    assert final(project) == {BIRD}
    project.add_class("bird", "label")
    assert final(project) == set()


def test_a_split_or_a_retirement_leaves_the_other_answers_final(project):
    project.decide({CAT: "cat", DOG: "dog"}, "label")
    project.split_class("cat", ["tabby", "siamese"], "label")
    project.retire_class("bird", "label")  # the owner can still give it
    project.decide({OTHER_DOG: "dog"}, "label")
    project.add_class("bird", "label")
    assert final(project) == {DOG, OTHER_DOG}


def test_a_list_of_classes_says_nothing_of_one_that_was_away(project):
    project.decide({CAT: ["old"]}, "tags")
    project.merge_class("wild", "loud", "tags")
    project.decide({DOG: ["loud"], BIRD: []}, "tags")
    project.add_class("wild", "tags")
    assert final(project, "tags") == {CAT, BIRD}
    project.delete_class("wild", "tags")
    project.decide({OTHER_CAT: ["old"]}, "tags")
    project.add_class("wild", "tags")
    assert final(project, "tags") == {CAT, BIRD}


def test_an_undo_puts_an_answer_back_with_its_own_time(project):
    project.decide({CAT: "cat"}, "label")
    project.add_class("fish", "label")
    imported = project.import_votes(pd.DataFrame({"item": [CAT], "question": "label", "label": "fish"}), trusted=True)
    assert final(project) == {CAT}
    project.undo_import(imported.number)
    assert (final(project), project.labels("label")["label"][0]) == (set(), "cat")


def test_an_audit_samples_the_answers_from_before_a_class(project):
    project.decide({item: {"label": true_class(item), "tags": []} for item in ITEMS["item"][:6]})
    project.add_class("fish", "label")
    project.refit()
    assert project.audit_advice().most == 6


def test_an_old_answer_gives_way_to_votes_for_the_new_class(tmp_path):
    with Project.create(tmp_path / "job", ITEMS[:6], ["cat", "dog"], None) as project:
        project.decide({CAT: "cat", DOG: "dog", BIRD: "cat"})
        project.add_class("bird")
        project.import_votes(pd.DataFrame({"item": BIRD, "labeler": ["ann", "bob"], "label": "bird"}))
        assert project.labels()["label"][:3].tolist() == CLASSES


def test_votes_from_the_time_of_a_merge_give_way_to_one_for_the_class_that_is_back(tmp_path):
    with Project.create(tmp_path / "job", ITEMS[:6], CLASSES, None, multi_label={"tags": ["loud", "wild"]}) as project:

        def vote(labelers, label, tags):
            for question, answer in (("label", label), ("tags", tags)):
                cast = {"item": BIRD, "labeler": labelers, "question": question, "label": answer}
                project.import_votes(pd.DataFrame(cast))

        project.merge_class("bird", "cat", "label")
        project.delete_class("wild", "tags")
        vote(["ann", "bob", "cy", "dee"], "cat", "loud")
        project.add_class("bird", "label")
        project.add_class("wild", "tags")
        vote(["eve", "flo"], "bird", "loud|wild")
        assert project.labels("label")["label"][2] == "bird"
        assert project.labels("tags")["label"][2] == ["loud", "wild"]


def test_a_new_class_reopens_the_questions_that_depend_on_its_own(project):
    project.add_question("breed", ["tabby", "siamese"], only_if={"label": ["cat"]})
    project.decide({CAT: {"label": "cat", "breed": "tabby"}, OTHER_CAT: {"label": "cat", "breed": "tabby"}})
    project.add_class("kitten", "label")
    project.decide({CAT: "cat"}, "label")
    assert final(project, "breed") == {CAT}


@pytest.mark.parametrize(
    ("change", "left_open"),
    [
        ("merged_into = 2 WHERE name = 'fowl'", {"bird"}),
        ("merged_into = NULL, state = 'deleted' WHERE name = 'fowl'", {"cat", "dog", "bird"}),
        (
            "merged_into = 1 WHERE name IN ('fowl', 'bird')",
            {"bird", "dog"},
        ),  # it went into bird, and with that into dog
    ],
)
def test_a_class_that_was_missing_before_format_10_reopens_the_answers_when_it_is_back(tmp_path, change, left_open):
    folder = shutil.copytree(FORMAT_9, tmp_path / "job")
    with closing(sqlite3.connect(folder / "project.sqlite")) as database, database:
        database.execute(f"UPDATE classes SET {change}")
        database.execute("UPDATE classes SET added_at = 0")
    given = {"i003.jpg": "cat", "i004.jpg": "dog", "i005.jpg": "bird"}
    with Project.open(folder) as project:
        if project.status().audits[-1].state == "open":
            project.abandon_audit()
        assert final(project) >= given.keys()
        project.add_class("fowl", "label")
        assert {given[item] for item in given.keys() - final(project)} == left_open
