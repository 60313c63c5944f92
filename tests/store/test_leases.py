from support.crew import at_once, join, live_votes, names_by_key

from crewlabel.project.labelers import labeling
from crewlabel.project.labelers.invitations import revoke
from crewlabel.store import leases, snapshots
from crewlabel.store.snapshots import Snapshot, Worklist

CAT = {"label": "cat"}


def claim_at(project, labeler, now, count=1):
    with project.database.writing() as tx:
        return leases.claim(tx, labeler, count, now, now + 10)


def names(claim):
    return [lease.name for lease in claim.leases]


def test_count_is_the_total_and_held_leases_come_back_first(make_project):
    project = make_project()
    (ann,) = join(project, "ann")
    two = names(labeling.claim(project, ann, 2))
    five = names(labeling.claim(project, ann, 5))
    assert five[:2] == two
    assert len(set(five)) == 5
    assert names(labeling.claim(project, ann, 1)) == two[:1]


def test_twenty_people_ask_for_ten_items_at_once(make_project):
    project = make_project(10, cap=1)
    crowd = join(project, *(f"p{i}" for i in range(20)))
    claims = at_once(lambda labeler: labeling.claim(project, labeler, 1), crowd)
    assert sorted(claim.state for claim in claims) == ["wait"] * 10 + ["working"] * 10
    assert len({lease.key for claim in claims for lease in claim.leases}) == 10
    for labeler, claim in zip(crowd, claims, strict=True):
        for lease in claim.leases:
            labeling.submit(project, labeler, lease.name, CAT)
    assert {labeling.claim(project, labeler, 1).state for labeler in crowd} == {"done"}


def test_one_person_asking_twice_at_once_gets_the_same_leases(make_project):
    project = make_project()
    (ann,) = join(project, "ann")
    assert len({tuple(names(claim)) for claim in at_once(lambda _: labeling.claim(project, ann, 3), range(8))}) == 1


def test_a_budget_that_others_hold_means_wait(make_project):
    project = make_project(budget=2)
    ann, bob = join(project, "ann", "bob")
    first, second = names(labeling.claim(project, ann, 5))
    assert labeling.claim(project, bob, 1).state == "wait"
    labeling.submit(project, ann, first, CAT)
    labeling.submit(project, ann, second, CAT)
    assert labeling.claim(project, bob, 1).state == "done"


def test_an_abandoned_lease_expires_and_a_renewed_one_does_not(make_project):
    project = make_project(1, cap=1)
    ann, bob = join(project, "ann", "bob")
    first = names(claim_at(project, ann, 0))
    assert names(claim_at(project, ann, 8)) == first
    assert claim_at(project, bob, 15).state == "wait"
    assert claim_at(project, bob, 19).state == "working"
    assert claim_at(project, ann, 20).state == "wait"
    assert names(claim_at(project, ann, 30)) == first


def test_the_list_comes_first_and_then_any_item(make_project):
    project = make_project(8)
    ann, bob = join(project, "ann", "bob")
    lists = [Worklist(labeler, {5: 0, 2: 0, 7: 0}, {}) for labeler in (ann, bob)]
    with project.database.writing() as tx:
        snapshots.publish(tx, Snapshot(1, "none", {}), lists)
    name_of = names_by_key(project)
    assert name_of[labeling.claim(project, bob, 1).leases[0].key] == "i005"
    served = [name_of[lease.key] for lease in labeling.claim(project, ann, 50).leases]
    assert served[:3] == ["i002", "i007", "i005"]  # what Bob holds has gone to the end
    assert len(set(served)) == 8


def test_revoking_frees_the_leases_and_keeps_the_votes(make_project):
    project = make_project(2, cap=1)
    ann, bob = join(project, "ann", "bob")
    voted, held = labeling.claim(project, ann, 2).leases
    labeling.submit(project, ann, voted.name, CAT)
    revoke(project, ["ann"])
    assert [lease.key for lease in labeling.claim(project, bob, 2).leases] == [held.key]
    assert live_votes(project) == [("ann", "cat", True)]
