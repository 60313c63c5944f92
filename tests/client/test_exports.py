"""Workbooks, votes with a column per labeler, and the forms that Prolific, Label Studio and Hugging Face take."""

import io
import json
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support.crew import join
from support.data import CLASSES, blobs
from typer.testing import CliRunner

from crewlabel import InputError, Project
from crewlabel.cli import app
from crewlabel.project.labelers import labeling

VOTES = pd.DataFrame(
    [("i001", "ann", CLASSES[1]), ("i000", "ann", CLASSES[0]), ("i000", "=bo", CLASSES[2])],
    columns=["item", "labeler", "label"],
)
READERS = {
    "csv": pd.read_csv,
    "xlsx": lambda path: pd.read_excel(path, engine="calamine"),
    "jsonl": lambda path: pd.read_json(path, lines=True),
    "parquet": pd.read_parquet,
}


def exported(project, *arguments, **options):
    project.export(file := io.BytesIO(), *arguments, **options)
    return file.getvalue().decode()


def test_each_table_as_a_workbook(create, tmp_path):
    (project := create()).import_votes(VOTES)
    for what in ("labels", "votes", "labelers", "pay"):
        outcome = project.export(tmp_path / "out.xlsx", what)
        table, expected = READERS["xlsx"](tmp_path / "out.xlsx"), getattr(project, what)()
        assert (outcome.count, outcome.guarded, list(table)) == (len(expected), 0, list(expected))
        assert table.iloc[:, :2].to_numpy().tolist() == expected.iloc[:, :2].to_numpy().tolist()


@pytest.mark.parametrize("suffix", READERS)
def test_a_column_per_labeler_reads_back_as_the_same_votes(create, tmp_path, suffix):
    project, path = create(), tmp_path / f"wide.{suffix}"
    assert project.export(path, "votes", wide=True).count == 0
    project.import_votes(VOTES)
    assert project.export(path, "votes", wide=True).guarded == (suffix == "csv")
    table = READERS[suffix](path).fillna("")
    assert list(table) == ["item", "'=bo" if suffix == "csv" else "=bo", "ann"]
    assert table.to_numpy().tolist() == [["i000", CLASSES[2], CLASSES[0]], ["i001", "", CLASSES[1]]]
    with Project.create(tmp_path / "again", table[["item"]], CLASSES, np.eye(2), on_warning=print) as again:
        again.import_votes(path, wide=True)
        assert sorted(again.votes()[list(VOTES)].to_numpy().tolist()) == sorted(VOTES.to_numpy().tolist())


def test_a_column_per_labeler_with_lists_awkward_names_and_a_pause(create, warned, tmp_path):
    project = create(multi_label={"tags": ["x", "y"]})
    names = ["item", "by item", "self", "paused one"]
    project.import_votes(pd.DataFrame({"item": "i000", "labeler": names, "label": '["x", "y"]', "question": "tags"}))
    project.pause("paused one")
    with pytest.raises(InputError, match="has the questions"):
        exported(project, "votes", wide=True)
    with pytest.raises(InputError, match="Only the votes"):
        exported(project, "labels", wide=True)
    assert exported(project, "votes", wide=True, question="tags").startswith("item,by item,by by item,self\n")
    assert "Left out 1 of the votes" in warned[-1]
    project.export(tmp_path / "a.parquet", "votes", wide=True, question="tags")
    assert pd.read_parquet(tmp_path / "a.parquet")["self"][0].tolist() == ["x", "y"]


def test_bonuses_for_prolific(create, warned, tmp_path):
    project, ids = create(), ["5f" * 12, "12345678901234567890e123", "ab" * 12]
    assert exported(project, "pay", "prolific") == ""
    with Project.open(tmp_path / "job") as local:
        for person, count in zip(join(local.storage, *ids, "ann"), [3, 2, 0, 1], strict=True):
            for lease in labeling.claim(local.storage, person, count).leases if count else ():
                labeling.submit(local.storage, person, lease.name, {"label": CLASSES[0]})
    with pytest.raises(InputError, match="needs a price"):
        exported(project, "pay", "prolific")
    project.settings(price=0.035)
    assert exported(project, "pay", "prolific") == f"{ids[0]},0.11\n{ids[1]},0.07\n"
    assert "Left out 'ann'" in warned[-1]
    with pytest.raises(InputError, match="no format 'prolific'"):
        exported(project, "votes", "prolific")


def test_the_command_takes_the_same_options(tmp_path):
    items = pd.DataFrame({"item": ["i000", "i001"]})
    with Project.create(tmp_path / "job", items, CLASSES, blobs(2)[0], price=1) as project:
        project.import_votes(VOTES)
    for options in (["votes", "--wide", "-o", str(tmp_path / "a.xlsx")], ["pay", "--format", "prolific"]):
        assert CliRunner().invoke(app, ["export", str(tmp_path / "job"), "--what", *options]).exit_code == 0
    assert list(READERS["xlsx"](tmp_path / "a.xlsx")) == ["item", "=bo", "ann"]


def photos(folder, names):
    for place, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8 + place, 8)).save(folder / name)
    return folder


@pytest.mark.parametrize(
    ("names", "start"),
    [(["a #1.png", "b.png"], "pets/"), (["a.png", "x/a.png"], "pets/"), (["x/a.png", "y/a.png"], "")],
)
def test_every_address_for_label_studio_starts_with_a_folder(create, tmp_path, names, start):
    project = create(photos(tmp_path / "pets", names), features=np.eye(2))
    for prefix, expected in ((None, f"/data/local-files/?d={start}"), ("s3://bucket/", "s3://bucket/")):
        tasks = json.loads(exported(project, format="label-studio", url_prefix=prefix))
        assert [unquote(task["data"]["image"]) for task in tasks] == [expected + name for name in names]


def test_class_folders_have_no_name_that_hugging_face_takes_for_a_split(create, warned, tmp_path):
    labels = {"a.png": "train", "test_1.png": "crash test", "latest.png": "contest", "b.png": "Test"}
    project = create(photos(tmp_path / "pets", labels), list(labels.values()), np.eye(4))
    project.decide(labels)
    project.export(tmp_path / "out", format="folders")
    written = {path.relative_to(tmp_path / "out").as_posix() for path in (tmp_path / "out").glob("*/*")}
    assert written == {"(train)/a.png", "crash (test)/(test)_1.png", "contest/latest.png", "Test/b.png"}
    assert "'(train)'" in warned[-1]
