"""Several questions, multi-label ones, and changing classes."""

import io

import numpy as np
import pytest
from support.crew import (
    decide,
    join,
    labelers_of,
    labels_of,
    live_votes,
    names_by_key,
    pay_of,
    table_of,
    vote_rightly,
    worker_of,
)
from support.data import CLASSES, blobs, true_class

from crewlabel import load_model
from crewlabel.errors import InputError
from crewlabel.formats.tables.writing import write_table
from crewlabel.project.exchange.exporting import model_for
from crewlabel.project.exchange.importing import import_votes, read_audit_answers
from crewlabel.project.folder.creating import QuestionPlan
from crewlabel.project.labelers import labeling
from crewlabel.project.labelers.pausing import read_report
from crewlabel.project.review import auditing
from crewlabel.project.review.decisions import read_examples, set_examples
from crewlabel.project.settings.classes import add_class, merge_class, rename_class
from crewlabel.worker.state import read_state

TRAITS = QuestionPlan("traits", ["furry", "barks"], kind="multi_label")
TRUE_TRAITS = {"cat": ["furry"], "dog": ["furry", "barks"], "bird": []}


def truth(name):
    return {"label": true_class(name), "traits": TRUE_TRAITS[true_class(name)]}


def vote(project, labeler, count, answers=truth):
    names = names_by_key(project)
    for lease in labeling.claim(project, labeler, count).leases:
        labeling.submit(project, labeler, lease.name, answers(names[lease.key]))


@pytest.mark.parametrize("strategy", ["pooled", "cal"])
def test_two_questions_in_one_pass_give_labels_and_models(project_maker, strategy, tmp_path):
    project = project_maker(90, questions=[TRAITS], strategy=strategy)
    for labeler in join(project, "ann", "bob", "cy"):
        vote(project, labeler, 15)
        labels = labels_of(project)
    assert labels["question"].tolist() == ["label", "traits"] * 90
    assert np.mean([row.label == truth(row.item)[row.question] for row in labels.itertuples()]) > 0.9
    assert pay_of(project)["votes"].tolist() == [15] * 3
    both = model_for(project, worker_of(project), None).predict(np.eye(3, 8))
    assert both.to_dict("list") == {"label": CLASSES, "traits": [TRUE_TRAITS[name] for name in CLASSES]}
    model_for(project, worker_of(project), "traits").save(tmp_path / "model.npz")
    assert load_model(tmp_path / "model.npz").predict(np.eye(3, 8)).tolist() == [TRUE_TRAITS[name] for name in CLASSES]


def test_votes_with_lists_come_back_from_their_export(make_project, project_maker, tmp_path):
    first, second = make_project(9, questions=[TRAITS]), project_maker(9, questions=[TRAITS])
    vote(first, join(first, "ann")[0], 9)
    write_table(table_of(first, "votes").whole(), file := io.BytesIO(), "csv")
    assert b'"[""furry"", ""barks""]"' in file.getvalue()
    (tmp_path / "votes.csv").write_bytes(file.getvalue())
    assert import_votes(second, [tmp_path / "votes.csv"]).new == 9
    assert live_votes(second) == live_votes(first)
    (tmp_path / "votes.csv").write_text("item,labeler,label,question\ni000,ann,Barks,traits\n")
    import_votes(second, [tmp_path / "votes.csv"])
    assert table_of(second, "votes").whole().query("item == 'i000'")["label"].tolist() == ["cat", ["barks"]]


def test_carelessness_in_one_question_costs_the_one_reputation(project_maker):
    project = project_maker(90, questions=[TRAITS])
    *careful, lazy = join(project, "ann", "bob", "cy", "lazy")
    for labeler in careful:
        vote(project, labeler, 30)
    vote(project, lazy, 40, lambda name: truth(name) | {"traits": []})
    assert labelers_of(project)["status"].tolist() == ["active"] * 3 + ["paused"]
    assert read_report(project, "lazy").evidence.about.startswith("traits: ")


def test_selection_follows_the_question_that_is_in_doubt(project_maker):
    project = project_maker(150, questions=[QuestionPlan("side", ["left", "right"])], settings={"careless": "off"})
    side = blobs(150)[0][:, 5]
    for row in range(150):  # the first question is settled; the second only far from its border
        answers = {"label": CLASSES[row % 3]}
        if abs(side[row]) > 0.2 or (row % 2 and abs(side[row]) > 0.1):
            answers["side"] = "left" if side[row] < 0 else "right"
        decide(project, [f"i{row:03}"], answers)
    (ann,) = join(project, "ann")
    doubt = labels_of(project).query("question == 'side' and source != 'owner'").set_index("key")["confidence"]
    asked = [lease.key for lease in labeling.claim(project, ann, 10).leases]
    assert doubt[asked].mean() < doubt.mean()


