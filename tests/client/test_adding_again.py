"""A further table of items fills in what known items lack, and loses nothing that they have."""

import numpy as np
import pandas as pd

FIRST = pd.DataFrame({"item": list("abc"), "text": ["one", "two", "three"], "land": ["Peru", "Kenya", ""]})
SECOND = pd.DataFrame(
    {"item": list("abcd"), "text": ["one", "two", "three", "four"], "land": ["Chile", "", "Fiji", "Oman"], "team": "x"}
)


def add(project, table, **options):
    return project.add(table, np.ones((len(table), 4)), **options)


def cells(project, column):
    return project.labels()[column].fillna("").tolist()


def test_stored_cells_stay_and_empty_ones_are_filled(create):
    project = create(FIRST, features=np.ones((3, 4)))
    added = add(project, SECOND)
    assert (added.new, added.known) == (1, 3)
    assert (cells(project, "land"), cells(project, "team")) == (["Peru", "Kenya", "Fiji", "Oman"], ["x"] * 4)
    assert "1 of the known items' cells, in 'land': a has 'Peru', and the table 'Chile'" in added.warnings[0]
    assert "overwrite=True" in added.warnings[0]


def test_overwriting_is_asked_for_can_be_previewed_and_erases_nothing(create):
    project = create(FIRST, features=np.ones((3, 4)))
    foreseen = add(project, SECOND, overwrite=True, dry_run=True)
    assert foreseen.understood.endswith(
        "4 texts. 1 would be new, and the project has 3 already. 4 of their empty cells would be filled."
    )
    assert "overwritten" in foreseen.warnings[0]
    assert (cells(project, "land"), project.columns().names) == (["Peru", "Kenya", ""], ["land"])
    add(project, SECOND, overwrite=True)
    assert cells(project, "land") == ["Chile", "Kenya", "Fiji", "Oman"]


def test_rows_without_ids_are_known_by_their_text_and_their_cells(create):
    def pairs(replies):
        return pd.DataFrame({"text": "Which pet is it?", "reply": list(replies)})

    project = create(pairs("ab"), features=np.ones((2, 4)))
    ids = project.labels()["item"].tolist()
    counts = [(each.new, each.known) for each in (add(project, pairs(own)) for own in ("cd", "dbe", "cd"))]
    assert counts == [(2, 0), (1, 2), (0, 2)]
    add(project, pairs("edcba").assign(team=list("54321")))
    assert (cells(project, "reply"), cells(project, "team")) == (list("abcde"), list("12345"))
    assert cells(project, "item") == [*ids, *(f"{ids[0]}-{number}" for number in (3, 4, 5))]
