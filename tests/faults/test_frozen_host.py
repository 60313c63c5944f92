"""A process that stops answering while PostgreSQL holds its locks, or PostgreSQL that stops answering."""

import os
import signal
import subprocess
import sys
import time

import httpx
import psutil
import pytest
from sqlalchemy import func, select
from support.crew import join, live_votes

from crewlabel.project.labelers.invitations import invite
from crewlabel.store import project_row
from crewlabel.store.engine import postgresql
from crewlabel.web.server import serving

pytestmark = pytest.mark.slow

# Like a busy server: one claim holds the project's row, and three more are queued for it.
FREEZING = """
import os, signal, sys, threading, time
from pathlib import Path
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.store import leases

project = ProjectStorage(Path(sys.argv[1]))

def claim(labeler, then=lambda: None):
    with project.database.writing() as tx:
        leases.claim(tx, labeler, 1, time.time(), time.time() + 300)
        then()

def freeze():
    for labeler in (1, 2, 3):
        threading.Thread(target=claim, args=(labeler,), daemon=True).start()
    with project.database.autocommit() as tx:
        while tx.exec_driver_sql("SELECT count(*) FROM pg_locks WHERE NOT granted").scalar() < 3:
            time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGSTOP)

claim(0, freeze)
"""


def test_others_carry_on_when_a_process_freezes_in_mid_claim(project_maker, postgres):
    project = project_maker(database=postgres.new_database())
    join(project, "a", "b", "c", "d")
    headers = {"Authorization": f"Bearer {invite(project, ['ann'])[0].token}"}
    with (
        serving(project, worker=False) as server,
        subprocess.Popen([sys.executable, "-c", FREEZING, project.folder]) as frozen,
    ):
        try:
            assert os.WIFSTOPPED(os.waitpid(frozen.pid, os.WUNTRACED)[1])
            with httpx.Client(base_url=server.url, headers=headers, trust_env=False) as client:
                assert client.get("/healthz", timeout=5).status_code == 200
                (lease,) = client.post("/api/v1/leases", timeout=30).json()["leases"]
                assert client.put(f"/api/v1/leases/{lease['id']}/vote", json={"answers": {"label": "cat"}}).json()[
                    "counted"
                ]
        finally:
            frozen.kill()
    assert live_votes(project) == [("ann", "cat", True)]


def test_healthz_answers_while_the_database_does_not(project_maker, postgres):
    project = project_maker(database=postgres.new_database())
    with serving(project, worker=False) as server, httpx.Client(base_url=server.url, trust_env=False) as client:
        with project.database.reading() as tx:  # the pool gives this connection out next
            backend = psutil.Process(tx.scalar(select(func.pg_backend_pid())))
        backend.send_signal(signal.SIGSTOP)
        try:
            assert client.get("/healthz", timeout=5).status_code == 503
        finally:
            backend.send_signal(signal.SIGCONT)
        assert client.get("/healthz", timeout=5).status_code == 200


def test_a_slow_change_outlasts_the_limit_on_silence(project_maker, postgres, monkeypatch):
    monkeypatch.setattr(postgresql, "_HEARTBEAT_SECONDS", 0.05)
    project = project_maker(database=postgres.new_database())
    with project.database.writing(slow=True) as tx:
        tx.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '1500ms'")
        time.sleep(2)
        project_row.change(tx, stopped="owner")
    with project.database.reading() as tx:
        assert project_row.read(tx).stopped == "owner"
