"""Each baseline has the traits that its name promises, and no two have the same."""

import numpy as np
import pytest
from scipy.optimize import minimize
from support.data import CLASSES, blobs
from support.model_inputs import votes_of

from crewlabel import Learner
from crewlabel.models.ensemble.expertise import Bernoulli, Gaussian
from crewlabel.models.ensemble.losses import HINGE
from crewlabel.models.kernels import Rbf
from crewlabel.models.margins import gap
from crewlabel.strategies import STRATEGIES, make_strategy

FEATURES, TRUTH = blobs(120, n_classes=2, noise=0.4)
VOTES = [(row, row % 3, TRUTH[row] ^ (row % 7 == 0)) for row in range(60)]

# One classifier or one each; whose votes it learns; how items are chosen; its loss.
TRAITS = {
    "cal": ("each", "shared", "active", "logistic"),
    "cal-hinge": ("each", "shared", "active", "hinge"),
    "crl": ("each", "shared", "random", "logistic"),
    "mial": ("each", "own", "active", "logistic"),
    "mirl": ("each", "own", "random", "logistic"),
    "svm-mial": ("each", "own", "active", "hinge"),
    "svm-mirl": ("each", "own", "random", "hinge"),
    "mval": ("one", "majority", "active", "logistic"),
    "svm-mval": ("one", "majority", "active", "hinge"),
    "ml-bernoulli": ("one", "shared", "active", "logistic"),
    "ml-gaussian": ("one", "shared", "active", "logistic"),
}


def fitted(name, votes, n_labelers=3, features=FEATURES):
    return make_strategy(name, features, 2, 0).refit(votes_of(votes), np.ones(n_labelers, dtype=bool))


def scores(name, votes):
    return fitted(name, votes).ensemble.machines[0].scores


@pytest.mark.parametrize("name", TRAITS)
def test_its_behaviour_shows_its_traits(name):
    fit, own = fitted(name, VOTES), scores(name, VOTES)
    hears_others = not np.allclose(own, scores(name, [*VOTES, (100, 1, 1 - TRUTH[100])]), atol=1e-4)
    tie = fitted(name, [*VOTES, (7, 0, 1 - VOTES[7][2])]).ensemble.machines[0]
    first = next(fit.dealer().offers(0, np.arange(60, 120)))
    machine = fit.ensemble.machines[0]
    assert TRAITS[name] == (
        "each" if fit.labeler_probabilities() else "one",
        "own" if not hears_others else "majority" if (tie.counts[7] == 0.5).all() else "shared",
        "active" if (gap(own[60:]) < gap(own)[first]).sum() < 6 else "random",
        "hinge" if (machine.alpha == 0).any() else "logistic",
    )


def test_no_two_strategies_are_the_same():
    def behaviour(name):
        fit = fitted(name, [*VOTES, (7, 0, VOTES[7][2])])
        return fit.probabilities().round(4).tobytes(), tuple(fit.dealer().offers(0, np.arange(60, 120)))

    assert len({behaviour(name) for name in STRATEGIES}) == len(STRATEGIES)


@pytest.mark.parametrize("name", ["mval", "svm-mval"])
def test_each_chosen_item_goes_to_m_people(name):
    learner = Learner(blobs(90)[0], CLASSES, list("abcdef"), name, careless="off", overlap=3)
    for _ in range(4):
        for labeler in "abcdef":
            row = learner.ask(labeler)
            learner.tell(labeler, row, CLASSES[row % 3])
        learner.refit()
    assert learner.labels()["votes"].value_counts().to_dict() == {0: 82, 3: 8}


@pytest.mark.parametrize("name", ["ml-bernoulli", "ml-gaussian"])
def test_yans_methods_learn_who_is_good_where_and_ask_accordingly(name):
    rng, left = np.random.default_rng(0), FEATURES[:, 4] < 0
    right_on = [left, ~left, np.ones(120, dtype=bool)]
    votes = [(r, i, TRUTH[r] if right_on[i][r] else rng.integers(2)) for r in range(100) for i in range(3)]
    strategy = make_strategy(name, FEATURES, 2, 0)
    fit, unseen = strategy.refit(votes_of(votes), np.array([True, True, False])), np.arange(100, 120)
    first, second = (fit.expertise.on(labeler, unseen) for labeler in (0, 1))
    assert ((first > second) == left[unseen]).mean() >= 0.8
    asked = [next(fit.dealer().offers(labeler, unseen)) - 100 for labeler in (0, 1)]
    assert (first > second)[asked].tolist() == [True, False]


def test_the_two_noises_are_what_their_names_say():
    g = np.array([-1.0, 0.5, 2.0])
    deviation = 1 / (1 + np.exp(g))
    assert np.exp(Bernoulli().log_likelihoods(g, 3)) == pytest.approx(np.array([1 - deviation, deviation / 2]))
    assert np.exp(Gaussian().log_likelihoods(g, 3)[1]) == pytest.approx(np.exp(-0.5 / deviation**2) / deviation)
    for name, noise in (("ml-bernoulli", Bernoulli()), ("ml-gaussian", Gaussian())):
        above, below = (np.array([0.7, 0.3]) @ noise.log_likelihoods(g + step, 3) for step in (1e-6, -1e-6))
        assert noise.slope(g, np.full(3, 0.7)) == pytest.approx((above - below) / 2e-6, rel=1e-4)
        assert type(STRATEGIES[name].args[0]) is type(noise)


@pytest.mark.parametrize("one_class", [False, True])
def test_the_hinge_solver_reaches_the_optimum_of_the_problem_without_a_bias(one_class):
    gram, rng = Rbf(1.0)(FEATURES[:25], FEATURES[:25]), np.random.default_rng(0)
    positive, negative = rng.integers(1, 3, 25) * 1.0, rng.integers(0, 2, 25) * (not one_class) * 1.0
    alpha = HINGE.solve(gram, positive[:, None], negative[:, None], 0.1, np.zeros((25, 1)))[:, 0]
    f = gram @ alpha
    primal = positive @ np.maximum(0, 1 - f) + negative @ np.maximum(0, 1 + f) + 0.1 * alpha @ f

    def minus_dual(weights):
        signed = weights[:25] - weights[25:]
        return signed @ gram @ signed / 0.4 - weights.sum()

    dual = -minimize(minus_dual, np.zeros(50), bounds=[(0, most) for most in (*positive, *negative)]).fun
    assert primal == pytest.approx(dual, abs=5e-3)
