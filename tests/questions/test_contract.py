"""What every kind of question must do. A line in `QUESTION_KINDS` puts a kind under these tests."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.crew import join, names_by_key
from support.data import CLASSES, true_class

import crewlabel
from crewlabel.client.local import LocalProject
from crewlabel.library.model import kind_of
from crewlabel.project.folder.creating import QuestionPlan
from crewlabel.project.labelers import labeling
from crewlabel.questions import QUESTION_KINDS

pytestmark = pytest.mark.parametrize("kind", QUESTION_KINDS.values(), ids=QUESTION_KINDS)


def test_it_has_a_widget(kind):
    widget = Path(crewlabel.__file__).with_name("web") / f"static/questions/{kind.name}.js"
    assert f"QUESTION_WIDGETS.{kind.name} =" in widget.read_text()


def test_an_answer_keeps_its_classes_in_every_form(kind):
    answers = [kind.answer_of([name]) for name in CLASSES]
    assert [kind.classes_in(answer) for answer in answers] == [[name] for name in CLASSES]
    assert [isinstance(answer, list) for answer in answers] == [kind.multiple] * 3
    assert kind.classes_in_cell("a|b", ["a|b", "a", "b"]) == ["a|b"]
    assert [kind.classes_in(wrong) for wrong in (None, 3, [3], {"cat": True})] == [None] * 4
    labels = kind.label_array([[0], [1], [2]], 3)
    assert kind.answers(labels, CLASSES).tolist() == answers
    assert kind.has_class(labels, 1).tolist() == [False, True, False]


def test_votes_become_labels_a_model_and_an_audit(kind, project_maker, tmp_path):
    storage = project_maker(30, classes=[], questions=[QuestionPlan("asked", CLASSES, kind.name)])
    project, names = LocalProject(storage), names_by_key(storage)
    for labeler in join(storage, "ann", "bob", "cy"):
        for lease in labeling.claim(storage, labeler, 20).leases:
            labeling.vote(storage, labeler, lease.name, {"asked": kind.answer_of([true_class(names[lease.key])])})
    labels = project.labels(probabilities=True).set_index("item")
    truth = pd.Series([kind.answer_of([true_class(name)]) for name in labels.index], labels.index)
    assert labels["label"].tolist() == truth.tolist()
    chosen, confidence = kind.likeliest(labels.filter(like="p_").to_numpy())
    assert kind.answers(chosen, CLASSES).tolist() == truth.tolist()
    np.testing.assert_allclose(confidence, labels["confidence"])
    assert len(project.evidence("ann").evidence.classes) == kind.choices(3)

    model = project.model()
    assert (kind_of(model), model.predict(np.eye(3, 8)).tolist()) == (kind, truth.tolist()[:3])
    project.start_audit(5)
    assert project.answer_audit(truth[project.audit_items()]).scores[0].overall.right == 5
    project.export(tmp_path / "votes.csv", "votes")
    assert project.import_votes(tmp_path / "votes.csv").known == 60
