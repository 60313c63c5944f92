"""Additions are compared with the earlier items, and say when something needs attention."""

import numpy as np
import pandas as pd
import pytest
from support.data import CLASSES
from support.streams import NEW_CLASS, Stream

from crewlabel import NotFound, Project
from crewlabel.operations.queue import TakeFromQueue
from crewlabel.project.next_step import attention, next_step
from crewlabel.project.snapshots.files import newest_results
from crewlabel.store import additions, snapshots

pytestmark = pytest.mark.slow


@pytest.fixture
def stream():
    return Stream()


@pytest.fixture
def project(tmp_path, stream):
    items, features = stream.take(240)
    with Project.create(tmp_path / "job", items, CLASSES, features, none_of_these=True, on_warning=bool) as project:
        project.decide(stream.labels(items["item"][:90]), sampled=True)
        yield project


def test_an_unseen_class_is_flagged_and_an_ordinary_addition_is_not(create, stream):
    items, features = stream.take(240)
    project = create(items, CLASSES, features)
    assert project.additions().columns[:4].tolist() == ["number", "time", "items", "estimated_accuracy"]
    project.decide(stream.labels(items["item"][:90]))
    project.add(*stream.take(60))
    project.add(*(mixed := stream.take(60, unseen=20)))
    project.add(*mixed)
    ordinary, changed = project.additions().itertuples()
    assert (ordinary.number, ordinary.drift, changed.number, changed.drift) == (1, False, 2, True)
    assert ordinary.low > 0.9
    assert changed.low < 2 / 3 < changed.high < 0.95
    assert changed.estimated_accuracy == pytest.approx(2 / 3, abs=0.1)
    status = project.status()
    assert [(own.addition, own.kind) for own in status.notices] == [(2, "unlike")]
    assert next_step(status).page == "clusters"
    assert "unlike the earlier ones" in attention(status)[0]

    project.dismiss_addition(2)
    assert not project.status().notices
    project.dismiss_addition(2, undo=True)
    group = project.clusters().query("cluster == 1")
    assert set(group["reason"]) == {"unlike"}
    assert set(stream.labels(group["item"]).values()) == {NEW_CLASS}
    project.add_class(NEW_CLASS, items=group["item"][:8])
    assert project.additions()["estimated_accuracy"][1] > 0.85
    project.add_class("owl")  # which reopens the labels that were given before
    project.refit()
    assert not project.status().notices
    with pytest.raises(NotFound, match="no addition 3"):
        project.dismiss_addition(3)


def test_a_group_can_be_given_to_a_class_that_is_there(project, stream):
    project.add(*stream.take(60, unseen=20))
    items = project.clusters().query("cluster == 1")["item"]
    project.add_class("Dog", items=items)
    assert set(project.labels().set_index("item").loc[items, "label"]) == {"dog"}
    assert project.status().questions[0].classes == [*CLASSES, "none of these"]
    assert not project.status().notices


def test_a_change_shows_until_it_is_settled_and_forced_votes_do_not_settle_it(project, stream):
    for _ in range(2):
        project.add(*(added := stream.take(60, unseen=20)))
        assert project.additions()["drift"].all()
    project.import_votes(added[0].assign(labeler="ann", label="cat"))
    project.refit()
    assert [own.addition for own in project.status().notices] == [2, 1]


def test_an_addition_is_compared_once_its_items_are_back(project, stream):
    project.add(*(added := stream.take(60, unseen=20)))
    project.remove(added[0]["item"])
    assert not project.additions()["drift"].any()
    project.put_back(added[0]["item"])
    assert project.additions()["drift"].all()


def test_more_of_a_known_class_is_a_shift_and_no_drift(project, stream):
    project.add(*stream.take(60, classes=["dog"]))
    (added,) = project.additions().itertuples()
    assert (added.drift, added.risen) == (False, "dog")
    assert added.class_shift == pytest.approx(2 / 3, abs=0.1)


def test_a_rise_in_none_of_these_needs_attention_across_small_additions(project, stream):
    for day in range(3):
        project.add(*(added := stream.take(5)))
        project.decide(dict.fromkeys(added[0]["item"][:1], "none of these"))
        assert project.additions()["none_of_these"].tolist() == [1] * (day + 1)
        assert [(own.kind, own.items) for own in project.status().notices] == [("none", 3)] * (day == 2)


def test_a_labeler_who_says_none_of_these_is_heard_and_not_paused(project, stream):
    earlier = pd.DataFrame(list(stream.truth.items())[90:], columns=["item", "label"])
    for name in ("ann", "bob", "cy"):
        project.import_votes(earlier.assign(labeler=name))
    project.add(*(added := stream.take(120, unseen=40)))
    unseen = [item for item, label in stream.labels(added[0]["item"]).items() if label == NEW_CLASS]
    project.import_votes(pd.DataFrame({"item": unseen, "labeler": "ann", "label": "none of these"}))
    project.refit()
    assert {own.kind: own.items for own in project.status().notices}["none"] == 40
    findings = newest_results(project.storage).subproblems[0].findings
    assert findings.tested.tolist() == (findings.item < 240).tolist()
    project.add_class(NEW_CLASS, items=unseen[:8])
    project.refit()
    assert not project.status().notices


def test_a_few_random_items_go_to_people_first(project, stream):
    project.invite("ann")
    project.add(*(added := stream.take(50)))
    project.refit()
    with project.storage.database.reading() as tx:
        sample, (worklist,) = additions.newest(tx).sample, snapshots.read_worklists(tx).values()
    assert len(set(sample)) == 8
    assert list(worklist.ranked)[:8] == sample
    queued = [item.name for item in project.call(TakeFromQueue, goal="mend", count=8).items]
    assert queued == added[0]["item"].to_numpy()[np.array(sample) - 240].tolist()


def test_items_that_come_before_any_answer_raise_no_alarm(tmp_path, stream):
    items, features = stream.take(120)
    with Project.create(tmp_path / "job", items, CLASSES, features) as project:
        project.add(*stream.take(60, unseen=30))
        (added,) = project.additions().itertuples()
        assert added.drift
        assert pd.isna(added.estimated_accuracy)
        assert not project.status().notices


def test_a_project_without_features_lists_its_additions(tmp_path, stream):
    items = stream.take(60)[0]
    with Project.create(tmp_path / "job", items, CLASSES, on_warning=bool) as project:
        project.decide(stream.labels(items["item"][:9]))
        project.add(stream.take(9)[0])
        assert project.additions()[["items", "drift"]].values.tolist() == [[9, False]]
