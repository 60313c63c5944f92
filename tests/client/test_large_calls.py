"""A call does the same, whole or not at all, whether the project is opened or connected."""

import pandas as pd
import pytest
from support.data import blobs, true_class
from support.site import Site

from crewlabel import InputError, Project

MANY = pd.DataFrame({"item": [f"i{number:03}" for number in range(2500)]})


def test_a_typo_in_the_last_of_many_labels_stores_none(create):
    project = create(MANY, features=blobs(2500)[0])
    labels = dict.fromkeys(MANY["item"], "cat")
    with pytest.raises(InputError, match="'dgo'"):
        project.decide(labels | {"i2499": "dgo"})
    assert (project.labels()["source"] == "owner").sum() == 0
    project.decide(labels)
    assert (project.labels()["source"] == "owner").sum() == 2500


def test_an_unknown_item_among_many_removes_none(create):
    project = create(MANY, features=blobs(2500)[0])
    with pytest.raises(InputError, match="'nowhere'"):
        project.remove([*MANY["item"][:2400], "nowhere"])
    assert len(project.labels()) == 2500


def test_predictions_are_read_with_the_options_that_were_given(create):
    project, items = create(), MANY[:30]
    project.add_machine(
        "rules", items.assign(label=items["item"].map(true_class), prediction="cat"), ignore=["prediction"]
    )
    said = project.labels(machines=True).filter(like="rules").iloc[:, 0]
    assert said.tolist() == items["item"].map(true_class).tolist()


def test_only_an_owner_may_send_a_large_request(tmp_path):
    with Project.create(tmp_path / "job", MANY[:30], ["cat", "dog"], blobs(30)[0]) as project:
        site, body = Site(project), '{"items": ["i000"]' + " " * 3_000_000 + "}"
        headers = {"Content-Type": "application/json"}
        as_labeler = headers | {"Authorization": f"Bearer {project.invite('ann')['token'][0]}"}
        assert site.post("/api/v1/remove", content=body, headers=as_labeler).status_code == 413
        assert site.post("/api/v1/remove", content=body, headers=headers).status_code == 204
        assert site.post("/api/v1/remove", content=body + " " * 2**25, headers=headers).status_code == 413
