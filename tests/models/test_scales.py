"""Classes that lie on a scale, with simulated labelers."""

import numpy as np
import pytest

from crewlabel.models.pooled import confusions
from crewlabel.models.pooled.model import fit_votes_alone
from crewlabel.models.votes import NO_GOLD, Votes

N_ITEMS, N_LABELERS, N_CLASSES = 1500, 150, 5
CLASS_OF_STEP = np.array([1, 4, 0, 3, 2])


def crowd(*, on_a_scale):
    """Four votes per item, and the true classes. On a scale, each labeler rates a little high or low."""
    rng = np.random.default_rng(0)
    truth = rng.integers(N_CLASSES, size=N_ITEMS)
    item = np.repeat(np.arange(N_ITEMS), 4)
    labeler = np.concatenate([rng.choice(N_LABELERS, 4, replace=False) for _ in truth])
    if on_a_scale:
        felt = truth[item] + rng.normal(0, 0.5, N_LABELERS)[labeler] + rng.normal(0, 0.6, len(item))
        step = np.clip(felt.round(), 0, N_CLASSES - 1).astype(int)
    else:
        step = np.where(rng.random(len(item)) < 0.5, truth[item], rng.integers(N_CLASSES, size=len(item)))
    return Votes(item, labeler, CLASS_OF_STEP[step]), CLASS_OF_STEP[truth]


def fitted(votes):
    return fit_votes_alone(N_ITEMS, votes, NO_GOLD, N_LABELERS, N_CLASSES)


@pytest.mark.parametrize("on_a_scale", [True, False])
def test_a_scale_and_its_order_are_noticed_from_the_votes(on_a_scale):
    steps = fitted(crowd(on_a_scale=on_a_scale)[0]).weighing.crowd.steps
    assert np.argsort(steps).tolist() == CLASS_OF_STEP.tolist() if on_a_scale else steps is None


def test_knowing_the_scale_puts_more_labels_right(monkeypatch):
    votes, truth = crowd(on_a_scale=True)
    knowing = (fitted(votes).probabilities().argmax(axis=1) == truth).mean()
    monkeypatch.setattr(confusions, "SCALE_LENGTHS", ())
    assert knowing > (fitted(votes).probabilities().argmax(axis=1) == truth).mean() + 0.01
