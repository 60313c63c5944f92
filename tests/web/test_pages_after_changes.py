"""Pages that show what was computed before the classes or questions changed."""

import io

import huggingface_hub
import pandas as pd
import pytest
from support.data import CLASSES, blobs, texts, true_class
from support.site import Site

from crewlabel import InputError, Project

ITEMS = pd.DataFrame({"item": [f"i{number:03}" for number in range(60)]})


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "job", ITEMS, CLASSES, blobs(60)[0]) as project:
        for slip, labeler in enumerate(["ann", "bob", "cy"]):
            labels = [CLASSES[(number + (number % 5 == slip)) % 3] for number in range(60)]
            project.import_votes(ITEMS.assign(labeler=labeler, label=labels))
        project.refit()
        yield project


def test_the_overview_shows_the_confusions_of_a_split_class(project):
    project.split_class("cat", ["lion", "tiger"])
    project.refit()
    assert "lion or tiger" in Site(project).visit_every_page()["/owner"].text


def test_an_earlier_audit_is_shown_and_downloaded_after_a_question_is_added(project):
    project.start_audit(10)
    project.answer_audit({item: true_class(item) for item in project.audit_items()})
    audited = project.labels(audit=1)
    project.add_question("mood", ["calm", "wild"])
    project.import_votes(ITEMS.assign(labeler="ann", question="mood", label="calm"))
    project.refit()

    site = Site(project)
    assert site.visit_every_page()["/owner/plots/accuracy.svg"].status_code == 200
    downloaded = pd.read_csv(io.BytesIO(site.get("/api/v1/export", params={"audit": 1}).content))
    assert downloaded[["item", "label"]].values.tolist() == audited[["item", "label"]].values.tolist()
    with pytest.raises(InputError, match="'mood' was added after audit 1"):
        project.labels("mood", audit=1)


def test_an_encoder_that_cannot_be_downloaded_is_refused_with_the_cause(tmp_path, monkeypatch):
    def offline(*args, **options):
        raise OSError("The network is unreachable")

    with Project.create(tmp_path / "job", texts(6), CLASSES) as project:
        before = project.encoder().name
        monkeypatch.setenv("CREWLABEL_CACHE", str(tmp_path / "empty cache"))
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
        reply = Site(project).post("/api/v1/encoder/change", json={"name": "multilingual-large"})
        assert (reply.status_code, project.encoder().name) == (503, before)
        assert "download" in reply.json()["detail"]
