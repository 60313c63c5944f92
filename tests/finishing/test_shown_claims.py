"""A claim is shown only with the labels that it is about."""

import pandas as pd
import pytest
from support.data import CLASSES, true_class
from support.site import Site

from crewlabel import Project

ITEMS = pd.DataFrame({"item": [f"i{number:03}" for number in range(200)]})
TRUTH = ITEMS["item"].map(true_class)
WRONG = TRUTH.map(dict(zip(CLASSES, CLASSES[1:] + CLASSES[:1], strict=True)))
pytestmark = [pytest.mark.usefixtures("seeded"), pytest.mark.filterwarnings("ignore:The items have no features")]


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "job", ITEMS, CLASSES, None, target=0.8) as made:
        yield made


def vote(project, labels, *labelers):
    for labeler in labelers:
        project.import_votes(ITEMS.assign(labeler=labeler, label=labels))


def certify(project):
    while items := project.owner_queue(40):
        project.decide({item: true_class(item) for item in items})
    certificate = project.certificate()
    assert shown(project) == certificate.number
    return certificate


def shown(project):
    """Return the number of the certificate that is shown, on which the page and the status must agree."""
    status, page = project.status(), Site(project).get("/owner/queue?goal=target").text
    assert ('id="certificate"' in page) == (status.target == "met") == bool(status.finishing.certificate)
    return status.finishing.certificate


def by_source(project, source):
    labels = project.labels()
    return labels["item"][labels["source"] == source].tolist()


def other_than(item):
    return WRONG[ITEMS["item"] == item].item()


EDITS = {
    "correct": lambda project: project.decide({(item := by_source(project, "crowd")[0]): other_than(item)}),
    "take back": lambda project: project.decide(dict.fromkeys(by_source(project, "owner"))),
    "remove": lambda project: project.remove(["i000"]),
    "rename": lambda project: project.rename_class("cat", "feline"),
    "add a class": lambda project: project.add_class("fish"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_certificate_is_not_shown_from_an_edit_until_the_refit(project, edit):
    vote(project, TRUTH, "ann", "bob")
    first = certify(project)
    EDITS[edit](project)
    assert (shown(project), project.status().finishing.claims) == (None, [])
    assert 'id="checking"' in Site(project).get("/owner/queue?goal=target").text
    assert not any("match the digest" in note for note in project.check().notes)
    second = project.certificate()
    assert shown(project) == (second and second.number) != first.number
    assert second is None or second.matches(project.labels())


def test_votes_hide_a_certificate_only_if_they_can_change_a_label(project, tmp_path):
    vote(project, TRUTH, "ann", "bob")
    first = certify(project)
    vote(project, WRONG, "cy")
    assert shown(project) == first.number

    with Project.create(tmp_path / "with blanks", ITEMS[:30], CLASSES, None, target=0.8) as other:
        certify(other)
        other.import_votes(ITEMS[:30].assign(labeler="ann", label=TRUTH))
        assert shown(other) is None
        assert other.certificate().matches(other.labels())
        assert shown(other) == 2


def test_the_estimate_is_of_the_frozen_labels(project):
    vote(project, TRUTH.where(ITEMS.index % 12 > 0, WRONG), "early")
    certify(project)
    vote(project, TRUTH, "ann", "bob", "cy")
    labels = project.labels()
    is_right = labels["label"] == TRUTH
    assert labels["confidence"][~is_right].max() < 0.5
    assert project.status().questions[0].estimated_accuracy == pytest.approx(is_right.mean(), abs=0.01)


def test_the_answers_left_fall_while_a_long_queue_needs_no_refit(project):
    waiting = project.owner_queue(150)
    project.refit()
    before = project.status().finishing
    project.decide({item: true_class(item) for item in waiting[:100]})
    project.cant_tell(waiting[100:102])
    after = project.status().finishing
    assert (after.answered, after.unclear, after.answers_left) == (100, 2, before.answers_left - 102)


def audit(project):
    project.start_audit(60)
    project.answer_audit({item: true_class(item) for item in project.audit_items()})
    assert confirms(project)


def confirms(project):
    is_met = project.status().target == "met"
    assert ("This confirms" in Site(project).get("/owner/queue?goal=measure").text) == is_met
    return is_met


def test_an_audit_stands_a_few_corrections_but_not_more_than_it_allows_for(project):
    vote(project, TRUTH, "ann", "bob")
    audit(project)
    others = by_source(project, "crowd")
    project.decide({item: other_than(item) for item in others[:3]})
    assert confirms(project)
    project.decide({item: other_than(item) for item in others[:98]})
    assert (confirms(project), project.status().audits[0].changed) == (False, 98)
    project.refit()
    assert (confirms(project), project.status().stopped) == (False, None)
    assert " labels have changed since" in Site(project).get("/owner/queue?goal=measure").text


@pytest.mark.parametrize("stopped_by_owner", [False, True])
def test_audited_labels_stay_until_the_work_is_reopened_and_then_their_changes_count(project, stopped_by_owner):
    vote(project, TRUTH, "ann")
    if stopped_by_owner:
        project.stop()
    audit(project)
    is_disputed = ITEMS["item"].isin(by_source(project, "crowd")[:50])
    vote(project, WRONG.where(is_disputed, TRUTH), "bob", "cy", "dee")
    assert project.labels()["label"].equals(project.labels(audit=1)["label"])
    assert confirms(project)
    project.reopen()
    assert (project.labels()["label"] != TRUTH).sum() == project.status().audits[0].changed > 40
    assert not confirms(project)


def test_an_audit_does_not_vouch_for_the_owners_labels_once_they_are_taken_back(project):
    vote(project, TRUTH, "ann")
    project.decide(dict(zip(ITEMS["item"][:100], TRUTH, strict=False)))
    audit(project)
    project.decide(dict.fromkeys(ITEMS["item"][:100]))
    assert not confirms(project)
