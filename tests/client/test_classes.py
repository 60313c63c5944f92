"""Classes that change while people vote, ratings, and questions with a condition."""

import numpy as np
import pandas as pd
import pytest
from support.data import CLASSES, blobs, true_class

from crewlabel import InputError, load_model
from crewlabel.library.model import kind_of

NAMES = [f"i{number:03}" for number in range(90)]
POOL = {"items": pd.DataFrame({"item": NAMES}), "features": blobs(90, noise=0.1)[0]}
TRUTH = pd.Series(NAMES, NAMES).map(true_class)


def votes(labels, *labelers, question="label"):
    rows = [(item, name, label, question) for name in labelers for item, label in labels.items()]
    return pd.DataFrame(rows, columns=["item", "labeler", "label", "question"])


def labels(project, question="label"):
    return project.labels(question).set_index("item")["label"]


def test_old_votes_for_a_split_class_count_for_either_part(create, tmp_path):
    project = create(**POOL, classes=["pet", "bird"])
    project.import_votes(votes(TRUTH.replace(["cat", "dog"], "pet"), "ann", "bob", "cy"))
    project.decide({"i003": "pet"})
    project.split_class("pet", ["cat", "dog"])
    project.import_votes(votes(TRUTH[:12], "dan"))
    assert labels(project).equals(TRUTH.rename_axis("item").rename("label"))
    assert project.labelers()["accuracy"].min() > 0.85
    assert "owner" not in set(project.labels()["source"])
    assert project.classes().set_index("name")["state"]["pet"] == "split"

    project.model().save(tmp_path / "model.npz")
    assert load_model(tmp_path / "model.npz").predict(POOL["features"]).tolist() == TRUTH.tolist()
    assert project.import_votes(project.votes()).new == 0


def test_a_new_class_wins_its_items_and_marks_nobody_down(create):
    project = create(**POOL, classes=["cat", "dog"])
    project.import_votes(votes(TRUTH.replace("bird", "dog"), "ann", "bob", "cy"))
    project.add_class("bird", items=["i002", "i005"])
    project.import_votes(votes(TRUTH[30:60], "dan"))
    assert (labels(project) == TRUTH).mean() > 0.95
    assert set(project.labelers()["status"]) == {"active"}
    assert project.labelers()["accuracy"].min() > 0.85


def test_a_deleted_class_loses_its_items_until_it_is_brought_back_and_a_retired_one_keeps_them(create):
    project = create(**POOL)
    project.import_votes(votes(TRUTH, "ann", "bob"))
    project.delete_class("bird")
    assert set(labels(project)) <= {"cat", "dog"}
    assert project.labels().set_index("item")["votes"]["i002"] == 0
    project.add_class("bird")
    project.retire_class("bird")
    assert labels(project).tolist() == TRUTH.tolist()
    with pytest.raises(InputError, match="needs 2 or more classes"):
        project.retire_class("dog")


def test_items_with_none_of_these_make_a_cluster_and_then_a_class(create):
    project = create(**POOL, classes=["cat", "dog"], none_of_these=True)
    project.import_votes(votes(TRUTH[:60].replace("bird", "none of these"), "ann"))
    first = project.clusters().query("cluster == 1")
    assert (set(first["reason"]), set(TRUTH[first["item"]])) == ({"none"}, {"bird"})
    project.add_class("bird", items=first["item"])
    assert (labels(project)[TRUTH == "bird"] == "bird").mean() > 0.9


def test_a_class_is_described_and_grouped(create):
    project = create()
    project.describe_class("cat", " It\npurrs ", group="Pets")
    project.describe_class("cat", group="")
    assert project.classes().set_index("name").loc["cat", ["description", "group"]].tolist() == ["It purrs", ""]


def test_a_rating_lies_between_near_misses(create, tmp_path):
    project = create(pd.DataFrame({"item": NAMES}), None, None, ratings={"stars": range(1, 6)})
    for name, stars in {"ann": 2, "bob": 4}.items():
        project.import_votes(votes({"i000": stars, "i001": 5}, name, question="stars"))
    assert labels(project, "stars")[:2].tolist() == ["3", "5"]
    with pytest.raises(InputError, match="cannot be split"):
        project.split_class(3, ["a", "b"])


def test_a_rating_model_stays_one_in_its_file(create, tmp_path):
    project = create(**POOL, classes=None, ratings={"label": CLASSES})
    project.import_votes(votes(TRUTH, "ann"))
    project.model().save(tmp_path / "model.npz")
    model = load_model(tmp_path / "model.npz")
    assert (kind_of(model).name, model.predict(np.eye(3, 8)).tolist()) == ("rating", CLASSES)
    assert kind_of(model).likeliest(np.array([[0.45, 0.1, 0.45]]))[0].tolist() == [1]


@pytest.mark.parametrize("is_late", [False, True])
def test_a_question_applies_only_after_its_condition(create, is_late):
    condition = {"label": "dog"}
    project = create(
        **POOL, **({} if is_late else {"questions": {"size": ["small", "big"]}, "only_if": {"size": condition}})
    )
    project.import_votes(votes(TRUTH, "ann"))
    project.refit()
    if is_late:
        project.add_question("size", ["small", "big"], only_if=condition)
        assert project.status().questions[1].labels is None
    project.import_votes(votes({"i001": "big", "i004": "big", "i000": "small"}, "bob", question="size"))
    assert labels(project, "size").groupby(TRUTH).agg(set).to_dict() == {
        "bird": {"not applicable"},
        "cat": {"not applicable"},
        "dog": {"big"},
    }
    project.decide({"i001": "cat"}, "label")
    assert labels(project, "size")["i001"] == "not applicable"


def test_an_undo_brings_back_no_example_of_a_deleted_class(create):
    project = create()
    project.show_examples("bird", "i002")
    done = project.change_items("label", "i002", label="cat")
    project.delete_class("bird")
    project.undo_change(done.number)
    assert project.examples().empty


def test_labels_of_the_owner_that_a_change_has_outdated_are_no_longer_final(create):
    project = create(
        **POOL,
        classes=["cat", "dog"],
        none_of_these=True,
        questions={"size": ["small", "big"]},
        only_if={"size": {"label": "dog"}},
    )
    project.decide({"i001": {"label": "cat", "size": "not applicable"}, "i002": {"label": "none of these"}})
    project.decide({"i001": "dog"}, "label")
    project.add_class("bird", "label", items=["i005", "i008"])
    found = project.labels().set_index(["item", "question"])
    assert found.loc["i001", "size"]["source"] != "owner"
    assert found.loc["i002", "label"][["label", "source"]].tolist() == ["bird", "model"]


def test_a_rating_takes_only_a_higher_step(create):
    project = create(classes=None, ratings={"stars": [1, 2, 4]})
    with pytest.raises(InputError, match="keep their order"):
        project.add_class(3)
    project.add_class(5)


def test_importing_its_own_export_does_not_make_a_merge_permanent(create):
    project = create(**POOL)
    project.import_votes(votes(TRUTH, "ann"))
    project.merge_class("cat", "dog")
    assert project.import_votes(project.votes()).new == 0


def test_the_parts_of_a_multi_label_class_follow_the_new_votes(create):
    project = create(**POOL, classes=None, multi_label={"label": ["pet", "bird"]})
    project.import_votes(votes(TRUTH.replace(["cat", "dog"], "pet"), "ann", "bob"))
    project.split_class("pet", ["cat", "dog"])
    project.import_votes(votes(TRUTH[:18], "dan"))
    assert labels(project).tolist() == [[each] for each in TRUTH]
