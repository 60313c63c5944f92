"""What every kind of item must do. A line in `ITEM_KINDS` puts a kind under these tests, and needs one in SAMPLES.

They also run on a kind that only the tests have, which shows that no other code needs to know a kind.
"""

import io
import json

import pandas as pd
import pytest
from support.added_kinds import Letter
from support.chat_server import completion
from support.crew import join
from support.item_samples import IDS, SAMPLES

from crewlabel import InputError, Project
from crewlabel.encoders import ENCODERS
from crewlabel.items import ITEM_KINDS
from crewlabel.project.items.showing import render_item
from crewlabel.project.labelers import labeling
from crewlabel.project.review.gallery import Filter, browse


@pytest.fixture(params=[*ITEM_KINDS.values(), Letter()], ids=lambda kind: kind.name)
def kind(request, monkeypatch):
    monkeypatch.setitem(ITEM_KINDS, request.param.name, request.param)
    return request.param


@pytest.fixture
def project(kind, tmp_path):
    items = SAMPLES[kind.name](tmp_path)
    with Project.create(tmp_path / "job", items, ["a", "b"], on_warning=lambda _: None) as made:
        yield made


def test_it_is_recognised_shown_and_added_only_once(kind, project, tmp_path):
    leases = labeling.claim(project.storage, *join(project.storage, "ann"), 9).leases
    shown = [render_item(project.storage, 0, lease.key) for lease in leases]
    assert [lease.kind for lease in leases] == [kind.name] * 3
    assert len({each.body for each in shown}) == 3
    small = [render_item(project.storage, None, lease.key, 200, small=True) for lease in leases]
    assert [each.media_type.startswith("image/") for each in small] == [kind.has_thumbnail] * 3
    if kind.file_type:
        assert not any("i00" in str(each.body) for each in shown)
    assert project.add(SAMPLES[kind.name](tmp_path)).known == 3


def test_it_is_encoded_labelled_exported_and_restored(kind, project, tmp_path):
    assert kind.default_encoder is None or ENCODERS[kind.default_encoder] == kind.encoded_as
    project.decide(dict(zip(project.labels()["item"], "ab", strict=False)))
    labels = project.labels()
    assert (project.status().encoded, labels["label"].tolist()[:2]) == (3, ["a", "b"])
    project.export(tasks := io.BytesIO(), format="label-studio")
    assert json.loads(tasks.getvalue())[0]["data"][kind.label_studio_field]
    project.backup(tmp_path / "backup.zip")
    with Project.restore(tmp_path / "backup.zip", tmp_path / "again", on_warning=lambda _: None) as again:
        pd.testing.assert_frame_equal(again.labels(), labels)
        assert again.check().problems == []


def test_a_language_model_is_asked_about_it_or_refused(kind, project, endpoint):
    endpoint.answer = lambda _: completion('{"answer_1": "b"}')
    if kind.suits_language_models:
        project.add_machine("gpt", llm="tiny", endpoint="mock")
        said = project.labels(machines=True)["machine_gpt"].dropna().tolist()
        assert said == ([] if kind.has_sides else ["b"] * 3)  # always the second of a pair is no preference
        assert len({json.dumps(request["messages"]) for request in endpoint.requests}) == (6 if kind.has_sides else 3)
    else:
        with pytest.raises(InputError, match=f"cannot be asked about .*{kind.name}s"):
            project.add_machine("gpt", llm="tiny", endpoint="mock")


@pytest.mark.parametrize("kind", [Letter()], indirect=True)
def test_an_item_with_parts_is_searched_encoded_and_predicted_as_its_text(kind, tmp_path):
    letters = SAMPLES[kind.name](tmp_path).assign(item=IDS, text="a note", sender=["Zoë", "Al", "Bo"])
    letters.to_csv(path := tmp_path / "letters.csv", index=False)
    texts = letters[["item", "sender"]].assign(text="Subject: " + letters["Subject"] + "\n\n" + letters["Body"])
    options = {"classes": ["food", "sport"], "show_columns": ["sender"], "on_warning": lambda _: None}
    with (
        Project.create(tmp_path / "job", path, **options) as project,
        Project.create(tmp_path / "texts", texts, **options) as of_texts,
    ):
        for each in (project, of_texts):
            each.decide({"first": "food", "second": "sport"})
        labels, same = project.labels(), ["item", "label", "confidence", "text"]
        pd.testing.assert_frame_equal(labels[same], of_texts.labels()[same])
        pd.testing.assert_frame_equal(project.predict(path), of_texts.predict(texts))
        assert [each.machine for each in project.status().machines] == ["class names"]
        shown = render_item(project.storage, None, labels["key"][0])
        assert [(part.heading, part.body) for part in shown.all_parts][:2] == [("sender", "Zoë"), ("subject", "Meal")]
        assert [tile.item.name for tile in browse(project.storage, Filter(search="all day"))[1]] == ["third"]
        assert browse(project.storage, Filter(search="body"))[0] == 0
