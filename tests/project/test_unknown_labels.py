"""An item about which nothing is known has no label, wherever labels are delivered."""

import io
import json

import pandas as pd
import pytest
from support.crew import export_as, join, labels_of, table_of, vote_rightly
from support.data import CLASSES, blobs

from crewlabel import Learner, aggregate
from crewlabel.formats.tables.writing import write_table
from crewlabel.project.folder.creating import QuestionPlan
from crewlabel.project.review import gallery
from crewlabel.project.status import read_status

READERS = {"csv": pd.read_csv, "jsonl": lambda file: pd.read_json(file, lines=True), "parquet": pd.read_parquet}


def is_empty(labels):
    return (labels["source"] == "none").all() and labels.filter(regex="^(label|confidence|p_)").isna().all(axis=None)


@pytest.mark.parametrize("format_name", READERS)
def test_before_any_vote_every_label_is_empty(project_maker, format_name):
    project = project_maker(6, questions=[QuestionPlan("tags", ["a", "b"], kind="multi_label")])
    table = table_of(project, "labels", probabilities=True)
    write_table(table, file := io.BytesIO(), format_name)
    file.seek(0)
    labels = READERS[format_name](file)
    assert (len(labels), is_empty(labels), table.warnings) == (
        12,
        True,
        ["Nobody has voted yet, so the labels are empty."],
    )


def test_a_question_that_nobody_has_answered_has_no_labels_beside_one_that_has(project_maker, tmp_path):
    project = project_maker(9, photos=True, questions=[QuestionPlan("size", ["small", "big"])])
    vote_rightly(project, *join(project, "ann"), 4)
    labels = labels_of(project)
    assert is_empty(labels.query("question == 'size'"))
    assert set(labels.query("question == 'label'")["source"]) == {"crowd", "model"}
    assert [question.estimated_accuracy is None for question in read_status(project).questions] == [False, True]
    assert gallery.browse(project, gallery.Filter("size", "small"))[0] == 0

    export_as(project, "label-studio", file := io.BytesIO())
    assert {each["from_name"] for task in json.loads(file.getvalue()) for each in task["predictions"][0]["result"]} == {
        "label"
    }
    export_as(project, "folders", tmp_path / "folders", "size")
    assert list((tmp_path / "folders").iterdir()) == []


def test_the_library_leaves_them_empty_too():
    learner = Learner(blobs(6)[0], CLASSES)
    assert is_empty(learner.labels())
    learner.decide(0, "cat")
    assert learner.labels()["source"].tolist() == ["owner"] + ["model"] * 5
    votes = pd.DataFrame({"item": ["a", "b"], "labeler": "ann", "label": [1, 2]})
    labels = aggregate(votes, pd.DataFrame(index=["a", "b", "c"])).labels
    assert (labels["label"].tolist(), is_empty(labels.tail(1))) == ([1, 2, None], True)
