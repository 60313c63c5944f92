"""Items that share their text or their file are copies only if nothing else tells them apart."""

import shutil

import numpy as np
import pandas as pd
import pytest
from support.data import write_photos

NAMES, LABELS = list("abcdef"), ["cat", "dog"] * 3
PAIRS = pd.DataFrame({"item": NAMES, "text": "Which pet is it?"})
ALIKE = np.ones((6, 4))


def voted(project, names=NAMES):
    """Import three labelers' right votes, and return each item's label and count of votes."""
    votes = pd.DataFrame({"item": names * 3, "labeler": np.repeat(["ann", "bo", "cy"], 6), "label": LABELS * 3})
    project.import_votes(votes)
    return outcome(project)


def outcome(project):
    labels = project.labels()
    return labels["label"].tolist(), labels["votes"].tolist()


@pytest.mark.parametrize("column", ["reply", "product_id", "image"])
def test_items_that_differ_in_another_column_keep_their_own_votes(create, warned, column):
    project = create(PAIRS.assign(**{column: ["", *"vwxyz"]}), features=ALIKE)
    assert voted(project) == (LABELS, [3] * 6)
    assert (
        f"5 of the items differ from an earlier one only in columns that labelers do not see: {column!r}" in warned[0]
    )
    project.show_columns(column)
    project.show_columns([])
    assert outcome(project) == (LABELS, [3] * 6)


def test_bookkeeping_tells_items_apart_only_if_labelers_see_it(create):
    table = PAIRS.assign(reply=LABELS, uuid=list("uvwxyz"), **{"Created At": list("123456")})
    project = create(table, features=ALIKE)
    project.import_votes(pd.DataFrame({"item": ["a", "b"], "labeler": "ann", "label": ["cat", "dog"]}))
    assert outcome(project) == (LABELS, [1] * 6)
    project.show_columns("Created At")
    assert outcome(project)[1] == [1, 1, 0, 0, 0, 0]


@pytest.mark.parametrize("column", ["reply", "file", "File Name"])
def test_a_column_that_comes_later_parts_copies_and_each_gets_its_votes_back(create, column):
    project = create(PAIRS, features=ALIKE)
    assert len(set(voted(project)[0])) == 1
    project.add(PAIRS.assign(**{column: list("uvwxyz")}), ALIKE)
    assert (outcome(project), project.columns().names) == ((LABELS, [3] * 6), [column])


def test_questions_about_one_photo_are_no_copies(create, tmp_path):
    folder, names = write_photos(tmp_path / "photos", 1), [f"{name}.jpg" for name in NAMES]
    for name in names:
        shutil.copy(folder / "i000.jpg", folder / name)
    pd.DataFrame({"file": names, "asked": list("uvwxyz")}).to_csv(folder / "about.csv", index=False)
    assert voted(create(folder / "about.csv", features=ALIKE), names) == (LABELS, [3] * 6)
