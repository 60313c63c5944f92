"""Ratings, multi-label answers, several questions and conditions in `Learner` and `aggregate`."""

import numpy as np
import pandas as pd
import pytest
from support.data import CLASSES, blobs

from crewlabel import InputError, Learner, aggregate

FEATURES = blobs(60)[0]
ASKED = {"questions": {"breed": ["pug", "collie"]}, "multi_label": {"tags": ["wet", "asleep"]}}
ONLY_DOGS = {"breed": {"label": "dog"}}


def answers(row):
    breed = {"breed": "pug"} if row % 3 == 1 else {}
    return {"label": CLASSES[row % 3], "tags": ["wet", "asleep"][: row % 3], **breed}


def several(**options):
    return Learner(FEATURES, CLASSES, **ASKED, only_if=ONLY_DOGS, **options)


def table(*rows):
    return pd.DataFrame(rows, columns=["item", "labeler", "label", "question"][: len(rows[0])])


@pytest.mark.parametrize("strategy", ["pooled", "cal"])
def test_a_learner_asks_and_learns_several_questions_at_once(strategy):
    learner = several(labelers=["ann", "bob"], strategy=strategy)
    for _ in range(10):
        for name in ("ann", "bob"):
            row = learner.ask(name)
            learner.tell(name, row, answers(row))
        learner.refit()
    labels = learner.labels()
    assert labels["question"].tolist() == ["label", "tags", "breed"] * 60
    expected = [({"breed": "not applicable"} | answers(row))[name] for row, name in labels[["item", "question"]].values]
    assert np.mean([own == true for own, true in zip(labels["label"], expected, strict=True)]) > 0.9
    assert learner.labelers()["votes"].tolist() == [10, 10]
    own = learner.own_probabilities("tags")
    assert [list(chances) for chances in own.values()] == [["wet", "asleep"]] * 2 * (strategy == "cal")


def test_an_answer_replaces_only_that_on_its_own_question():
    learner = several()
    learner.tell("ann", 1, answers(1))
    learner.tell("ann", 1, [], question="tags")
    learner.tell("ann", 1, {"breed": None})
    assert learner.labels().query("item == 1")["votes"].tolist() == [1, 1, 0]
    assert learner.labels("tags")["label"][1] == []
    learner.tell("ann", 1, None)
    assert learner.labels()["votes"].sum() == 0


def test_an_item_is_asked_about_until_the_owner_has_decided_every_question_that_applies():
    learner = several(careless="off")
    learner.decide(0, {"label": "cat", "tags": []})
    learner.decide(1, {"label": "dog", "tags": []})
    assert [learner.ask("ann", among=[0, 1]) for _ in range(2)] == [1, None]
    assert learner.labels("breed").loc[0, ["label", "source"]].tolist() == ["not applicable", "owner"]
    learner.decide(0, "not applicable", "breed")
    learner.decide(0, "dog", "label")
    assert learner.labels("breed")["source"][0] != "owner"


def test_a_certificate_covers_every_question():
    learner = several(target=0.8)
    while rows := learner.owner_queue(15):
        for row in rows:
            learner.decide(row, answers(row))
    certificate = learner.certificate()
    assert [claim.question for claim in certificate.claims] == ["label", "tags", "breed"]
    assert min(claim.bound for claim in certificate.claims) >= 0.8
    assert certificate.matches(learner.labels())


def test_a_machine_is_added_question_by_question():
    learner, rows = several(), range(60)
    learner.add_machine("model", pd.DataFrame({"item": rows, "label": [CLASSES[row % 3] for row in rows]}), "label")
    learner.add_machine("model", pd.DataFrame({"item": rows[:30], "p_wet": 0.9}), "tags")
    assert learner.machines()[["question", "items"]].to_numpy().tolist() == [["label", 60], ["tags", 30]]


def test_a_rating_is_the_step_nearest_to_the_expected_one():
    votes = table(*((item, name, stars) for item in range(9) for name, stars in [("ann", 1), ("bob", 5)]))
    votes.loc[votes["item"] % 2 == 1, "label"] = 6 - votes["label"]
    assert set(aggregate(votes).labels["label"]) <= {1, 5}
    rated = aggregate(votes, ratings={"stars": range(1, 6)})
    assert rated.labels[["label", "question"]].drop_duplicates().to_numpy().tolist() == [[3, "stars"]]
    assert list(rated.probabilities) == list(rated.estimate.classes) == [1, 2, 3, 4, 5]


def test_questions_that_are_not_declared_are_read_from_the_votes():
    rows = [(row, name, own, asked) for row in range(30) for name in "ab" for asked, own in answers(row).items()]
    result = aggregate(table(*rows), only_if=ONLY_DOGS)
    assert result.labels["label"][:6].tolist() == ["cat", [], "not applicable", "dog", ["wet"], "pug"]
    assert list(result.for_question("tags").probabilities) == ["asleep", "wet"]
    with pytest.raises(InputError, match="The questions are 'label', 'tags'") as refusal:
        print(result.estimate)
    assert refusal.value.code == "ambiguous_question"


@pytest.mark.parametrize("cell", [["wet", "asleep"], ("asleep", "wet"), "wet|asleep", '["wet", "asleep"]'])
def test_a_multi_label_answer_may_be_a_list_or_a_tables_cell(cell):
    result = aggregate(table(("a", "ann", cell), ("b", "ann", "wet")), multi_label=ASKED["multi_label"])
    assert result.labels["label"].tolist() == [["wet", "asleep"], ["wet"]]


def test_a_declared_question_without_any_answer_gets_a_warning_and_no_labels():
    with pytest.warns(UserWarning, match="No vote is on 'stras', but on 'stars'"):
        result = aggregate(table(("a", "ann", 1, "stars"), ("b", "ann", 2, "stars")), ratings={"stras": [1, 2]})
    assert result.for_question("stras").labels["source"].tolist() == ["none", "none"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Learner(FEATURES), "Nothing is asked"),
        (lambda: Learner(FEATURES, ratings=[1, 2]), "`ratings` must be a dict of classes by question"),
        (lambda: Learner(FEATURES, ratings={"stars": "1,2"}), r"`ratings\['stars'\]` must be a list"),
        (lambda: Learner(FEATURES, ratings={1: [1, 2]}), "cannot name a question"),
        (lambda: Learner(FEATURES, CLASSES, ratings={"label": [1, 2]}), "'label' is given twice"),
        (lambda: Learner(FEATURES, CLASSES, only_if="dog"), "must be a dict of conditions"),
        (lambda: Learner(FEATURES, CLASSES, only_if=ONLY_DOGS), "`only_if` names 'breed'"),
        (lambda: Learner(FEATURES, CLASSES, **ASKED, only_if={"breed": "dog"}), "names one earlier question"),
        (lambda: Learner(FEATURES, CLASSES, **ASKED, only_if={"breed": {"label": "cow"}}), "no class 'cow'"),
        (lambda: Learner(FEATURES, CLASSES, **ASKED, only_if={"breed": {"breed": "pug"}}), "rests on itself"),
        (lambda: several().tell("ann", 0, "cat"), "The questions are 'label'"),
        (lambda: several().tell("ann", 0, {"size": 1}), "no question 'size'"),
        (lambda: several().tell("ann", 0, ["cat"], "label"), "is no answer to 'label'. Give one of"),
        (lambda: several().add_machine("model", table((0, "", "cat"))), "a column `question`"),
        (lambda: several().add_machine("model", table((0, "", "cat", "size"))), "on the questions 'size'"),
        (lambda: aggregate(table(("a", "ann", 7)), ratings={"stars": [1, 2]}), "no class 7"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()
