"""Class names as a machine, with the real encoders."""

import shutil

import pandas as pd
import pytest
from support.data import CLASSES, blobs, texts, true_class, write_photos

from crewlabel import InputError, Project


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
        pytest.raises(InputError, match="photos or texts"),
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
