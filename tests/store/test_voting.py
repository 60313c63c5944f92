import pytest
from sqlalchemy import select
from support.crew import at_once, join, live_votes

from crewlabel.errors import NotFound
from crewlabel.project.labelers import labeling
from crewlabel.store import leases
from crewlabel.store.schema import history

CAT, DOG = {"label": "cat"}, {"label": "dog"}


class Job:
    """One item with room for one vote, leased to Ann so long ago that the lease is overdue."""

    def __init__(self, project):
        self.project = project
        self.ann, self.bob = join(project, "ann", "bob")
        with project.database.writing() as tx:
            self.lease = leases.claim(tx, self.ann, 1, 0, 10).leases[0].name

    def put(self, answers, seq=1, skip=None):
        return labeling.submit(self.project, self.ann, self.lease, answers, seq, skip).counted

    def history(self):
        with self.project.database.reading() as tx:
            return [tuple(row) for row in tx.execute(select(history.c["seq", "answers"]).order_by(history.c.id))]


@pytest.fixture
def job(make_project):
    return Job(make_project(1, cap=1))


def test_a_vote_sent_many_times_at_once_is_stored_once(job):
    assert all(at_once(lambda _: job.put(CAT), range(8)))
    assert live_votes(job.project) == [("ann", "cat", True)]
    assert len(job.history()) == 1


def test_cat_then_back_then_dog(job):
    assert [job.put(CAT, 1), job.put({}, 2)] == [True, False]
    assert live_votes(job.project) == []
    assert labeling.claim(job.project, job.bob, 1).state == "wait"
    (again,) = labeling.claim(job.project, job.ann, 1).leases
    assert (again.name, again.seq) == (job.lease, 2)
    job.put(DOG, 3)
    assert live_votes(job.project) == [("ann", "dog", True)]
    assert job.history() == [(1, [[0, 0]]), (2, []), (3, [[0, 1]])]


def test_a_delayed_retry_cannot_undo_a_correction(job):
    assert [job.put(DOG, 2), job.put(CAT, 1), job.put(CAT, 1)] == [True] * 3
    assert live_votes(job.project) == [("ann", "dog", True)]
    assert len(job.history()) == 2


def test_with_equal_seq_the_later_answer_wins(job):
    for answers in (CAT, DOG, CAT):
        job.put(answers)
        assert live_votes(job.project) == [("ann", answers["label"], True)]


def test_a_skip_gives_the_item_up_for_good(job):
    assert not job.put({}, skip="unsure")
    assert labeling.claim(job.project, job.ann, 1).state == "done"
    assert labeling.claim(job.project, job.bob, 1).state == "working"


def test_a_skip_can_be_undone(job):
    job.put({}, 1, skip="broken")
    job.put({}, 2)
    assert labeling.claim(job.project, job.bob, 1).state == "wait"


def test_a_late_vote_counts_if_there_is_room(job):
    (bobs,) = labeling.claim(job.project, job.bob, 1).leases
    labeling.submit(job.project, job.bob, bobs.name, {}, skip="unsure")
    assert job.put(CAT)


@pytest.mark.parametrize("limit", [{"n_items": 1, "cap": 1}, {"budget": 1}])
def test_a_late_vote_past_a_limit_is_stored_but_not_counted(make_project, limit):
    job = Job(make_project(**limit))
    (bobs,) = labeling.claim(job.project, job.bob, 1).leases
    assert [job.put(CAT), job.put(CAT)] == [False, False]
    assert labeling.submit(job.project, job.bob, bobs.name, DOG).counted
    assert live_votes(job.project) == [("ann", "cat", False), ("bob", "dog", True)]


def test_anothers_lease_does_not_exist(job):
    with pytest.raises(NotFound):
        labeling.submit(job.project, job.bob, job.lease, CAT)
