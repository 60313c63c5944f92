"""Arguments as people pass them from a notebook: NumPy's numbers, cuts of DataFrames, and slips."""

import io

import numpy as np
import pandas as pd
import pytest

from crewlabel import InputError, Project

NUMBERED = pd.DataFrame({"item": range(6)})


def test_an_index_of_whole_numbers_holds_the_ids_where_no_column_does(create):
    project = create(NUMBERED, [0, 1], np.eye(6))
    project.import_votes(pd.DataFrame({"g": [0, 1], "h": [1, 0]}, index=[4, 5]), wide=True)
    assert set(project.votes()["item"]) == {"4", "5"}


def test_numpy_integers_are_numbers(create):
    project = create(NUMBERED, [0, 1], np.eye(6), seed=np.int64(1))
    number = project.import_votes(pd.DataFrame({"item": [1], "labeler": "g", "label": 0})).number
    assert project.undo_import(np.int64(number)).reverted == 1


@pytest.mark.parametrize("cut_together", [False, True])
def test_shuffled_features_go_to_their_own_items(tmp_path, cut_together):
    table = pd.DataFrame({"item": range(6), "x": np.arange(6.0)}).loc[[3, 2, 5, 1, 0, 4]]
    items = table[["item"]].map("i{}".format) if cut_together else NUMBERED
    with Project.create(tmp_path / "job", items, [0, 1], table[["x"]]) as project:
        stored = np.fromfile(next((tmp_path / "job" / "features").glob("*.f32")), "<f4")
        assert stored.tolist() == [int(name[-1]) for name in project.labels()["item"]]


def test_slips_are_refused_with_their_cause(create):
    project = create(NUMBERED, [0, 1], np.eye(6))
    slips = {
        "`size` must be a whole number": lambda: project.start_audit(2.5),
        "`number` must be a whole number": lambda: project.undo_import(None),
        "`audit` must be a whole number": lambda: project.labels(audit="x"),
        "`columns` must": lambda: project.import_votes(NUMBERED, columns=["item"]),
        "binary stream": lambda: project.export(io.StringIO()),
        "must be a path": lambda: project.backup(io.BytesIO()),
        "whole DataFrame": lambda: project.invite(pd.DataFrame({"name": ["x", "y"]})),
        "One name": lambda: project.add_class(["x", "y"]),
        "given twice": lambda: project.decide(pd.Series([0, 1], index=[3, 3])),
        "question": lambda: project.decide({1: {0: 1}}),
        "`url` must": lambda: Project.connect(None),
    }
    for cause, slip in slips.items():
        with pytest.raises(InputError, match=cause):
            slip()


@pytest.mark.parametrize(
    "option", [{"questions": ["a"]}, {"multi_label": True}, {"encoder": False}, {"lease_seconds": "soon"}]
)
def test_create_names_the_argument_of_a_wrong_type(tmp_path, option):
    with pytest.raises(InputError, match=f"`{next(iter(option))}` must be"):
        Project.create(tmp_path / "job", NUMBERED, [0, 1], **option)
