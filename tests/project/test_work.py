"""Settings, budgets, stopping and the floor."""

import pytest
from support.crew import join, labels_of, live_votes, pay_of, vote_rightly

from crewlabel.errors import InputError
from crewlabel.project.labelers import labeling
from crewlabel.project.labelers.pausing import pause
from crewlabel.project.review.decisions import set_removed
from crewlabel.project.settings.changing import change_settings, read_settings, reopen, stop
from crewlabel.project.settings.declarations import Settings
from crewlabel.project.status import read_status
from crewlabel.worker.refit import Refitter


def work_until_stopped(project, labelers, step=5):
    refitter = Refitter(project)
    for _ in range(100):
        refitter.refit()
        if reason := read_status(project).stopped:
            return reason
        for labeler in labelers:
            vote_rightly(project, labeler, step)
    return None


def test_a_budget_in_money_stops_the_work_and_a_larger_one_reopens_it(make_project):
    project = make_project(settings={"price": "0.1", "money": "0.3", "currency": "€"})
    (ann,) = join(project, "ann")
    assert read_status(project).forecast.votes == 3
    vote_rightly(project, ann, 10)
    status = read_status(project)
    assert (status.votes, status.money_spent, status.stopped) == (3, 0.3, "budget")
    with pytest.raises(InputError, match=r"money, which buys 3 votes, is spent\. Raise `money`"):
        reopen(project)
    with pytest.raises(InputError, match="allows 2 votes, but 3 are spent"):
        change_settings(project, {"budget": "2"})
    change_settings(project, {"money": "5", "budget": "4"})
    vote_rightly(project, ann, 10)
    pause(project, ["ann"])
    assert pay_of(project).iloc[0, :5].tolist() == ["ann", 4, 0.4, "€", "paused"]


def test_the_owner_stops_and_reopens(make_project):
    project = make_project()
    ann, bob = join(project, "ann", "bob")
    (held,) = labeling.claim(project, ann, 1).leases
    stop(project)
    assert labeling.claim(project, bob, 1).state == "done"
    assert labeling.submit(project, ann, held.name, {"label": "cat"}).counted
    reopen(project)
    assert labeling.claim(project, bob, 1).state == "working"


def test_the_work_stops_when_votes_no_longer_help_and_a_reopening_holds(project_maker):
    project = project_maker(150)
    crew = join(project, *"abcdef")
    assert work_until_stopped(project, crew) == "settled"
    assert 200 <= len(live_votes(project)) < 900
    assert labeling.claim(project, crew[0], 1).state == "done"
    reopen(project)
    vote_rightly(project, crew[0], 5)
    labels_of(project)
    assert read_status(project).stopped is None


def test_a_floor_gets_every_item_seen_first(project_maker):
    project = project_maker(60, settings={"floor": "2", "careless": "off"})
    crew = join(project, *"abc")
    for _ in range(8):
        labels_of(project)
        assert read_status(project).forecast.votes == 120 - len(live_votes(project))
        for labeler in crew:
            vote_rightly(project, labeler, 5)
    assert (labels_of(project)["votes"] >= 2).mean() > 0.9
    change_settings(project, {"cap": "2"})
    assert work_until_stopped(project, crew) == "cap"


def test_a_removed_item_is_neither_asked_nor_delivered_and_can_come_back(make_project):
    project = make_project(3)
    ann, bob = join(project, "ann", "bob")
    vote_rightly(project, ann, 3)
    labeling.claim(project, bob, 3)
    set_removed(project, ["i001"], removed=True)
    assert labels_of(project)["item"].tolist() == ["i000", "i002"]
    assert len(labeling.claim(project, bob, 3).leases) == read_status(project).items == 2
    with pytest.raises(InputError, match="every item"):
        set_removed(project, ["i000", "i002"], removed=True)
    set_removed(project, ["i001"], removed=False)
    assert labels_of(project)["votes"].tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"bugdet": "5"}, "no setting 'bugdet'"),
        ({"budget": "1.5"}, "whole number"),
        ({"target": "95"}, "such as 0.9 or 90%"),
        ({"target": "x%"}, "such as 0.9 or 90%"),
        ({"price": "nan"}, "above 0"),
        ({"money": "10"}, "needs a price"),
        ({"floor": "31"}, "above the cap"),
        ({"completion-url": "javascript:alert(1)"}, "starts with https://"),
        ({"instructions": "a\0b"}, "ordinary text"),
    ],
)
def test_a_bad_setting_changes_nothing(project_maker, texts, message):
    project = project_maker(3)
    with pytest.raises(InputError, match=message):
        change_settings(project, {"quota": "5"} | texts)
    assert read_settings(project) == Settings()


def test_settings_read_back_what_they_print():
    settings = Settings().changed({"target": "92.5%", "price": "0.02", "money": "100", "instructions": "v1.0"}, 2)
    assert (settings.target, settings.most_votes) == (0.925, 5000)
    assert Settings().changed(settings.as_text(), 2) == settings
