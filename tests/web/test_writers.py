"""Claims and votes that wait together share a commit on SQLite, and each is still stored whole or not at all."""

import threading
from contextlib import closing

import pytest
from sqlalchemy import Engine, event, exc
from support.crew import join, live_votes

from crewlabel import InputError, Unavailable
from crewlabel.project.labelers import labeling
from crewlabel.store import project_row
from crewlabel.web.writers import Writers


@pytest.fixture
def project(project_maker):
    return project_maker(9)


@pytest.fixture
def votes(project):
    (ann,) = join(project, "ann")
    leases = labeling.claim(project, ann, 3).leases
    return [lambda own=lease: labeling.submit(project, ann, own.name, {"label": "cat"}).counted for lease in leases]


def together(project, jobs):
    with closing(Writers(project.database)) as writers:
        writers.submit((all_queued := threading.Event()).wait)
        futures = [writers.submit(job) for job in jobs]
        all_queued.set()
    return futures


def test_no_reply_comes_before_the_commit(project, votes):
    stored_at_reply = []
    with closing(Writers(project.database)) as writers:
        writers.submit((all_queued := threading.Event()).wait)
        for vote in votes:
            writers.submit(vote).add_done_callback(lambda _: stored_at_reply.append(len(live_votes(project))))
        all_queued.set()
    assert stored_at_reply == [3, 3, 3]


@pytest.mark.parametrize("place", [0, 1, 3])
def test_a_refused_job_leaves_nothing_and_takes_no_other_along(project, votes, place):
    def refused():
        with project.database.writing() as tx:
            project_row.change(tx, stopped="owner")
            raise InputError("No.")

    futures = together(project, [*votes[:place], refused, *votes[place:]])
    assert isinstance(futures.pop(place).exception(), InputError)
    assert [future.result() for future in futures] == [True] * 3
    with project.database.reading() as tx:
        assert (project_row.read(tx).stopped, len(live_votes(project))) == (None, 3)


@pytest.mark.parametrize("when", ["statement", "commit"])
def test_a_failure_of_the_database_acknowledges_none(project, votes, when):
    def fail(*_):
        raise exc.OperationalError("", {}, OSError("No space left on device"))

    def failing():
        with project.database.writing():
            fail()

    if when == "statement":
        futures = together(project, [votes[0], failing, votes[1]])
    else:
        event.listen(Engine, "commit", fail)
        try:
            futures = together(project, votes)
        finally:
            event.remove(Engine, "commit", fail)
    assert [type(future.exception()) for future in futures] == [Unavailable] * 3
    assert live_votes(project) == []
    assert [future.result() for future in together(project, votes)] == [True] * 3
