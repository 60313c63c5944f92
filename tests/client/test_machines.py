import numpy as np
import pandas as pd
import pytest
from support.data import CLASSES, blobs, texts, true_class

from crewlabel import InputError, Learner, NotFound, Project

NAMES = [f"i{number:03}" for number in range(30)]
RIGHT = pd.DataFrame({"item": NAMES, "label": list(map(true_class, NAMES)), "confidence": 0.9})


def test_predictions_give_labels_and_are_no_votes(create, tmp_path):
    project = create()
    assert project.add_machine("gpt", RIGHT[:24]).kind == "predictions"
    labels = project.labels(machines=True)
    assert (labels["label"] == RIGHT["label"]).mean() > 0.9
    assert set(labels["source"]) == {"model"}
    assert labels["machine_gpt"].fillna("").tolist() == [*RIGHT["label"][:24], *[""] * 6]
    assert (len(project.votes()), len(project.labelers()), len(project.pay())) == (0, 0, 0)

    RIGHT[24:].to_csv(tmp_path / "more.csv", index=False)
    project.add_machine("gpt", tmp_path / "more.csv")
    project.import_votes(RIGHT.assign(labeler="ann"))
    (report,) = project.machines().itertuples()
    assert (report.machine, report.items, report.checked, report.accuracy > 0.8) == ("gpt", 30, 30, True)

    project.remove_machine("gpt")
    assert project.machines().empty
    assert project.add_machine("gpt", RIGHT[:1]).problem is None
    assert project.machines()["items"].tolist() == [1]


def test_predictions_last_through_changes_of_classes_and_a_backup(create, tmp_path):
    project = create(classes=[*CLASSES, "fowl"])
    project.add_machine("gpt", RIGHT.replace("bird", "fowl"))
    project.merge_class("fowl", "bird")
    project.rename_class("cat", "kitten")
    project.backup(tmp_path / "backup.zip")
    with Project.restore(tmp_path / "backup.zip", tmp_path / "restored") as restored:
        assert (
            restored.labels(machines=True)["machine_gpt"].tolist() == RIGHT["label"].replace("cat", "kitten").tolist()
        )


@pytest.mark.parametrize("classes", [CLASSES, None])
def test_a_machine_answers_several_questions_or_only_some(create, classes):
    project = create(classes=classes, multi_label={"tags": ["furry", "loud"]})
    tags = RIGHT["label"].map({"cat": ["furry"], "dog": ["furry", "loud"], "bird": []})
    project.add_machine("tagger", RIGHT.assign(label=tags), question="tags")
    project.add_machine("ear", pd.DataFrame({"item": NAMES, "question": "tags", "p_loud": tags.map(len) / 2.1}))
    labels = project.labels(machines=True)
    own = labels.query("question == 'tags'")
    assert own["label"].tolist() == own["machine_tagger"].tolist() == tags.tolist()
    assert labels.query("question == 'label'")["machine_tagger"].isna().all()
    assert project.machines()["question"].tolist() == ["tags", "tags"]


def test_a_classifier_can_be_a_machine(create):
    features, truth = blobs(90, seed=3)
    earlier = Learner(features, CLASSES)
    for row in range(60):
        earlier.decide(row, CLASSES[truth[row]])
    project = create()
    project.add_machine("earlier", earlier.model())
    assert (project.labels()["label"] == RIGHT["label"]).mean() > 0.9

    narrow = Learner(np.eye(3), CLASSES)
    narrow.decide(0, "cat")
    with pytest.raises(InputError, match="other features"):
        project.add_machine("narrow", narrow.model())


def test_a_language_model_runs_where_the_project_is(create, endpoint, warned):
    project = create(texts(30), features=None, encoder="none")
    assert project.add_machine("gpt", llm="tiny", endpoint="mock", prices=[1, 1]).usage.asked == 20
    assert "are sent to" in warned[-1]
    project.run_machine("gpt", 25)
    assert len(project.machine_trial("gpt")) == 20
    assert project.status().machines[0].usage.asked == 25

    project.decide(dict(zip(NAMES[:3], RIGHT["label"], strict=False)))
    versions = project.try_instructions("gpt", "Look closely.")
    assert (versions.draft, versions.scores[0].items, versions.changes) == ("Look closely.", 3, [])
    project.adopt_instructions("gpt")
    assert project.run_machine("gpt", again="outdated").outdated == len(project.machine_failures("gpt")) == 0
    project.try_instructions("gpt", "Guess.")
    project.drop_instructions("gpt")
    assert project.compare_instructions("gpt").draft is None


def test_a_refused_machine_leaves_nothing_behind(create):
    project = create()
    for call, kind, message in [
        (lambda: project.add_machine("gpt"), InputError, "exactly one source"),
        (lambda: project.add_machine("gpt", RIGHT, zero_shot=True), InputError, "no other source"),
        (lambda: project.add_machine("gpt", llm="tiny"), InputError, "exactly one source"),
        (lambda: project.add_machine("gpt", [1, 2]), InputError, "a DataFrame, a Model or a path"),
        (lambda: project.add_machine("", RIGHT), InputError, "cannot name a machine"),
        (lambda: project.add_machine("gpt", RIGHT.replace("dog", "cow")), InputError, "unknown labels 'cow'"),
        (lambda: project.add_machine("gpt", RIGHT.assign(question="size")), InputError, "no question 'size'"),
        (lambda: project.remove_machine("gpt"), NotFound, "no machine 'gpt'"),
    ]:
        with pytest.raises(kind, match=message):
            call()
    assert project.status().machines == []
