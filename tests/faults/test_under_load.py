"""Faults while people vote. `make soak` repeats them many times."""

import os
import random
import resource
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
from support.crew import eventually

pytestmark = pytest.mark.slow


def kill_a_server(load, rng, _):
    load.log += (server := rng.choice(load.servers)).kill()
    server.start()
    server.wait_until_up()


def kill_a_worker(load, rng, _):
    eventually(rng.choice(load.servers).workers)[0].kill()


def crash_postgresql(load, _, postgres):
    refusals = len(load.refusals)
    postgres.crash()
    eventually(lambda: len(load.refusals) > refusals)
    postgres.start()


def fill_the_disk(load, _, postgres):
    refusals = len(load.refusals)
    with no_room(load, postgres):
        eventually(lambda: len(load.refusals) > refusals + 5)


@contextmanager
def no_room(load, postgres):
    """A limit on file sizes stands in for the full disk, unless TMPDIR is on a small one that may be filled."""
    if os.environ.get("CREWLABEL_FILL_TMPDIR"):
        with suppress(OSError), (load.folder / "ballast").open("wb", buffering=0) as file:
            for _ in range(2**18):  # a gigabyte at most
                file.write(bytes(4096))
        yield
        (load.folder / "ballast").unlink()
    else:
        ours = [each for s in load.servers for each in (psutil.Process(s.process.pid), *eventually(s.workers))]
        for process in ours:
            process.rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        if postgres:
            postgres.forbid_writing()
        yield
        for process in ours:
            process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    if postgres:  # it shuts down when it cannot write its log
        postgres.crash()
        postgres.start()


def test_no_acknowledged_vote_is_lost_or_doubled(load, rounds, database_url, request):
    rng, postgres = random.Random(0), database_url and request.getfixturevalue("postgres")
    others = [fill_the_disk, crash_postgresql] if postgres else [fill_the_disk]
    faults = [kill_a_server, kill_a_worker] * rounds + others * max(1, rounds // 10)
    for fault in rng.sample(faults, len(faults)):
        load.goes_on()
        time.sleep(rng.uniform(0, min(2, rounds / 10)))
        fault(load, rng, postgres)
    load.finish()
