"""The worker of a served project leaves a core to the requests."""

import os
import sys

import pytest
from support.crew import eventually
from support.processes import living_children
from support.servers import running_worker

from crewlabel.project.snapshots.files import newest_results


def workers_of(project):
    return living_children(naming=str(project.folder))


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two cores on Linux")
def test_refits_leave_one_core_to_the_requests(project_maker):
    project = project_maker(30)
    with running_worker(project.folder):
        eventually(lambda: newest_results(project))
        (worker,) = workers_of(project)
        assert len(os.sched_getaffinity(0) - os.sched_getaffinity(worker.pid)) == 1
