import numpy as np
import pytest
from support.crew import (
    at_once,
    crowd_with_a_contrarian,
    join,
    labelers_of,
    labels_of,
    live_votes,
    names_by_key,
    refit,
    table_of,
    vote_rightly,
    vote_wrongly,
)
from support.data import true_class

from crewlabel.errors import InputError
from crewlabel.project.exchange.importing import import_labels, import_votes
from crewlabel.project.labelers import labeling
from crewlabel.project.labelers.invitations import revoke
from crewlabel.project.labelers.pausing import pause, read_report, resume
from crewlabel.project.review.decisions import decide
from crewlabel.project.settings.changing import change_settings
from crewlabel.project.status import read_status
from crewlabel.store import votes
from crewlabel.worker.publishing import publish
from crewlabel.worker.refit import Refitter
from crewlabel.worker.state import read_state


def statuses(project):
    table = labelers_of(project)
    return dict(zip(table["labeler"], table["status"], strict=True))


def test_a_pause_keeps_the_votes_for_pay_and_the_evidence_and_a_resume_holds(make_project):
    project = make_project(90)
    *_, bad = crowd_with_a_contrarian(project)
    assert statuses(project) == {"ann": "active", "bob": "active", "cy": "active", "bad": "paused"}
    assert labeling.claim(project, bad, 1).state == "paused"
    assert (read_status(project).labelers[bad].votes, len(live_votes(project))) == (20, 95)
    assert labels_of(project)["votes"].sum() == 75
    assert table_of(project, "votes").whole()["paused"].sum() == 20

    assert resume(project, ["bad", "ann"]) == ["bad"]
    assert statuses(project)["bad"] == "active"
    assert labels_of(project)["votes"].sum() == 95
    vote_wrongly(project, bad, 20)
    assert statuses(project)["bad"] == "paused"
    changes = read_report(project, "bad").changes
    assert [(change.status, change.by) for change in changes] == [
        ("paused", "test"),
        ("active", "owner"),
        ("paused", "test"),
    ]
    first = changes[0].evidence
    assert (first["votes"], first["statistic"] > first["threshold"]) == (20, True)
    assert all(each["expected"] == true_class(each["item"]) for each in first["disagreements"])
    assert live_votes(project)


def test_a_refit_that_began_before_a_resume_does_not_undo_it(make_project):
    project = make_project(90)
    crowd_with_a_contrarian(project)
    before = read_state(project)
    pause(project, ["bad"])
    resume(project, ["bad"])
    publish(project, Refitter(project).fit_to(before))
    assert statuses(project)["bad"] == "active"


def test_a_pause_frees_the_cap_but_not_the_budget_and_a_resume_may_exceed_the_cap(make_project):
    project = make_project(4, cap=1, budget=7)
    ann, bob, cy = join(project, "ann", "bob", "cy")
    vote_rightly(project, ann, 3)
    labeling.claim(project, ann, 1)
    assert labeling.claim(project, bob, 1).state == "wait"
    pause(project, ["ann"])
    vote_rightly(project, bob, 4)
    resume(project, ["ann"])
    assert sorted(labels_of(project)["votes"]) == [1, 2, 2, 2]
    pause(project, ["ann", "bob"])
    assert labeling.claim(project, cy, 1).state == "done"
    assert len(live_votes(project)) == 7


def test_what_a_paused_labeler_still_sends_is_stored_and_the_counts_stay_right(make_project, tmp_path):
    project = make_project(6, cap=1)
    (ann,) = join(project, "ann")
    voted, late, skipped = labeling.claim(project, ann, 3).leases
    labeling.submit(project, ann, voted.name, {"label": "cat"})
    pause(project, ["ann"])
    assert labeling.submit(project, ann, late.name, {"label": "dog"}).counted
    labeling.submit(project, ann, skipped.name, {}, skip="unsure")
    labeling.submit(project, ann, voted.name, {}, seq=2)
    (tmp_path / "votes.csv").write_text(f"item,labeler,label\n{names_by_key(project)[skipped.key]},ann,bird\n")
    import_votes(project, [tmp_path / "votes.csv"])
    assert live_votes(project) == [("ann", "dog", True), ("ann", "bird", True)]
    assert (read_status(project).open_leases, labels_of(project)["votes"].sum()) == (0, 0)
    resume(project, ["ann"])
    assert (len(live_votes(project)), labels_of(project)["votes"].sum()) == (2, 2)


