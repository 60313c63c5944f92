"""Many connections at once. Each thread opens the project for itself, as a process would."""

from collections import Counter

import numpy as np
import pytest
from support.crew import add_items, at_once, decide, join, labelers_of, labels_of, live_votes, names_by_key, table_of
from support.data import CLASSES, write_items

from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers import labeling
from crewlabel.project.labelers.invitations import invite
from crewlabel.project.review import decisions
from crewlabel.project.settings import changing
from crewlabel.store import people, places, project_row, voting

pytestmark = pytest.mark.slow


def restless_labeler(folder, labeler):
    """Votes, skips, undoes and abandons at random. Returns the last acknowledged vote per lease."""
    rng, acknowledged = np.random.default_rng(labeler), {}
    with ProjectStorage(folder) as project:
        for _ in range(12):
            for lease in labeling.claim(project, labeler, 2).leases:
                for seq in range(lease.seq + 1, lease.seq + 1 + rng.choice([0, 1, 1, 1, 2])):
                    answer = rng.choice([*CLASSES, *CLASSES, "undo", "skip"]).item()
                    answers = {"label": answer} if answer in CLASSES else {}
                    counted = labeling.submit(
                        project, labeler, lease.name, answers, seq, "unsure" if answer == "skip" else None
                    ).counted
                    acknowledged[lease.name] = (f"p{labeler}", answer, counted)
    return [vote for vote in acknowledged.values() if vote[1] in CLASSES]


@pytest.mark.parametrize("budget", [None, 50])
def test_no_vote_is_lost_and_no_limit_broken(make_project, budget):
    project = make_project(25, cap=3, budget=budget, lease_seconds=0.02)
    crowd = join(project, *(f"p{i}" for i in range(12)))
    acknowledged = at_once(lambda labeler: restless_labeler(project.folder, labeler), crowd)
    stored, told = live_votes(project), [vote for votes in acknowledged for vote in votes]
    assert Counter(vote[:2] for vote in stored) == Counter(vote[:2] for vote in told)
    assert Counter(vote for vote in told if vote[2]) <= Counter(stored)  # a late vote may have found a place since
    votes = table_of(project, "votes").whole().query("counted")
    assert votes["item"].value_counts().max() <= 3
    assert 30 < len(votes) <= (budget or 75)


def test_the_guarded_update_alone_holds_the_cap(make_project):
    project = make_project(5, cap=3)

    def take_each(_):
        with ProjectStorage(project.folder) as own:
            taken = 0
            for item in range(5):
                with own.database.writing() as tx:
                    taken += places.take(tx, item)
            return taken

    assert sum(at_once(take_each, range(16))) == 15


def test_people_vote_during_refits_invitations_and_an_add(make_project, tmp_path):
    project = make_project(60, settings={"careless": "off"})  # they vote at random, and a pause sets votes aside
    crowd = join(project, *(f"p{i}" for i in range(8)))
    more = write_items(tmp_path / "more", 500, first=60)
    jobs = [lambda labeler=labeler: restless_labeler(project.folder, labeler) for labeler in crowd]
    jobs += [lambda: add_items(project, *more)] * 2 + [lambda: [labels_of(project) for _ in range(3)]] * 2
    jobs += [lambda: invite(project, ["p3", "new", "p1"]), lambda: invite(project, ["p1", "other", "new"])]
    results = at_once(lambda job: job(), jobs)
    labels = labels_of(project)
    assert labels["votes"].sum() == len(live_votes(project)) == sum(map(len, results[:8]))
    assert len(labels) == 500
    assert len(labelers_of(project)) == 10


def test_a_vote_that_commits_after_a_later_one_still_moves_the_revision(project_maker, postgres):
    project = project_maker(database=postgres.new_database())
    ann, bob = join(project, "ann", "bob")
    anns, bobs = (labeling.claim(project, labeler, 1).leases[0].name for labeler in (ann, bob))
    with project.database.writing() as slow:
        voting.submit(slow, voting.lock(slow, ann, anns), voting.Submission(1, [[0, 0]]), 0, 10)
        labeling.submit(project, bob, bobs, {"label": "dog"})
        assert labels_of(project)["votes"].sum() == 1
    assert labels_of(project)["votes"].sum() == 2


def test_a_reader_sees_one_moment(make_project):
    project = make_project()
    with project.database.reading() as tx:
        before = project_row.revision(tx)
        join(project, "ann")
        assert (project_row.revision(tx), people.read_all(tx)) == (before, [])


@pytest.mark.parametrize("action", ["stop", "remove", "decide"])
def test_a_claim_heeds_what_the_owner_did_while_it_chose(project_maker, postgres, monkeypatch, action):
    project = project_maker(2, database=postgres.new_database())
    (ann,), take = join(project, "ann"), places.take

    def after_the_owner(tx, item, **how):
        monkeypatch.setattr(places, "take", take)
        chosen.append(name := f"i{item:03}")
        {
            "stop": lambda: changing.stop(project),
            "remove": lambda: decisions.set_removed(project, [name], removed=True),
            "decide": lambda: decide(project, [name], {"label": "cat"}),
        }[action]()
        return take(tx, item, **how)

    chosen = []
    monkeypatch.setattr(places, "take", after_the_owner)
    claim = labeling.claim(project, ann, 2)
    given = {names_by_key(project)[lease.key] for lease in claim.leases}
    assert (claim.state, given) == (("done", set()) if action == "stop" else ("working", {"i000", "i001"} - {*chosen}))
