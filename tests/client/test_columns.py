"""The other columns of the items' tables, and items that are copies."""

import pandas as pd
import pytest
from support.crew import join, names_by_key, refit
from support.data import blobs, texts, true_class, write_photos

from crewlabel import InputError, Project
from crewlabel.project.items.showing import render_item
from crewlabel.project.labelers import labeling

TICKETS = texts(30).assign(country=["Kenya", "Peru"] * 15, label="=old", worker="w")


def cast(project, names, labeler="ann"):
    project.import_votes(pd.DataFrame({"item": names, "labeler": labeler, "label": list(map(true_class, names))}))


def test_they_are_exported_last_and_filter_search_and_score_the_items(create, tmp_path):
    project = create(TICKETS)
    cast(project, TICKETS["item"][:12])
    table = project.labels()
    assert list(table)[-5:] == ["key", "text", "country", "own label", "own worker"]
    assert table[["item", "text", "country"]].equals(TICKETS[["item", "text", "country"]])
    assert (
        set(project.items(where=("country", "Peru"))["item"])
        == set(project.items("peru")["item"])
        == set(TICKETS["item"][1::2])
    )
    assert project.accuracy_by("country")[["value", "items", "votes"]].to_numpy().tolist() == [
        ["Kenya", 15, 6],
        ["Peru", 15, 6],
    ]
    assert set(project.items(like="i000", limit=5)["item"].map(true_class)) == {"cat"}
    project.export(tmp_path / "labels.csv")
    assert project.import_votes(tmp_path / "labels.csv", trusted=True).new == 30
    with pytest.raises(InputError, match="no column 'land'"):
        project.show_columns("land")


def test_the_chosen_columns_are_remembered_and_known_items_get_further_ones(create):
    renamed = texts(40).rename(columns={"item": "Ticket", "text": "Body"})
    project = create(renamed[:30], columns={"item": "Ticket", "text": "Body"})
    added = project.add(renamed.assign(team="north"), blobs(40)[0])
    assert (added.new, added.known, project.columns().names) == (10, 30, ["team"])
    assert set(project.labels()["team"]) == {"north"}


def test_the_model_reads_what_labelers_see(tmp_path):
    table = texts(30).rename(columns={"text": "subject"}).assign(text="See above.")
    with Project.create(tmp_path / "job", table, ["cat", "dog", "bird"], on_warning=bool) as project:
        assert len(labeling.claim(project.storage, join(project.storage, "bob")[0], 9).leases) == 9
        project.show_columns("subject")
        cast(project, table["item"][:9])
        assert project.labels()["label"].tolist() == table["item"].map(true_class).tolist()
        assert project.predict(table[9:15])["label"].tolist() == ["cat", "dog", "bird"] * 2
        parts = render_item(project.storage, None, next(iter(names_by_key(project.storage)))).all_parts
        assert [(part.heading, part.body) for part in parts] == [("subject", table["subject"][0]), ("Text", "See above.")]
        with pytest.raises(InputError, match="'subject' too"):
            project.predict(texts(3))


def test_photos_keep_the_columns_of_their_table(create, tmp_path):
    folder = write_photos(tmp_path / "photos", 6)
    pd.DataFrame({"file": [f"i{n:03}.jpg" for n in range(6)], "text": "é", "place": "Oslo"}).to_csv(
        folder / "about.csv", index=False
    )
    project = create(folder, features=blobs(6)[0])
    assert project.add(folder / "about.csv", blobs(6)[0]).known == 6
    assert project.labels()[["text", "place"]].drop_duplicates().to_numpy().tolist() == [["é", "Oslo"]]


@pytest.mark.parametrize("with_worklist", [False, True])
def test_copies_are_asked_about_once_and_share_votes(tmp_path, database_url, with_worklist):
    table = pd.DataFrame({"item": list("abcd"), "text": ["same", "other", "same", "same"]})
    with Project.create(
        tmp_path / "job", table, ["x", "y"], blobs(4)[0], database=database_url, on_warning=bool
    ) as project:
        storage, (ann,) = project.storage, join(project.storage, "ann")
        if with_worklist:
            refit(storage)
        leases = {names_by_key(storage)[each.key]: each.name for each in labeling.claim(storage, ann, 9).leases}
        assert set(leases) == {"a", "b"}
        labeling.submit(storage, ann, leases["a"], {"label": "y"})
        project.import_votes(pd.DataFrame({"item": ["c", "d"], "labeler": "bob", "label": "y"}))
        project.remove("a")
        assert (
            project.labels().set_index("item").loc[["c", "d"], ["label", "votes"]].to_numpy().tolist() == [["y", 2]] * 2
        )
