"""A language model that is asked about pairs, in both orders and with reasons."""

import json
from collections import Counter
from itertools import product

import numpy as np
import pytest
from support.chat_server import DROP, failure, sides_in, verdict
from support.mock_judge import by_quality, pairs, winners

from crewlabel import Project
from crewlabel.engine.both_orders import joined
from crewlabel.engine.question import ClassDetails, Question
from crewlabel.project.review.leanings import read_leanings
from crewlabel.project.written.listing import written_answers
from crewlabel.questions import QUESTION_KINDS


@pytest.fixture
def create(tmp_path):
    made = []

    def create(classes=None, **options):
        options = {"encoder": "none", "on_warning": lambda _: None} | options
        made.append(Project.create(tmp_path / "job", pairs(8), classes, **options))
        return made[-1]

    yield create
    made[0].close()


def judge(project, **options):
    return project.add_machine("judge", llm="tiny", endpoint="mock", **options)


def leanings(project):
    found = (own for own in read_leanings(project.storage) if own.source == "machine" and own.toward != "longer")
    return [(own.toward, own.answers, own.proportion) for own in found]


def reasons(project, question=None):
    with project.storage.database.reading() as tx:
        return [own for _, own in written_answers(tx, question)]


def test_both_orders_are_asked_and_paid_for_and_the_reason_is_that_of_the_items_own(create, endpoint):
    project, endpoint.answer = create(), by_quality
    usage = judge(project, limit=6, prices=(2, 10)).usage
    assert (usage.asked, usage.tokens_per_thousand) == (6, 200_000)
    assert (usage.cost_per_thousand, usage.cost) == pytest.approx((0.56, 12 * 0.00028))
    shown = Counter(map(sides_in, endpoint.requests))
    assert (len(shown), shown) == (12, Counter(sides[::-1] for sides in shown))
    assert not any(name in json.dumps(endpoint.requests) for name in ("ada", "babbage"))

    trial = project.machine_trial("judge")
    assert trial["label"].tolist() == trial["item"].map(winners(8)).tolist()
    assert trial["reason"].tolist() == [f"{side.upper()} is the good one." for side in trial["label"]]
    assert leanings(project) == [("first", 12, 0.5)]
    listed = {(own.item, own.text, own.labeler, own.question, own.source) for own in reasons(project, "reason")}
    assert listed == {(own.item, own.reason, "judge", "reason", "machine") for own in trial.itertuples()}
    project.remove_machine("judge")
    assert reasons(project) == []


def test_reasons_are_listed_under_the_projects_own_question_for_them(create, endpoint):
    project, endpoint.answer = create(written=["a better reply", "Why?"]), by_quality
    judge(project, limit=1)
    assert [own.question for own in reasons(project)] == ["Why?"]


@pytest.mark.parametrize("with_chances", [False, True])
@pytest.mark.parametrize(("classes", "label"), [(None, "tie"), (["a", "b"], None)])
def test_a_judge_that_always_picks_the_first_has_no_preference(create, endpoint, classes, label, with_chances):
    def first(request):
        sure = 0.99 if "good" in sides_in(request)[0] else 0.6
        return verdict("a", chances={"a": sure, "b": 1 - sure} if with_chances else None)

    project, endpoint.answer = create(classes), first
    status = judge(project, reasons=False)
    assert (status.problem, status.unanswered, len(endpoint.requests)) == (None, 0, 16)
    trial, labels = project.machine_trial("judge"), project.labels(machines=True, probabilities=True)
    for said in (trial["label"], labels["machine_judge"], labels["label"]):
        assert said.dropna().tolist() == [label] * 8 * bool(label)
    assert trial["contradicts"].all()
    np.testing.assert_allclose(labels["p_a"], labels["p_b"], atol=1e-4)
    assert leanings(project) == [("first", 16, 1)]


