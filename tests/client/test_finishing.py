import pandas as pd
import pytest
from support.data import CLASSES, blobs, true_class

from crewlabel import InputError, Project

ITEMS = pd.DataFrame({"item": [f"i{number:03}" for number in range(600)]})
FEATURES = blobs(600, noise=0.2)[0]


def finish(project, answer=true_class):
    seen = []
    while items := project.owner_queue(40):
        seen += items
        project.decide({item: answer(item) for item in items})
    return seen


def test_from_nothing_to_a_certificate_and_on_top_of_it(create, tmp_path):
    project = create(ITEMS[:400], features=FEATURES[:400], target=0.9, owner_price=0.5)
    assert project.certificate() is None
    before = project.status().finishing
    assert (before.answers_left, before.ways[0].cost, "nearly every item" in before.advice) == (360, 180, False)
    assert len(finish(project)) < 250
    first, labels = project.certificate(), project.labels()
    assert (first.number, first.items, first.matches(labels)) == (1, 400, True)
    assert (project.status().target, project.status().stopped) == ("met", "target")
    assert project.check().notes == ["The labels match the digest of certificate 1."]

    project.import_votes(pd.DataFrame({"item": ITEMS["item"][:400], "labeler": "late", "label": "cat"}))
    assert project.labels()["label"].equals(labels["label"])
    assert project.certificate() == first
    project.backup(tmp_path / "backup.zip")
    with Project.restore(tmp_path / "backup.zip", tmp_path / "restored") as restored:
        assert restored.certificate() == first

    project.pause("late")
    project.add(ITEMS[400:], FEATURES[400:])
    assert project.certificate() is None
    assert (project.status().finishing.outdated, project.status().stopped) == (1, None)
    finish(project)
    assert (project.certificate().number, project.certificate().items) == (2, 600)

    project.add_class("fish")
    assert project.certificate() is None
    assert project.status().finishing.outdated == 2


def test_several_questions_and_targets(create):
    targets = ["recall of loud 0.8", "macro-F1 in label 0.85"]
    project = create(ITEMS[:150], features=FEATURES[:150], multi_label={"tags": ["loud", "wild"]}, targets=targets)
    finish(project, lambda item: {"label": true_class(item), "tags": ["loud"] * (true_class(item) == "dog")})
    certificate = project.certificate()
    assert [(claim.question, claim.subject) for claim in certificate.claims] == [
        ("tags", "recall of loud"),
        ("label", "macro-F1"),
    ]
    assert certificate.matches(project.labels())
    project.rename_class("loud", "noisy", "tags")
    assert project.certificate().claims[0].subject == "recall of noisy"


def test_what_the_owner_cannot_tell_counts_as_wrong_until_it_is_decided(create, warned):
    project = create(target=0.95)
    while items := project.owner_queue():
        project.cant_tell(items)
    assert "Too many items are unclear" in warned[-1]
    assert project.certificate() is None
    assert project.status().finishing.unclear == 30
    project.cant_tell(ITEMS["item"][:30], undo=True)
    finish(project)
    assert project.certificate().unclear == 0


def test_the_advice_follows_the_prices(create):
    project = create(ITEMS, features=None, target=0.9, price=0.01, owner_price=1)
    project.add_machine("unsure", ITEMS.assign(label=ITEMS["item"].map(true_class), confidence=0.6))
    project.refit()
    alone, helped = (cheap := project.status().finishing).ways
    assert helped.cost < alone.cost
    assert "more votes first" in cheap.advice
    project.settings(price=2)
    assert "own answers are the cheaper" in project.status().finishing.advice
    project.settings(targets="recall of cat 0.99")
    project.refit()
    assert "nearly every item" in project.status().finishing.advice


def test_a_queue_needs_a_target_that_fits_the_classes(create):
    project = create()
    with pytest.raises(InputError, match="Set a target first"):
        project.owner_queue()
    with pytest.raises(InputError, match=CLASSES[0]):
        project.settings(targets="recall of cow 0.9")
    assert project.settings().targets is None


def test_a_round_that_was_replaced_does_not_count_again_when_the_setting_is_changed_back(create):
    truth = ITEMS["item"].map(true_class)
    project = create(ITEMS, features=None, target=0.9)
    project.add_machine("model", ITEMS.assign(label=truth, confidence=0.99))
    is_spoilt = ~ITEMS["item"].isin(finish(project)) & (ITEMS.index % 2 == 0)
    project.add_machine("model", ITEMS.assign(label=truth.shift(1).where(is_spoilt, truth), confidence=0.99))
    project.settings(confidence=0.99)
    project.owner_queue(60)
    project.settings(confidence=0.95)
    assert project.certificate() is None


def test_a_class_that_no_item_has_been_given_has_no_certified_precision(create):
    project = create(ITEMS[:60], features=FEATURES[:60], targets="precision of dog 0.9")
    assert finish(project)
    assert project.certificate()
    assert (project.labels()["label"] == "dog").any()


def test_a_target_that_is_out_of_reach_is_named_at_once(create):
    project = create(target=0.95)
    project.cant_tell(unclear := project.owner_queue(3))
    project.refit()
    assert project.status().finishing.advice.startswith("Too many items are unclear")
    project.decide({item: true_class(item) for item in unclear})
    project.decide(dict.fromkeys(unclear))
    assert set(unclear) <= set(project.owner_queue(30))


def test_decisions_outside_the_queue_can_reach_the_target(create):
    project = create(target=0.9)
    project.decide({item: true_class(item) for item in ITEMS["item"][:28]})
    project.refit()
    assert project.status().finishing.advice.endswith("Open the queue once, and the certificate is issued.")
    assert project.owner_queue() == []
    assert project.certificate().answered == 28
