"""Publishing the classifier, comparing its versions and going back, in this process and through a server."""

import pandas as pd
import pytest
from sqlalchemy import select
from support.data import CLASSES, blobs, texts, true_class
from support.published import CAT, DOG, answer_sample, of_features, vote

from crewlabel import InputError, NotFound, Project
from crewlabel.project.classifier import versions
from crewlabel.store.schema import metadata

POOL = pd.DataFrame({"item": [f"i{number:03}" for number in range(90)]})


def test_versions_are_published_compared_and_gone_back_to(create):
    project = create(POOL, features=blobs(90, noise=0.15)[0])
    assert project.model_versions().empty
    with pytest.raises(InputError, match="no votes"):
        project.publish_model()
    with pytest.raises(NotFound, match="publish_model"):
        project.published_model()
    vote(project, range(12), lambda name: true_class(name).replace("dog", "cat"))
    with pytest.raises(InputError, match=r"from 0 random answers: it needs at least \d+ more") as refusal:
        project.publish_model(0.9)
    assert refusal.value.details["more_needed"] > 20
    with pytest.raises(InputError, match="accuracy"):
        project.publish_model(95)
    assert project.publish_model() == 1
    assert "no random sample" in project.model_versions()["note"][0]

    answer_sample(project, 60)
    assert project.publish_model(0.9) == 2
    first, second = project.model_versions().itertuples()
    assert (first.answers, first.live, first.coverage) == (second.answers, False, 1)
    assert first.low < first.accuracy < first.high < 0.85 < second.low  # the first has never heard of dogs
    assert second.accuracy == pytest.approx(project.published_model().accuracy.value)
    assert second.coverage == pytest.approx(project.published_model().promise(0.9).coverage)
    assert second.answered_accuracy >= second.promised == 0.9

    project.rename_class("cat", "lynx")
    assert project.model_versions()["accuracy"].tolist() == [first.accuracy, second.accuracy]
    project.use_model(1)
    assert project.model_versions()["live"].tolist() == [True, False]
    assert project.published_model().predict([CAT, DOG]).tolist() == ["cat", "cat"]
    assert project.published_model(2).predict([CAT, DOG]).tolist() == ["cat", "dog"]
    with pytest.raises(NotFound, match=r"no version 3\. Choose from 1, 2"):
        project.use_model(3)


def test_tokens_are_made_listed_and_ended(create):
    project = create()
    assert project.make_predict_token("desk") != project.make_predict_token(7, collect=True)
    with pytest.raises(InputError, match="already"):
        project.make_predict_token(" desk ")
    assert project.predict_tokens()[["name", "collects"]].to_numpy().tolist() == [["desk", False], ["7", True]]
    project.end_predict_token("desk")
    assert project.predict_tokens()["name"].tolist() == ["7"]
    with pytest.raises(NotFound, match="no predict token"):
        project.end_predict_token("desk")


def rows_of(project, table):
    with project.storage.database.reading() as tx:
        return tx.execute(select(metadata.tables[table])).all()


def test_the_newest_versions_and_the_last_live_one_are_kept_also_in_a_backup(tmp_path, database_url, monkeypatch):
    monkeypatch.setattr(versions, "KEPT", 2)
    with of_features(tmp_path / "job", sample=0, database=database_url) as project:
        assert [project.publish_model() for _ in range(3)] == [1, 2, 3]
        project.use_model(2), project.use_model(2)
        assert project.publish_model() == 4
        assert [row.number for row in rows_of(project, "model_files")] == [2, 3, 4]
        told = [row.data for row in sorted(rows_of(project, "events")) if row.type == "model.published"]
        assert [(own["previous"], own["version"]) for own in told] == [(None, 1), (1, 2), (2, 3), (3, 2), (2, 4)]
        monkeypatch.setattr(versions, "_MOST_MEGABYTES", 0)
        with pytest.raises(InputError, match="Export it instead"):
            project.publish_model()
        token = project.make_predict_token("desk")
        assert token not in str(rows_of(project, "predict_tokens"))
        project.backup(tmp_path / "backup.zip")
        with Project.restore(tmp_path / "backup.zip", tmp_path / "restored") as restored:
            assert restored.model_versions().equals(project.model_versions())
            assert rows_of(restored, "predict_tokens") == rows_of(project, "predict_tokens")
            assert restored.published_model(2).predict([DOG]).tolist() == ["dog"]
    with Project.restore(tmp_path / "backup.zip", tmp_path / "copy", votes=False) as copy:
        assert copy.model_versions().empty
        assert copy.predict_tokens().empty


def test_a_version_is_not_scored_on_what_it_has_learned_by_heart(tmp_path):
    noise = blobs(90, noise=1000)[0].repeat(8, axis=1) * blobs(90 * 8, seed=1, noise=1)[0].reshape(90, 64)
    with Project.create(tmp_path / "job", POOL, CLASSES, noise, on_warning=bool) as project:
        vote(project, range(90))
        project.publish_model()
        assert (project.published_model().predict(noise) == POOL["item"].map(true_class)).mean() > 0.7
        answer_sample(project, 90)
        assert project.model_versions()["accuracy"][0] < 0.5


@pytest.mark.slow
def test_a_version_outlasts_its_encoder_and_is_then_not_compared(tmp_path):
    with Project.create(tmp_path / "job", texts(45), CLASSES, on_warning=bool) as project:
        vote(project, range(15))
        project.publish_model()
        answer_sample(project, 30)
        assert project.model_versions()["accuracy"][0] > 0.9
        project.change_encoder("e5")
        project.publish_model()
        first, second = project.model_versions().itertuples()
        assert pd.isna(first.accuracy)
        assert "encoding has changed" in first.note
        assert second.accuracy > 0.8
        assert project.published_model(1).predict(["a dog was in the garden"]).tolist() == ["dog"]