def test_pausing_while_people_vote_loses_nothing(make_project):
    project = make_project(40, cap=2)
    names = list("abcd")
    numbers = join(project, *names)

    def act(role):
        for _ in range(8):
            if role in numbers:
                vote_rightly(project, role, 2)
            else:
                pause(project, role)
                resume(project, role)

    at_once(act, [*numbers, ["a", "b"], ["c", "b"]])
    assert len(live_votes(project)) >= 16


def test_a_new_link_does_not_end_a_pause(project_maker):
    project = project_maker()
    (ann,) = join(project, "ann")
    pause(project, ["ann"])
    revoke(project, ["ann"])
    assert statuses(project) == {"ann": "revoked"}
    join(project, "ann")
    assert labeling.claim(project, ann, 1).state == "paused"


def test_the_policy_can_change_while_the_project_runs(project_maker):
    project = project_maker(90, settings={"careless": "off"})
    crowd_with_a_contrarian(project)
    for careless, status in [("off", "active"), ("flag", "flagged"), ("pause", "paused"), ("off", "paused")]:
        change_settings(project, {"careless": careless})
        assert statuses(project)["bad"] == status


def test_the_owner_is_told_why_two_people_cannot_be_judged(project_maker):
    project = project_maker(60)
    ann, bob = join(project, "ann", "bob")
    vote_rightly(project, ann, 40)
    vote_wrongly(project, bob, 40)
    assert statuses(project) == {"ann": "active", "bob": "active"}
    assert "fewer than three" in read_status(project).caveat


@pytest.mark.slow
def test_checks_come_between_the_items_and_leave_the_cap_alone(make_project):
    project = make_project(200, cap=1)
    ann, bob = join(project, "ann", "bob")
    vote_rightly(project, ann, 50)
    for _ in range(25):
        refit(project)
        vote_rightly(project, bob, 4)
    with project.database.reading() as tx:
        turns = np.array([turn for labeler, turn in votes.check_turns(tx) if labeler == bob])
    assert 3 <= len(turns) <= 0.12 * 100
    assert (labels_of(project)["votes"] - 1).clip(lower=0).sum() <= len(turns)
    assert len(live_votes(project)) == 150


def test_trusted_labels_are_final_and_their_items_are_not_asked(make_project, tmp_path):
    project, path = make_project(3), tmp_path / "trusted.csv"
    (ann,) = join(project, "ann")
    path.write_text("item,label\ni000,Dog\ni001,dog\ni001,dog\n")
    assert (import_labels(project, [path]).new, import_labels(project, [path]).known) == (2, 2)
    assert [names_by_key(project)[lease.key] for lease in labeling.claim(project, ann, 3).leases] == ["i002"]
    path.write_text("item,label\ni001,\n")
    assert "took back 1" in import_labels(project, [path]).warnings[0]
    vote_rightly(project, ann, 3)
    labels = labels_of(project)
    assert (labels["source"].tolist(), labels["label"][0]) == (["owner", "crowd", "crowd"], "dog")
    path.write_text("item,label\ni002,cat\ni000,cat\ni000,bird\n")
    with pytest.raises(InputError, match="lines 3, 4 give one item different labels"):
        import_labels(project, [path])


def test_one_label_of_the_owners_does_not_let_two_people_judge_each_other(project_maker):
    project = project_maker(90)
    ann, bob = join(project, "ann", "bob")
    vote_rightly(project, ann, 80)
    vote_wrongly(project, bob, 30)
    decide(project, {"i089": {"label": true_class("i089")}})
    assert statuses(project) == {"ann": "active", "bob": "active"}
    assert read_report(project, "bob").changes == []


def test_the_tests_pause_ends_with_its_grounds_and_returns_with_them(make_project):
    project = make_project(90)
    crowd_with_a_contrarian(project)
    assert statuses(project)["bad"] == "paused"
    pause(project, ["ann", "bob", "cy"])
    assert statuses(project) == {"ann": "paused", "bob": "paused", "cy": "paused", "bad": "active"}
    resume(project, ["ann", "bob", "cy"])
    for labeler in join(project, "ann", "bob", "cy"):
        vote_rightly(project, labeler, 20)
    assert statuses(project)["bad"] == "paused"
    first, ended, again = read_report(project, "bad").changes
    assert ended.summary == "Resumed by the test, since the evidence no longer holds."
    assert all(each.evidence["statistic"] >= each.evidence["threshold"] for each in (first, again))
    assert live_votes(project)


def test_a_pause_that_the_owner_has_confirmed_outlasts_its_grounds(make_project):
    project = make_project(90)
    crowd_with_a_contrarian(project)
    refit(project)
    assert pause(project, ["ann", "bob", "cy", "bad"]) == ["ann", "bob", "cy"]
    assert set(statuses(project).values()) == {"paused"}
    assert live_votes(project)