@pytest.mark.parametrize(
    ("kind", "classes"),
    [
        ("single_choice", ("a", "tie", "b")),
        ("single_choice", ("both bad", "tie", "b", "a")),
        ("rating", ("a much better", "a better", "the same", "b better", "b much better")),
        ("multi_label", ("a is rude", "b is rude", "off topic")),
    ],
)
def test_a_mirrored_pair_gets_the_mirrored_answer(kind, classes):
    kind, details = QUESTION_KINDS[kind], (ClassDetails(),) * len(classes)
    question = Question(0, "label", kind, classes, (), {}, {}, details, compares=True)
    for picks in product(range(len(classes)), repeat=2):
        own, swapped = (kind.scores_of([each], 0.85, len(classes)) for each in picks)
        scores = np.array([joined(question, own, swapped), joined(question, swapped, own)], dtype=np.float32)
        labels = kind.likeliest(scores)[0]
        named = np.array([kind.has_class(labels, number) for number in range(len(classes))])
        assert named[:, 0].tolist() == named[question.mirror, 1].tolist()
        assert picks[0] != picks[1] or not named[question.sides != 0].any()


@pytest.mark.parametrize(("reasons", "confidence"), [(False, 0.999), (True, 0.85)])
def test_the_certainty_of_an_answer_after_a_reason_is_not_believed(create, endpoint, reasons, confidence):
    project = create()
    endpoint.answer = lambda _: verdict("tie", reasons and "Alike.", {"tie": 0.999, "a": 0.001})
    judge(project, reasons=reasons, limit=1)
    assert project.machine_trial("judge")["confidence"].tolist() == [pytest.approx(confidence)]
    fields = endpoint.requests[0]["response_format"]["json_schema"]["schema"]["required"]
    assert fields == ["reason"] * reasons + ["answer_1"]


def test_an_example_has_the_label_of_the_order_that_it_is_shown_in(create, endpoint):
    project, endpoint.answer = create(), by_quality
    project.show_examples("b", "p001")
    judge(project, limit=1)
    for request in endpoint.requests:
        example = request["messages"][1]["content"].partition("The item to label:")[0]
        assert example.startswith('An example of "b"')
        assert '"B: Reply":\n"A good reply to p001."' in example


def test_a_stop_between_the_two_orders_loses_nothing_and_repeats_nothing(create, endpoint):
    project = create()
    endpoint.answer = lambda request: by_quality(request) if len(endpoint.requests) == 1 else failure(402, "No credit.")
    assert "No credit." in judge(project, limit=1, prices=(2, 10)).problem
    endpoint.answer = by_quality
    status = project.run_machine("judge")
    assert (status.usage.asked, status.unanswered, status.usage.cost) == (1, 0, pytest.approx(2 * 0.00028))
    own, refused, swapped = map(sides_in, endpoint.requests)
    assert own[::-1] == refused == swapped
    (said,) = project.machine_trial("judge").itertuples()
    assert (said.label, said.reason[0]) == (winners(8)[said.item], winners(8)[said.item].upper())


@pytest.mark.parametrize("lost", [1, 2])
def test_one_order_alone_is_no_answer(create, endpoint, lost):
    project = create()
    endpoint.answer = lambda request: DROP if len(endpoint.requests) == lost else by_quality(request)
    assert (judge(project, limit=1).unanswered, len(endpoint.requests)) == (1, lost)
    assert project.machine_trial("judge")["label"].isna().all()


@pytest.mark.parametrize(
    ("classes", "instructions", "is_told"),
    [(None, None, True), (None, "Choose the ruder one.", False), (["A is ruder", "B is ruder"], None, False)],
)
def test_a_judge_is_asked_for_the_better_side_unless_the_owner_asks_for_another(
    create, endpoint, classes, instructions, is_told
):
    endpoint.answer = by_quality
    create(classes, instructions=instructions).add_machine("judge", llm="tiny", endpoint="mock", limit=1)
    assert ("Choose the better side" in endpoint.requests[0]["messages"][0]["content"]) == is_told
