"""Class names as a machine, with the real encoders."""

import shutil

import numpy as np
import pandas as pd
import pytest
from support.data import CLASSES, blobs, texts, true_class, write_photos

from crewlabel import InputError, Project
from crewlabel.cli.machines import machine_lines


def right(project, names=None):
    labels = project.labels()
    return (labels["label"] == labels["item"].map(true_class).replace(names or {})).mean()


def test_a_new_text_project_has_labels_at_once_and_follows_its_classes(tmp_path):
    with Project.create(tmp_path / "job", texts(30), ["cat", "dog"], on_warning=print) as project:
        assert [machine.machine for machine in project.status().machines] == ["class names"]
        assert right(project) == pytest.approx(2 / 3)
        project.add_class("bird")
        project.add(texts(36)[30:])
        assert right(project) == 1
        assert set(project.labels()["source"]) == {"model"}
        assert project.predict(texts(39)[36:])["label"].tolist() == CLASSES
        project.remove_machine("class names")
        assert set(project.labels()["source"]) == {"none"}


def test_descriptions_give_meaning_to_codes_also_beside_features_of_ones_own(tmp_path):
    codes = dict(zip(CLASSES, "xyz", strict=True))
    with Project.create(tmp_path / "job", texts(30), codes.values(), blobs(30)[0]) as project:
        assert project.status().machines == []
        project.add_machine("names", zero_shot=True, descriptions={code: f"a {name}" for name, code in codes.items()})
        project.rename_class("x", "w")
        assert right(project, codes | {"cat": "w"}) == 1
        with pytest.raises(InputError, match="no class 'cow' to describe"):
            project.add_machine("other", zero_shot=True, descriptions={"cow": "moo"})


def test_rows_of_numbers_have_no_class_names(tmp_path):
    items = pd.DataFrame({"item": range(30)})
    with (
        Project.create(tmp_path / "job", items, CLASSES, blobs(30)[0]) as project,
        pytest.raises(InputError, match="photos, texts or conversations"),
    ):
        project.add_machine("names", zero_shot=True)


@pytest.mark.slow
def test_photos_get_labels_from_their_class_names(tmp_path):
    shapes = dict(zip(CLASSES, ["red_circle", "green stripes", "BlueTriangle"], strict=True))
    photos = write_photos(tmp_path / "photos", 12)
    with Project.create(tmp_path / "job", photos, shapes.values(), encoder="none", on_warning=print) as project:
        assert project.add_machine("names", zero_shot=True).waiting == 0
        assert right(project, shapes) == 1
        project.add(write_photos(photos, 15, first=12))
        shutil.rmtree(project.storage.folder / "features")
        assert (len(project.labels()), right(project, shapes)) == (15, 1)


QUESTIONS = [
    f"{opening} {topic}{ending}"
    for opening, ending in [("Can you tell me about", "?"), ("I have a problem with", "."), ("Please explain", ".")]
    for topic in (
        *("the exchange rate for euros", "your exchange rates", "the rate when I change dollars", "currency rates"),
        *("my lost card", "a stolen card", "the card that I cannot find", "the card that I left on a bus"),
        *("a refund for my order", "getting my money back", "my missing refund", "the refund from a shop"),
    )
]
TOPICS = ["exchange rate", "lost card", "refund"]


def bank(tmp_path, classes):
    return Project.create(tmp_path / "job", pd.DataFrame({"item": range(36), "text": QUESTIONS}), classes)


@pytest.mark.filterwarnings("ignore:Nobody has voted")
@pytest.mark.parametrize(
    "classes",
    [["A", "B", "tie"], ["yes", "no"], ["1", "2", "3", "4", "5"], ["angry", "calm"], ["bank customer", "other"]],
    ids=",".join,
)
def test_names_that_do_not_tell_the_items_apart_give_no_labels(tmp_path, classes):
    with bank(tmp_path, classes) as project:
        assert set(project.labels()["source"]) == {"none"}
        assert not project.status().questions[0].estimated_accuracy
        assert "No answers" in "".join(machine_lines(project.status().machines))


@pytest.mark.filterwarnings("ignore:Nobody has voted")
def test_names_are_judged_for_each_question(tmp_path):
    with bank(tmp_path, TOPICS) as project:
        project.add_question("angry", ["yes", "no"])
        assert set(project.labels(question="angry")["source"]) == {"none"}
        assert (project.labels(question="label")["label"] == np.tile(np.repeat(TOPICS, 4), 3)).mean() > 0.9


@pytest.mark.parametrize("covered", [90, 60])
def test_the_default_machine_leaves_the_owners_predictions_as_they_are(tmp_path, covered):
    # The names speak clearly, but the owner means something else by them.
    own = pd.DataFrame({"item": texts(90)["item"], "label": np.roll(CLASSES * 30, 1), "confidence": 0.7})
    with Project.create(tmp_path / "job", texts(90), CLASSES) as project:
        project.add_machine("own", own[:covered])
        beside = project.labels()
        project.remove_machine("class names")
        assert beside["label"].tolist() == own["label"].tolist()
        assert beside["confidence"].tolist() == pytest.approx(project.labels()["confidence"].tolist(), abs=1e-4)


def test_the_default_machine_still_labels_what_a_few_predictions_cannot(tmp_path):
    with Project.create(tmp_path / "job", texts(30), CLASSES) as project:
        project.add_machine("own", pd.DataFrame({"item": ["i000", "i001"], "label": CLASSES[:2]}))
        assert right(project) == 1
