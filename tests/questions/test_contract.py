"""What every kind of question must do. A line in `QUESTION_KINDS` puts a kind under these tests.

They also run on kinds that only the tests have, which shows that no other code needs to know a kind.
"""

import json
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.added_kinds import Shortlist, TopTwo, shortest_answer
from support.chat_server import completion, item_in
from support.crew import join, names_by_key
from support.data import CLASSES, texts, true_class
from typer.testing import CliRunner

import crewlabel
from crewlabel import InputError, Project
from crewlabel.cli import app
from crewlabel.library.model import kind_of
from crewlabel.project.folder.creating import QuestionPlan
from crewlabel.project.labelers import labeling
from crewlabel.project.review.bulk_actions import apply_action
from crewlabel.questions import QUESTION_KINDS


@pytest.fixture(params=[*QUESTION_KINDS.values(), Shortlist(), TopTwo()], ids=lambda kind: kind.name)
def kind(request, monkeypatch):
    monkeypatch.setitem(QUESTION_KINDS, request.param.name, request.param)
    return request.param


@pytest.fixture
def storage(kind, project_maker):
    return project_maker(30, classes=[], questions=[QuestionPlan("asked", CLASSES, kind.name)])


@pytest.fixture
def project(storage):
    with Project.open(storage.folder, on_warning=lambda _: None) as opened:
        yield opened


def answer_with(kind, name):
    return kind.answer_of(shortest_answer(kind, name, CLASSES))


def true_answers(kind, names):
    return pd.Series([answer_with(kind, true_class(name)) for name in names], list(names))


def cell_of(answer):
    return answer if isinstance(answer, str) else json.dumps(answer)


def test_each_has_its_own_keyword_option_and_title():
    for member in ("keyword", "option", "title"):
        assert len({getattr(kind, member) for kind in QUESTION_KINDS.values()}) == len(QUESTION_KINDS)


@pytest.mark.parametrize("kind", QUESTION_KINDS.values(), ids=QUESTION_KINDS)
def test_it_has_a_widget(kind):
    widget = Path(crewlabel.__file__).with_name("web") / f"static/questions/{kind.name}.js"
    assert f"QUESTION_WIDGETS.{kind.name} =" in widget.read_text()


def test_an_answer_keeps_its_classes_in_every_form(kind):
    named = [shortest_answer(kind, name, CLASSES) for name in CLASSES]
    answers = [kind.answer_of(names) for names in named]
    assert [kind.classes_in(answer) for answer in answers] == named
    assert {type(answer) for answer in answers} == {kind.answer_type}
    assert [kind.classes_in_cell(cell_of(answer), CLASSES) for answer in answers] == named
    assert (kind.classes_in([]) == []) == (kind.not_applicable is None)
    assert kind.classes_in_cell("a|b", ["a|b", "a", "b"]) == ["a|b"]
    assert [kind.classes_in(wrong) for wrong in (None, 3, [3], {"cat": True})] == [None] * 4
    labels = kind.label_array([list(map(CLASSES.index, names)) for names in named], 3)
    assert kind.answers(labels, CLASSES).tolist() == answers
    assert kind.has_class(labels, 1).tolist() == [CLASSES[1] in names for names in named]


def test_votes_become_labels_a_model_and_an_audit(kind, storage, project, tmp_path):
    names = names_by_key(storage)
    for labeler in join(storage, "ann", "bob", "cy"):
        for lease in labeling.claim(storage, labeler, 20).leases:
            labeling.submit(storage, labeler, lease.name, {"asked": answer_with(kind, true_class(names[lease.key]))})
    labels = project.labels(probabilities=True).set_index("item")
    truth = true_answers(kind, labels.index)
    assert labels["label"].tolist() == truth.tolist()
    chosen, confidence = kind.likeliest(labels.filter(like="p_").to_numpy())
    assert kind.answers(chosen, CLASSES).tolist() == truth.tolist()
    np.testing.assert_allclose(confidence, labels["confidence"])
    assert len(project.evidence("ann").evidence.classes) == kind.choices(3)

    project.export(tmp_path / "model.npz", "model")
    model = crewlabel.load_model(tmp_path / "model.npz")
    assert (kind_of(model), model.predict(np.eye(3, 8)).tolist()) == (kind, truth.tolist()[:3])
    project.start_audit(5)
    assert project.answer_audit(truth[project.audit_items()]).scores[0].overall.right == 5


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_votes_are_imported_and_come_back_from_every_table(kind, project, tmp_path, suffix):
    truth = true_answers(kind, project.labels()["item"])
    votes = pd.DataFrame({"item": truth.index, "labeler": "ann", "label": truth.map(cell_of).tolist()})
    assert project.import_votes(votes).new == 30
    assert project.votes()["label"].tolist() == truth.tolist()
    for wide in (False, True):
        project.export(path := tmp_path / f"votes{wide}.{suffix}", "votes", wide=wide)
        again = project.import_votes(path, wide=wide)
        assert (again.new, again.known) == (0, 30)


