"""A project of the first release goes on with what was added since."""

import shutil
from pathlib import Path

import pandas as pd
from PIL import Image

from crewlabel import Project

FIRST = Path(__file__).with_name("stored") / "folder1-database1-backup1-model1/project"


def test_it_takes_columns_copies_class_changes_questions_and_another_encoder(tmp_path):
    folder = shutil.copytree(FIRST, tmp_path / "job")
    with Project.open(folder, on_warning=bool) as project:
        before = project.votes()
        project.abandon_audit()
        (new := tmp_path / "new").mkdir()
        shutil.copy(next(folder.rglob("i002.jpg")), new / "again.jpg")
        Image.new("RGB", (900, 90), "red").save(new / "panorama.heic")
        (new / "about.csv").write_text("file,place\nagain.jpg,\npanorama.heic,Rome\n")
        assert project.add(new / "about.csv").new == 2
        labels = project.labels("label").set_index("item")
        assert labels.loc["again.jpg", ["label", "votes"]].equals(labels.loc["i002.jpg", ["label", "votes"]])

        project.show_columns("place")
        project.describe_class("cat", "A disc", "label", group="Pets")
        project.allow_none_of_these("label")
        project.split_class("dog", ["terrier", "hound"], "label")
        project.split_class("red", ["pink", "scarlet"], "tags")
        project.retire_class("cat", "label")
        project.delete_class("hound", "label")
        project.add_question("size", [1, 2, 3], "rating", only_if={"label": "bird"})
        project.import_votes(pd.DataFrame({"item": ["i002.jpg"], "labeler": "zoe", "label": 3, "question": "size"}))
        project.change_encoder("dinov2")

        labels = project.labels().set_index(["question", "item"])["label"]
        assert labels["label"][["i000.jpg", "i004.jpg", "i002.jpg"]].tolist() == ["cat", "terrier", "bird"]
        assert labels["size"][["i000.jpg", "i002.jpg"]].tolist() == ["not applicable", "3"]
        assert project.items(like="i002.jpg", question="label", limit=2)["item"].sort_values().tolist() == [
            "again.jpg",
            "i002.jpg",
        ]
        assert len(project.votes()) == len(before) + 1
        assert project.check().problems == []
