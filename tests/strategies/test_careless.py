"""The test for careless labelers, through `Learner`, with simulated labelers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.data import CLASSES, blobs

from crewlabel import InputError, Learner, aggregate
from crewlabel.models.careless import crowd_checks
from crewlabel.study.crowds import SimulatedLabeler, careful_crowd

FEATURES, _NUMBERS = blobs(400)
TRUTH = np.array(CLASSES)[_NUMBERS]
CAREFUL = careful_crowd(4, 0.02, 0.15)
CLICKER = SimulatedLabeler("bad", careless="random")


def work(crowd, rounds=40, features=FEATURES, truth=TRUTH, learner=None, **options):
    learner = learner or Learner(features, CLASSES, [member.name for member in crowd], **options)
    rng = np.random.default_rng(0)
    for turn in range(rounds):
        for member in crowd:
            if (row := learner.ask(member.name)) is not None:
                learner.tell(member.name, row, member.answer(str(truth[row]), CLASSES, rng, turn))
        if turn % 4 == 3:
            learner.refit()
    return learner


def marked(learner):
    table = learner.labelers().query("status != 'active'")
    return dict(zip(table["labeler"], table["status"], strict=True))


@pytest.mark.parametrize("strategy", ["pooled", "cal"])
@pytest.mark.parametrize("kind", ["random", "constant", "wrong"])
def test_each_kind_is_paused_and_nobody_else(strategy, kind):
    learner = work([*CAREFUL, replace(CLICKER, careless=kind)], strategy=strategy)
    assert marked(learner) == {"bad": "paused"}
    assert learner.ask("bad") is None
    cast = learner.labelers().set_index("labeler")["votes"]
    assert 0 < cast["bad"] < 40
    assert learner.labels()["votes"].sum() == cast.drop("bad").sum()


def test_naming_the_commonest_class_of_a_skewed_pool_does_not_pass():
    features, numbers = blobs(900)
    keep = (numbers == 0) | (np.arange(900) < 90)
    lazy = SimulatedLabeler("bad", careless="constant")
    learner = work([*CAREFUL, lazy], 48, features[keep], np.array(CLASSES)[numbers[keep]])
    assert marked(learner) == {"bad": "paused"}


def test_someone_who_gets_worse_is_paused_after_that():
    learner = work([*CAREFUL, replace(CLICKER, careful_for=40)], 100)
    assert marked(learner) == {"bad": "paused"}
    assert len(learner.evidence("bad").votes) > 40


@pytest.mark.parametrize(("policy", "status"), [("flag", {"bad": "flagged"}), ("off", {})])
def test_the_other_policies_let_them_go_on(policy, status):
    learner = work([*CAREFUL, CLICKER], careless=policy)
    assert marked(learner) == status
    assert learner.labels()["votes"].sum() == 200


def test_the_owner_sets_how_weak_is_acceptable_and_how_sure_to_be():
    crowd = [*CAREFUL, SimulatedLabeler("weak", error=0.45)]
    assert marked(work(crowd, 60, min_accuracy=0.95, false_alarm=0.05)).get("weak") == "paused"
    assert marked(work(crowd, 60, min_accuracy=0.4)) == {}
    assert marked(work([*CAREFUL, CLICKER], false_alarm=1e-30)) == {}


def all_votes_of(crowd, **options):
    learner, rng = Learner(FEATURES, CLASSES, **options), np.random.default_rng(0)
    for row, truth in enumerate(TRUTH.tolist()):
        for member in crowd:
            learner.tell(member.name, row, member.answer(truth, CLASSES, rng, row))
    return learner


def test_somebody_weak_but_better_than_chance_keeps_their_votes():
    crowd = [*CAREFUL, SimulatedLabeler("weak", error=0.52), CLICKER, replace(CLICKER, name="tired", careful_for=250)]
    learner = all_votes_of(crowd)
    assert marked(learner) == {"bad": "paused", "tired": "paused"}
    assert learner.evidence("weak").pattern == "looks at the items, but disagrees with the majority"
    assert (learner.labels()["votes"] == 5).all()
    assert marked(all_votes_of(crowd, min_accuracy=0.8))["weak"] == "paused"


def test_a_run_of_the_class_that_somebody_was_always_weak_on_pauses_nobody():
    rng, learner = np.random.default_rng(0), Learner(FEATURES, CLASSES)
    is_hard = CLASSES[0] == TRUTH
    for row in np.argsort(is_hard & (np.arange(len(TRUTH)) > 150), kind="stable").tolist():
        for member in CAREFUL:
            learner.tell(member.name, row, member.answer(str(TRUTH[row]), CLASSES, rng))
        learner.tell("unsure", row, str(rng.choice(CLASSES) if is_hard[row] else TRUTH[row]))
    assert marked(learner) == {}
    assert learner.labelers().set_index("labeler")["statistic"]["unsure"] > 10


def test_an_item_whose_votes_are_all_set_aside_keeps_a_label_that_does_not_rest_on_them():
    learner = Learner(np.zeros((12, 0)), CLASSES)
    for row in range(10):
        learner.tell("ann", row, CLASSES[1])
    learner.tell("bad", 10, CLASSES[0])
    learner.pause("bad")
    aside, never_asked = (learner.labels().iloc[row] for row in (10, 11))
    assert (aside["label"], aside["votes"]) == (CLASSES[1], 0)
    assert pd.isna(never_asked["label"])


def test_resuming_restores_the_votes_and_only_new_ones_are_tested():
    learner = work([*CAREFUL, CLICKER])
    learner.resume("bad")
    assert marked(learner) == {}
    assert learner.labels()["votes"].sum() == learner.labelers()["votes"].sum()
    assert marked(work([*CAREFUL, CLICKER], learner=learner)) == {"bad": "paused"}


def test_the_evidence_shows_what_they_did():
    learner = work([*CAREFUL, replace(CLICKER, careless="wrong")], careless="flag")
    bad, good = learner.evidence("bad"), learner.evidence("careful-1")
    assert (bad.pattern, good.pattern) == ("answers against the others", None)
    assert bad.interval[0] <= bad.accuracy < bad.interval[1] < 0.6 < good.interval[0] < good.accuracy
    assert bad.votes["statistic"].iloc[-1] == pytest.approx(bad.statistic, abs=1e-3)
    assert np.trace(bad.confusion) == 0 < len(bad.disagreements)
    assert (bad.disagreements["expected"].astype(str) == TRUTH[bad.disagreements["item"]]).all()


def test_checks_are_many_until_somebody_is_cleared_and_at_most_12_percent_later():
    *careful, clicker = work([*CAREFUL, CLICKER], 150, careless="flag")._roster
    checks = np.array([member.checks for member in careful])
    assert np.mean(clicker.checks[:24]) > 0.3 > 0.15 > checks[:, :24].mean()
    assert 0 < max(np.convolve(own[48:], np.ones(25), "valid").max() for own in checks) <= 3
    assert len({tuple(own) for own in checks}) == len(CAREFUL)
    assert not any(any(member.checks) for member in work(CAREFUL, careless="off")._roster)


def test_two_who_disagree_are_not_judged():
    learner = work([CAREFUL[0], replace(CLICKER, careless="wrong")])
    assert (marked(learner), learner.caveat()) == ({}, crowd_checks.TOO_FEW)


def test_a_crowd_that_mostly_guesses_is_not_judged():
    learner = work([CAREFUL[0], *(replace(CLICKER, name=f"bad{n}") for n in range(6))])
    assert marked(learner) == {}
    assert learner.caveat() in (crowd_checks.MOSTLY_CHANCE, crowd_checks.NOTHING_TO_COMPARE)


def test_useless_features_without_overlap_judge_nobody():
    rng = np.random.default_rng(0)
    learner = Learner(rng.normal(size=FEATURES.shape), CLASSES)
    for row, member in enumerate([*CAREFUL, CLICKER] * 80):
        learner.tell(member.name, row, member.answer(str(TRUTH[row]), CLASSES, rng))
    assert (marked(learner), learner.caveat()) == ({}, crowd_checks.NOTHING_TO_COMPARE)


def test_the_owners_labels_settle_what_two_people_cannot():
    crowd = [CAREFUL[0], replace(CLICKER, careless="wrong")]
    learner = Learner(FEATURES, CLASSES, [member.name for member in crowd])
    for row in range(30):
        learner.decide(row, TRUTH[row])
    assert marked(work(crowd, learner=learner)) == {"bad": "paused"}
    decided = learner.labels().head(30)
    assert (decided["label"] == TRUTH[:30]).all()
    assert (set(decided["source"]), set(decided["confidence"])) == ({"owner"}, {1})


def test_aggregate_flags_from_votes_alone():
    rng, crowd = np.random.default_rng(0), [*CAREFUL, CLICKER]
    votes = [(row, member.name, member.answer(TRUTH[row], CLASSES, rng)) for row in range(60) for member in crowd]
    result = aggregate(pd.DataFrame(votes, columns=["item", "labeler", "label"]))
    assert result.labelers["status"].tolist() == ["active"] * 4 + ["flagged"]
    assert (result.evidence("bad").pattern, result.caveat) == ("clicks at random", None)


@pytest.mark.parametrize(
    "setting", [{"false_alarm": 0}, {"false_alarm": "1%"}, {"min_accuracy": 80}, {"min_accuracy": 0.3}]
)
def test_senseless_settings_are_refused(setting):
    with pytest.raises(InputError, match=r"such as 0\."):
        Learner(FEATURES, CLASSES, **setting)


def one_among_clickers(features, truth, n_classes, seed):
    """Yield the learner after each refit. One labeler is always right, and three click at random twice as often."""
    rng, learner = np.random.default_rng(seed), Learner(features, range(n_classes), ["good", *"abc"], seed=seed)
    for turn in range(60):
        for name in ["good", *"abcabc"]:
            if (row := learner.ask(name)) is not None:
                learner.tell(name, row, int(truth[row] if name == "good" else rng.integers(n_classes)))
        if turn % 5 == 4:
            learner.refit()
            yield learner


@pytest.mark.parametrize(("n_classes", "seed"), [(2, 5), (3, 1), (5, 1)])
def test_the_one_good_labeler_among_random_clickers_is_found_and_never_paused(n_classes, seed):
    features, truth = blobs(400, n_classes, noise=0.15)
    for learner in one_among_clickers(features, truth, n_classes, seed):
        assert "good" not in marked(learner)
    assert learner.evidence("good").accuracy > 0.9
    assert (learner.labels()["label"] == truth).mean() > 0.9


def test_clickers_who_agree_by_luck_pause_nobody():
    for learner in one_among_clickers(*blobs(400, 2, noise=20), 2, seed=9):
        assert marked(learner) == {}
    assert learner.evidence("good").pattern is None


def outvoted():
    """A learner without features, in which `good` was paused on the word of three who gave one wrong answer."""
    learner = Learner(np.zeros((400, 0)), CLASSES)
    for row in range(30):
        learner.tell("good", row, TRUTH[row])
        for name in "abc":
            learner.tell(name, row, TRUTH[row + 1])
    assert marked(learner) == {"good": "paused"}
    return learner


def click(learner):
    rng = np.random.default_rng(0)
    for row in range(30, 400):
        for name in "abc":
            learner.tell(name, row, str(rng.choice(CLASSES)))


def test_a_pause_ends_when_those_on_whose_word_it_rests_turn_out_to_guess():
    learner = outvoted()
    click(learner)
    assert (marked(learner), learner.caveat()) == ({}, crowd_checks.MOSTLY_CHANCE)
    assert learner.ask("good") is not None


def test_a_pause_ends_when_the_owner_takes_the_labelers_side():
    learner = outvoted()
    for row in range(30):
        learner.decide(row, TRUTH[row])
    assert "good" not in marked(learner)


def test_the_owners_pause_never_ends_by_itself():
    learner = outvoted()
    learner.pause("good")
    click(learner)
    assert marked(learner) == {"good": "paused"}


def test_a_pause_that_leaves_two_labelers_lasts():
    learner = work([*CAREFUL[:2], CLICKER], 80)
    assert (marked(learner), learner.caveat()) == ({"bad": "paused"}, crowd_checks.TOO_FEW)
    assert learner.evidence("bad").pattern == "clicks at random"


@pytest.mark.parametrize("picked", [True, False])
def test_corrections_of_a_good_labelers_few_slips_do_not_pause_them(picked):
    learner = Learner(FEATURES, CLASSES)
    for row in range(399):
        learner.tell("ann", row, TRUTH[row + (row % 20 == 0)])
    for row in range(0, 399, 20):
        learner.decide(row, TRUTH[row], picked=picked)
    assert marked(learner) == {}
