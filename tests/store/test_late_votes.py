"""A finished vote comes before its labeler's own open leases, and late work is on the pay sheet."""

import pytest
from support.crew import join, let_leases_expire, live_votes, pay_of, sign_up

from crewlabel.project.labelers import labeling
from crewlabel.project.settings.changing import change_settings
from crewlabel.project.status import read_status

CAT = {"label": "cat"}
LIMITS = [{"budget": "4"}, {"quota": "4"}]


def names(project, labeler, count, *resume):
    return [lease.name for lease in labeling.claim(project, labeler, count, *resume).leases]


@pytest.mark.parametrize("limit", LIMITS, ids=str)
def test_votes_on_expired_leases_take_the_places_of_the_newest_open_ones(make_project, limit):
    project = make_project(3000, settings=limit)
    ann = sign_up(project, "ann")
    first = names(project, ann, 4)
    let_leases_expire(project)
    second = [name for name in names(project, ann, 4) if name not in first]
    assert [labeling.submit(project, ann, name, CAT).counted for name in first[:3]] == [True] * 3
    assert len(names(project, ann, 4)) == 1 < len(second)
    assert labeling.submit(project, ann, first[3], CAT).counted
    assert (labeling.claim(project, ann, 4).state, live_votes(project)) == ("done", [("ann", "cat", True)] * 4)


@pytest.mark.parametrize("limit", LIMITS, ids=str)
def test_an_undone_skip_gets_its_place_back(make_project, limit):
    project = make_project(settings=limit)
    ann = sign_up(project, "ann")
    skipped, *others = names(project, ann, 4)
    labeling.submit(project, ann, skipped, {}, 1, "unsure")
    assert len(names(project, ann, 4)) == 4
    labeling.submit(project, ann, skipped, {}, 2)
    assert names(project, ann, 4) == [skipped, *others]


def test_expired_leases_that_a_page_still_has_come_before_new_ones(make_project):
    project = make_project(300, budget=4)
    ann, bob = join(project, "ann", "bob")
    held = names(project, ann, 3)
    let_leases_expire(project)
    bobs = names(project, bob, 2)
    assert names(project, ann, 4, [*held, *bobs]) == held[:2]
    assert live_votes(project) == []


def test_a_full_item_costs_no_open_lease(make_project):
    project = make_project(2, cap=1)
    ann, bob = join(project, "ann", "bob")
    both = labeling.claim(project, ann, 2).leases
    let_leases_expire(project)
    (bobs,), (anns,) = labeling.claim(project, bob, 1).leases, labeling.claim(project, ann, 1).leases
    assert not labeling.submit(project, ann, next(lease.name for lease in both if lease.key == bobs.key), CAT).counted
    assert (read_status(project).open_leases, names(project, ann, 2)) == (2, [anns.name])


def test_late_work_has_its_own_column_and_counts_once_there_is_room(make_project):
    project = make_project(300, settings={"budget": "2", "price": "0.5"})
    ann, bob = join(project, "ann", "bob")
    late = names(project, ann, 2)
    let_leases_expire(project)
    for labeler, own in ((bob, names(project, bob, 2)), (ann, late)):
        for name in own:
            labeling.submit(project, labeler, name, CAT)

    def sheet():
        return pay_of(project)[["labeler", "votes", "pay", "late_votes", "late_pay"]].to_numpy().tolist()

    assert sheet() == [["ann", 0, 0, 2, 1], ["bob", 2, 1, 0, 0]]
    change_settings(project, {"budget": "3"})
    assert names(project, ann, 1) == []
    assert sheet() == [["ann", 1, 0.5, 1, 0.5], ["bob", 2, 1, 0, 0]]
    assert sum(counted for *_, counted in live_votes(project)) == 3


def test_without_overwrite_the_first_answer_stands(make_project):
    project = make_project()
    (ann,) = join(project, "ann")
    (lease,) = names(project, ann, 1)
    sent = [(CAT, 1, None), (CAT, 1, None), ({"label": "dog"}, 2, None), ({}, 3, "unsure")]
    receipts = [labeling.submit(project, ann, lease, *each, overwrite=False) for each in sent]
    assert [(each.counted, each.already_answered) for each in receipts] == [(True, False)] * 2 + [(True, True)] * 2
    assert live_votes(project) == [("ann", "cat", True)]