def test_an_audit_scores_each_question(project_maker):
    project = project_maker(60, questions=[TRAITS])
    vote(project, join(project, "ann")[0], 40)
    labels = labels_of(project).set_index(["item", "question"])["label"]
    auditing.start_audit(project, worker_of(project), 20)
    names = [item.name for item, _ in auditing.open_sample(project)]
    answers = {name: {"label": labels[name, "label"], "traits": ["barks", "furry"]} for name in names}
    label, traits = auditing.answer_audit(project, answers).scores
    assert (label.overall.right, traits.overall.right) == (20, sum(len(labels[name, "traits"]) == 2 for name in names))
    assert traits.classes["furry"].right == traits.classes["furry"].size


def test_renaming_and_merging_lose_no_vote_and_a_merge_can_be_undone(make_project):
    project = make_project(9)
    (ann,) = join(project, "ann")
    vote_rightly(project, ann, 8)
    set_examples(project, ["i002"], None, "bird", shown=True)
    rename_class(project, None, "cat", "kitten")
    merge_class(project, None, "bird", "dog")
    vote_rightly(project, ann, 1)  # as a page that was open before would, by the old names
    assert project.questions[0].classes == ("kitten", "dog")
    assert labels_of(project)["label"].tolist() == ["kitten", "dog", "dog"] * 3
    set_examples(project, ["i001"], None, "dog", shown=True)
    decide(project, ["i002"], {"label": "dog"})
    assert [example.label for example in read_examples(project)] == ["dog", "dog"]
    decide(project, ["i002"], {"label": None})
    add_class(project, None, "bird")
    add_class(project, None, "cat")
    assert labels_of(project)["label"].tolist() == ["kitten", "dog", "bird"] * 3
    assert {label for _, label, _ in live_votes(project)} == {"kitten", "dog", "bird"}


def test_earlier_votes_say_nothing_of_a_class_added_to_a_multi_label_question(project_maker):
    project = project_maker(9, classes=[], questions=[TRAITS])
    (ann,) = join(project, "ann")
    vote(project, ann, 4, lambda name: {"traits": []})
    add_class(project, None, "flies")
    vote(project, ann, 2, lambda name: {"traits": []})
    assert [len(subproblem.record.votes) for subproblem in read_state(project).subproblems[0]] == [6, 6, 2]


@pytest.mark.parametrize(
    ("change", "names", "message"),
    [
        (add_class, ["Cat"], "are the same"),
        (rename_class, ["cat", "dog"], "are the same"),
        (rename_class, ["cow", "ox"], "no class 'cow'"),
        (merge_class, ["cat", "cat"], "into itself"),
        (merge_class, ["cat", "dog"], "needs 2 or more classes"),
    ],
)
def test_senseless_changes_are_refused(project_maker, change, names, message):
    project = project_maker(3, classes=["cat", "dog"])
    with pytest.raises(InputError, match=message):
        change(project, None, *names)
    assert project.questions[0].classes == ("cat", "dog")


def test_the_owners_list_is_no_longer_final_once_a_class_is_added(make_project):
    project = make_project(3, classes=[], questions=[TRAITS])
    (ann,) = join(project, "ann")
    decide(project, ["i000", "i001", "i002"], {"traits": ["furry"]})
    assert labeling.claim(project, ann, 3).state == "done"
    add_class(project, None, "flies")
    decide(project, ["i000"], {"traits": ["furry"]})
    labels = labels_of(project)
    assert (labels["source"].tolist(), labels["label"].str[0].tolist()) == (["owner", "model", "model"], ["furry"] * 3)
    assert len(labeling.claim(project, ann, 3).leases) == 2


def test_an_audit_leaves_earlier_labels_and_a_half_filled_item_is_pointed_out(project_maker, tmp_path):
    project = project_maker(1, questions=[TRAITS])
    decide(project, ["i000"], {"label": "cat"})
    auditing.start_audit(project, worker_of(project), 1)
    (tmp_path / "a.csv").write_text("item,label,question\ni000,dog,label\ni000,,traits\n")
    with pytest.raises(InputError, match=r"lines 3 have no label.*\[\]"):
        read_audit_answers(project, tmp_path / "a.csv")
    auditing.answer_audit(project, {"i000": {"label": "dog", "traits": []}})
    assert labels_of(project)["label"].tolist() == ["cat", []]
