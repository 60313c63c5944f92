"""Machines in `Learner` and `aggregate`. The labelers are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from support.data import blobs

from crewlabel import InputError, Learner, aggregate
from crewlabel.study.crowds import careful_crowd
from crewlabel.study.simulation import simulate

FEATURES, TRUTH = blobs(480, 4, noise=0.35)
CROWD = careful_crowd(6, 0.05, 0.15)


def answers(labels, confidence=0.95):
    return pd.DataFrame({"item": range(len(labels)), "label": labels, "confidence": confidence})


def scores(logits):
    return pd.DataFrame(softmax(logits, axis=1)).add_prefix("p_").reset_index(names="item")


def mostly_right(error=0.1, seed=1):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(len(TRUTH)) < error, (TRUTH + rng.integers(1, 4, len(TRUTH))) % 4, TRUTH)


def learner_with(votes=0, features=FEATURES, **machines):
    learner = Learner(features, range(4), [member.name for member in CROWD], careless="off")
    for name, predictions in machines.items():
        learner.add_machine(name, predictions)
    list(simulate(learner, CROWD, TRUTH.tolist(), [votes], seed=0))
    return learner


def right(learner, truth=TRUTH):
    return (learner.labels()["label"] == truth).mean()


@pytest.mark.parametrize("features", [FEATURES, FEATURES[:, :0]], ids=["features", "none"])
def test_a_machine_labels_everything_before_any_vote(features):
    learner = learner_with(features=features, good=answers(mostly_right()))
    assert right(learner) >= (mostly_right() == TRUTH).mean()
    assert set(learner.labels()["source"]) == {"model"}
    assert learner.labelers()["votes"].sum() == 0
    assert learner.machines()["accuracy"].isna().all()
    assert learner.estimate().high - learner.estimate().low > 0.35


def test_an_offset_per_class_is_removed_but_a_lopsided_pool_is_left_alone():
    noise = np.random.default_rng(0).normal(size=(480, 4))
    offset = 2 * np.eye(4)[TRUTH] + noise + [1.5, 0, 0, -1.5]
    assert right(learner_with(features=FEATURES[:, :0], own=scores(offset))) > (offset.argmax(1) == TRUTH).mean() + 0.05
    truth = np.where(np.arange(480) < 300, 0, TRUTH)
    logits = 2 * (3 * np.eye(4)[truth] + noise)
    assert (
        right(learner_with(features=FEATURES[:, :0], own=scores(logits)), truth) == (logits.argmax(1) == truth).mean()
    )


def test_the_report_estimates_the_accuracy_and_claims_no_saving():
    (report,) = learner_with(100, FEATURES[:, 2:], good=answers(mostly_right(0.2))).machines().itertuples()
    assert report.accuracy_low < (mostly_right(0.2) == TRUTH).mean() < report.accuracy_high
    assert "votes_saved" not in report._fields
    assert (pd.isna(report.flaw), report.weak_classes) == (True, {})


@pytest.mark.parametrize(
    ("labels", "flaw", "weak"),
    [
        (np.random.default_rng(0).integers(4, size=480), "is no better than chance", {}),
        (np.full(480, 2), "always answers 2", {}),
        (np.where(TRUTH == 1, 3, mostly_right()), "", {1: 3}),
    ],
)
def test_a_bad_machine_costs_little_and_is_shown_as_such(labels, flaw, weak):
    learner = learner_with(160, bad=answers(labels, 0.99))
    assert right(learner) > right(learner_with(160)) - 0.02
    (report,) = learner.machines().fillna({"flaw": ""}).itertuples()
    assert (report.flaw, report.weak_classes) == (flaw, weak)


def test_a_copy_changes_nothing_and_is_shown_as_such():
    once = answers(mostly_right())
    twice = learner_with(60, first=once, second=once)
    assert twice.probabilities().equals(learner_with(60, first=once).probabilities())
    assert twice.machines()["flaw"].tolist()[1] == "repeats the answers of first"


def test_people_are_asked_where_it_is_unsure_and_now_and_then_where_it_is_sure():
    unsure = np.arange(480) % 5 == 0
    learner = learner_with(features=FEATURES[:, :0], own=answers(TRUTH, np.where(unsure, 0.4, 0.99)))
    asked = [learner.ask("ann") for _ in range(90)]
    assert 0.8 < unsure[asked].mean() < 1


def test_while_a_class_is_never_named_people_are_asked_as_without_the_machine():
    blind, plain = learner_with(blind=answers(np.where(TRUTH == 1, 3, TRUTH), 0.99)), learner_with()
    assert [blind.ask("ann") for _ in range(12)] == [plain.ask("ann") for _ in range(12)]


def test_a_machine_may_cover_some_items_and_can_be_removed():
    learner = learner_with(features=FEATURES[:, :0], half=answers(TRUTH)[::2])
    assert learner.labels()["source"].tolist() == ["model", "none"] * 240
    learner.remove_machine("half")
    assert set(learner.labels()["source"]) == {"none"}
    with pytest.raises(InputError, match="no machine 'half'"):
        learner.remove_machine("half")


def test_the_classifier_learns_from_the_machine_and_can_serve_as_one():
    model = learner_with(good=answers(mostly_right())).model()
    fresh, truth = blobs(200, 4, seed=5, noise=0.35)
    assert (model.predict(fresh) == truth).mean() > 0.85
    assert right(learner_with(old=model)) > 0.85


def test_other_strategies_say_that_they_cannot():
    with pytest.raises(InputError, match="can use machines"):
        Learner(FEATURES, range(4), strategy="cal").add_machine("any", answers(TRUTH))


@pytest.mark.parametrize("by_name", [True, False])
def test_aggregate_labels_the_items_that_only_the_machine_has_answered(by_name):
    votes = pd.DataFrame({"item": range(40), "labeler": np.arange(40) % 3, "label": TRUTH[:40]})
    result = aggregate(votes, predictions={"gpt": answers(mostly_right())} if by_name else answers(mostly_right()))
    assert result.labels["item"].tolist() == list(range(480))
    assert result.labels["source"].tolist() == ["crowd"] * 40 + ["model"] * 440
    assert (result.labels["label"] == TRUTH).mean() > 0.88
    assert result.machines()["machine"].tolist() == ["gpt" if by_name else "machine"]
    assert len(result.labelers) == 3


def test_aggregate_refuses_predictions_with_other_ids_or_classes():
    votes = pd.DataFrame({"item": range(40), "labeler": "ann", "label": TRUTH[:40]})
    with pytest.raises(InputError, match="unknown items"):
        aggregate(votes, predictions=answers(TRUTH).assign(item=lambda table: table["item"] + 1000))
    with pytest.raises(InputError, match="Use the same"):
        aggregate(votes, predictions=answers(TRUTH + 10))


def test_a_class_that_is_never_named_gets_its_items_as_soon_as_without_the_machine():
    blind = learner_with(10, blind=answers(np.where(TRUTH == 1, 3, TRUTH), 0.99))
    found, without = ((each.labels()["label"][TRUTH == 1] == 1).mean() for each in (blind, learner_with(10)))
    assert found >= without > 0.3
