import json

import numpy as np
import pandas as pd
import pytest
from support.data import blobs

from crewlabel import InputError, Learner


def finish(learner, truth):
    seen = []
    while rows := learner.owner_queue(20):
        assert learner.certificate() is None
        assert learner.owner_queue(20) == rows
        seen += rows
        for row in rows:
            learner.decide(row, truth[row])
    assert len(seen) == len(set(seen))
    return seen


def test_an_owner_alone_gets_from_no_label_to_a_certificate(tmp_path):
    features, truth = blobs(1500, noise=0.3)
    learner = Learner(features, range(3), target=0.95)
    seen = finish(learner, truth)
    certificate, labels = learner.certificate(), learner.labels()
    assert len(seen) < 500
    assert (labels["label"] == truth).mean() >= certificate.claims[0].bound >= 0.95
    assert certificate.sources == {"owner": len(seen), "model": 1500 - len(seen)}
    assert sum(each.items for each in certificate.confusion) == certificate.sampled > 0
    for own in certificate.classes:
        assert (
            own.precision_low
            <= (truth[labels["label"] == int(own.label)] == int(own.label)).mean()
            <= own.precision_high
        )
    assert certificate.matches(labels[::-1])
    assert not certificate.matches(labels.assign(label=np.roll(labels["label"], 1)))

    for row in range(300):
        learner.tell("late", row, (truth[row] + 1) % 3)
    assert learner.labels()["label"].equals(labels["label"])
    certificate.save(tmp_path / "certificate.json")
    assert json.loads((tmp_path / "certificate.json").read_text())["digest"] == learner.certificate().digest


def test_a_recall_target_finds_the_rare_class_that_the_machine_misses():
    truth = np.where(np.arange(1000) % 100 == 0, "<rare>", "usual")
    learner = Learner(np.zeros((1000, 0)), ["usual", "<rare>"], target=0.9, targets={"recall of <rare>": 0.8})
    learner.add_machine("blind", pd.DataFrame({"item": range(1000), "label": "usual", "confidence": 0.99}))
    finish(learner, truth)
    assert (learner.labels()["label"][truth == "<rare>"] == "<rare>").mean() >= 0.8
    assert "recall of &lt;rare&gt;" in learner.certificate().to_html()


def test_without_any_model_the_owner_labels_all_that_the_target_needs():
    learner = Learner(np.zeros((100, 0)), range(2), target=0.9)
    assert len(finish(learner, np.arange(100) % 2)) == 90
    assert learner.certificate().sources == {"owner": 90, "none": 10}


def test_a_queue_needs_a_target():
    with pytest.raises(InputError, match="nothing to certify"):
        Learner(np.zeros((5, 0)), range(2)).owner_queue()
    with pytest.raises(InputError, match="between 0 and 1"):
        Learner(np.zeros((5, 0)), range(2), target=95)


def test_the_estimate_describes_the_frozen_labels_after_better_votes():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=800)
    learner = Learner(np.zeros((800, 0)), range(3), target=0.8)
    for row, label in enumerate(np.where(rng.random(800) < 0.1, (truth + 1) % 3, truth)):
        learner.tell("early", row, label)
    finish(learner, truth)
    for name in ("ann", "bob", "cy"):
        for row, label in enumerate(truth):
            learner.tell(name, row, label)
    labels, found = learner.labels(), learner.estimate()
    is_right = labels["label"] == truth
    assert is_right.mean() < 0.95
    assert found.accuracy == pytest.approx(is_right.mean(), abs=0.01)
    assert labels["confidence"][~is_right].max() < 0.5
    for name, own in found.classes.items():
        assert own.items == (labels["label"] == name).sum()
        assert own.accuracy == pytest.approx(is_right[labels["label"] == name].mean(), abs=0.01)
