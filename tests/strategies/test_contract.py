"""What every strategy must do."""

import numpy as np
import pytest
from support.data import CLASSES, blobs
from support.model_inputs import votes_of

import crewlabel
from crewlabel.strategies import STRATEGIES, make_strategy

pytestmark = pytest.mark.parametrize("name", STRATEGIES)


def fitted(name, features, votes, n_labelers=3, n_classes=3):
    return make_strategy(name, features, n_classes, 0).refit(votes_of(votes), np.ones(n_labelers, dtype=bool))


def run(name, seed=0, rounds=15):
    features, truth = blobs(150)
    learner = crewlabel.Learner(features, CLASSES, [*"abcde", "careless"], strategy=name, seed=seed, careless="off")
    rng, asked = np.random.default_rng(0), []
    for _ in range(rounds):
        for labeler in [*"abcde", "careless"]:
            asked.append(learner.ask(labeler))
            label = rng.integers(3) if labeler == "careless" else truth[asked[-1]]
            learner.tell(labeler, asked[-1], CLASSES[label])
        learner.refit()
    return learner, np.array(CLASSES)[truth], asked


def test_it_labels_items_that_nobody_saw_and_ranks_the_careless_last(name):
    learner, truth, _ = run(name)
    labels, labelers = learner.labels(), learner.labelers().set_index("labeler")
    unseen = labels["source"] == "model"
    assert (labels["label"] == truth)[unseen].mean() > 0.9
    assert labelers["accuracy"].idxmin() == labelers["quality"].idxmin() == "careless"
    features, new_truth = blobs(60, seed=5)
    assert (learner.probabilities(features).to_numpy().argmax(axis=1) == new_truth).mean() > 0.85


def test_the_same_seed_gives_the_same_run(name):
    assert run(name, 1, rounds=3)[2] == run(name, 1, rounds=3)[2]


@pytest.mark.parametrize(
    "votes",
    [[], [(0, 0, 1)], [(0, 0, 1), (1, 0, 1), (2, 1, 1)], [(0, 0, 0), (1, 1, 1)]],
    ids=["none", "one", "one class", "no overlap"],
)
@pytest.mark.parametrize("features", [blobs(12)[0], np.ones((12, 4)), blobs(3)[0]], ids=["usual", "equal", "tiny"])
def test_it_fits_next_to_nothing(name, votes, features):
    fit = fitted(name, features, votes)
    for chances in (fit.probabilities(), fit.classifier().probabilities(features[:2])):
        assert ((chances > 0) & (chances < 1)).all()
        np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-6)
    idle = [all(vote[1] != labeler for vote in votes) for labeler in range(3)]
    assert np.isnan(fit.accuracy()).tolist() == idle
    assert np.isfinite(fit.predictions.margins).tolist() == [True] * len(votes)


def test_two_who_disagree_on_everything_leave_it_open(name):
    votes = [(row, labeler, (row + labeler) % 2) for row in range(20) for labeler in (0, 1)]
    np.testing.assert_allclose(fitted(name, np.ones((20, 3)), votes, 2, 2).probabilities(), 0.5, atol=0.05)


def test_four_reliable_votes_beat_someone_who_always_says_the_same(name):
    features, truth = blobs(30, noise=0.15)
    votes = [(row, labeler, truth[row] if labeler else 0) for row in range(30) for labeler in range(5)]
    assert fitted(name, features, votes, 5).probabilities().argmax(axis=1).tolist() == truth.tolist()


def test_a_later_refit_leaves_a_fit_as_it_was(name):
    features, truth = blobs(30)
    strategy, present = make_strategy(name, features, 3, 0), np.ones(2, dtype=bool)
    votes = [(row, row % 2, truth[row]) for row in range(20)]
    first = strategy.refit(votes_of(votes[:10]), present)
    strategy.refit(votes_of(votes), present)
    np.testing.assert_allclose(first.probabilities(), fitted(name, features, votes[:10], 2).probabilities())


def test_a_withdrawn_vote_leaves_no_trace(name):
    features, truth = blobs(30)
    strategy, present = make_strategy(name, features, 3, 0), np.ones(2, dtype=bool)
    votes = [(row, row % 2, truth[row]) for row in range(20)]
    strategy.refit(votes_of([*votes, (25, 0, 2), (3, 0, 1)]), present)
    after = strategy.refit(votes_of(votes), present).probabilities()
    np.testing.assert_allclose(after, fitted(name, features, votes, 2).probabilities(), atol=5e-3)


def test_without_votes_it_spreads_over_the_pool(name):
    learner = crewlabel.Learner(np.sort(blobs(300)[0], axis=0), CLASSES, ["ann"], strategy=name)
    assert {learner.ask("ann") // 100 for _ in range(20)} == {0, 1, 2}


@pytest.mark.parametrize("present", [[False] * 3, [True] * 40], ids=["all have left", "many never came"])
def test_labels_do_not_depend_on_who_is_idle_or_gone(name, present):
    features, truth = blobs(90)
    votes = [(row, row // 10, truth[row]) for row in range(30)]
    fit, usual = (
        make_strategy(name, features, 3, 0).refit(votes_of(votes), np.array(present)),
        fitted(name, features, votes),
    )
    np.testing.assert_allclose(fit.probabilities(), usual.probabilities(), atol=1e-3)
    np.testing.assert_allclose(
        fit.classifier().probabilities(features + 0.1), usual.classifier().probabilities(features + 0.1), atol=1e-3
    )