def test_labels_go_to_label_studio(kind, project, tmp_path):
    project.decide({"i000": answer_with(kind, "dog")})
    project.export(tmp_path / "tasks.json", format="label-studio")
    (result,) = json.loads((tmp_path / "tasks.json").read_text())[0]["predictions"][0]["result"]
    assert (result["from_name"], result["value"]) == ("asked", {"choices": shortest_answer(kind, "dog", CLASSES)})


def test_a_table_of_predictions_gives_labels(kind, project):
    truth = true_answers(kind, project.labels()["item"])
    project.add_machine("mine", pd.DataFrame({"item": truth.index, "label": truth.map(cell_of).tolist()}))
    assert project.labels(machines=True)["machine_mine"].tolist() == truth.tolist()


def test_a_language_model_is_told_the_form_of_an_answer_and_gives_labels(kind, endpoint, tmp_path):
    def answer(request):
        (name,) = (name for name in CLASSES if name in item_in(request))
        return completion(json.dumps({"answer_1": "x", "answer_2": answer_with(kind, name)}))

    endpoint.answer = answer
    with Project.create(tmp_path / "job", texts(6), ["x", "y"], encoder="none", on_warning=lambda _: None) as project:
        project.add_question("asked", CLASSES, kind.name)
        project.add_machine("gpt", llm="tiny", endpoint="mock")
        labels = project.labels(question="asked", machines=True)
    assert labels["machine_gpt"].tolist() == true_answers(kind, labels["item"]).tolist()
    request = endpoint.requests[0]
    assert kind.wanted in request["messages"][0]["content"]
    assert request["response_format"]["json_schema"]["schema"]["properties"]["answer_2"] == kind.json_schema(CLASSES)


def test_python_and_the_command_make_a_project_with_it(kind, tmp_path):
    texts(3).to_csv(items := tmp_path / "items.csv", index=False)
    Project.create(
        tmp_path / "python", items, encoder="none", on_warning=print, **{kind.keyword: {"q": CLASSES}}
    ).close()
    option = f"--{kind.option.replace('_', '-')}"
    arguments = ["init", str(tmp_path / "command"), "--items", str(items), "--encoder", "none", option, "q=a,b,c"]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    for name in ("python", "command"):
        with Project.open(tmp_path / name) as project:
            assert [(each.question, each.kind) for each in project.status().questions] == [("q", kind.name)]


def test_it_can_rest_on_a_condition(kind, project):
    project.add_question("further", ["x", "y", "z"], kind.name, only_if={"asked": "cat"})
    project.decide({"i001": answer_with(kind, "dog")}, question="asked")
    implied = project.labels(question="further").set_index("item")["label"]["i001"]
    assert implied == kind.answer_of([kind.not_applicable] if kind.not_applicable else [])


def test_one_class_can_have_examples_and_find_items(kind, project):
    project.decide({"i001": answer_with(kind, "dog")})
    project.show_examples("dog", "i001")
    assert project.examples()["item"].tolist() == project.items(label="dog", show="owner")["item"].tolist() == ["i001"]


def test_what_is_stored_stays_an_answer_when_a_class_is_merged(kind, project):
    project.decide({f"i00{number}": answer_with(kind, name) for number, name in enumerate(CLASSES)})
    with nullcontext() if kind.can_drop else pytest.raises(InputError, match="can lose no class"):
        project.merge_class("cat", "dog")
    assert None not in map(kind.classes_in, project.labels()["label"][:3])


def test_a_lone_rating_is_not_taken_toward_the_middle():
    votes = pd.DataFrame({"item": range(200), "labeler": "ann", "label": [1, 2, 3, 4, 5] * 40})
    assert crewlabel.aggregate(votes, ratings={"stars": [1, 2, 3, 4, 5]}).labels["label"].equals(votes["label"])


@pytest.mark.parametrize("kind", [Shortlist()], indirect=True)
def test_an_answer_that_the_kind_refuses_gets_in_by_no_way(kind, storage, project):
    table = pd.DataFrame({"item": ["i000"], "labeler": "ann", "label": "|".join(CLASSES)})
    (labeler,) = join(storage, "bob")
    (lease,) = labeling.claim(storage, labeler, 1).leases
    project.decide({"i000": CLASSES[:2]})
    for way in (
        lambda: labeling.submit(storage, labeler, lease.name, {"asked": CLASSES}).counted,
        lambda: project.decide({"i000": CLASSES}),
        lambda: project.import_votes(table),
        lambda: project.add_machine("mine", table.drop(columns="labeler")),
        lambda: apply_action(storage, "add-class", ["i000"], CLASSES[2]),
    ):
        with pytest.raises(InputError, match="a list of up to two"):
            way()
