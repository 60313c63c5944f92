"""A vote for a class that few items have, by simulated labelers."""

import numpy as np
import pandas as pd
import pytest

from crewlabel import Project, aggregate


@pytest.mark.parametrize("signal", [0, 1])
def test_one_right_vote_per_item_is_exported_among_77_classes(tmp_path, signal):
    rng, classes = np.random.default_rng(0), [f"c{number}" for number in range(77)]
    truth = rng.integers(77, size=400)
    features = signal * rng.normal(size=(77, 8))[truth] + rng.normal(size=(400, 8))
    items = pd.DataFrame({"item": range(400)})
    with Project.create(tmp_path / "job", items, features=features, multi_label={"label": classes}) as project:
        project.import_votes(items.assign(labeler=[f"p{n % 3}" for n in range(400)], label=np.take(classes, truth)))
        project.decide({item: [classes[truth[item]]] for item in range(20)})
        assert project.labels()["label"].tolist() == [[classes[number]] for number in truth]


def one_vote_each(said, n_labelers=3):
    return pd.DataFrame({"item": range(len(said)), "labeler": np.arange(len(said)) % n_labelers, "label": said})


@pytest.mark.parametrize("n_labelers", [3, 40, 200])
@pytest.mark.parametrize("share", [0.005, 0.05, 0.25])
def test_a_lone_vote_stands_however_rare_its_class(share, n_labelers):
    said = (np.random.default_rng(0).random(1000) < share).astype(int)
    assert aggregate(one_vote_each(said, n_labelers)).labels["label"].tolist() == said.tolist()


def test_features_that_have_proved_right_still_overrule_a_slip():
    rng = np.random.default_rng(0)
    truth = (np.arange(1500) % 10 == 0).astype(int)
    said, features = truth | (rng.random(1500) < 0.02), truth[:, None] + 0.2 * rng.normal(size=(1500, 4))
    labels = aggregate(one_vote_each(said), pd.DataFrame(features)).labels["label"]
    assert (labels != truth).sum() < (said != truth).sum() / 2


def test_the_lone_vote_of_somebody_who_is_often_contradicted_does_not_stand():
    rng = np.random.default_rng(0)
    truth = (np.arange(900) % 20 == 0).astype(int)
    careful = [pd.DataFrame({"item": range(700), "labeler": name, "label": truth[:700]}) for name in ("ann", "bob")]
    clicks = pd.DataFrame({"item": range(600, 900), "labeler": "clicker", "label": rng.integers(2, size=300)})
    assert aggregate(pd.concat([*careful, clicks])).labels["label"][700:].sum() == 0
