import random
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from sqlalchemy import func, select
from support.crew import eventually, names_by_key, table_of
from support.data import CLASSES
from support.postgres import free_port
from support.processes import Server

from crewlabel.project.folder.checking import check
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers.invitations import invite
from crewlabel.project.status import read_status
from crewlabel.store.schema import history


class Load:
    """Simulated labelers who vote through two servers, and send each request again until it is acknowledged."""

    def __init__(self, project):
        self.folder, self.names = project.folder, names_by_key(project)
        self.acknowledged, self.n_acknowledged, self.refusals, self.log = {}, [], [], ""
        self.invitations = invite(project, [f"simulated-{number}" for number in range(6)])
        self.servers = [Server(project.folder, free_port()) for _ in range(2)]
        self._stopping, self._abandoned, self._pool = threading.Event(), threading.Event(), ThreadPoolExecutor(6)
        self._labelers = [self._pool.submit(self._work, each) for each in self.invitations]

    def goes_on(self, votes=10):
        goal = len(self.n_acknowledged) + votes
        eventually(lambda: len(self.n_acknowledged) >= goal or any(f.done() and f.result() for f in self._labelers))

    def finish(self):
        """Every acknowledged vote is there exactly once, nothing else is, and a worker has seen them all."""
        self.goes_on()
        self._stopping.set()
        for labeler in self._labelers:
            labeler.result(60)
        with ProjectStorage(self.folder) as project:
            eventually(lambda: read_status(project).up_to_date)
            votes = table_of(project, "votes").whole()
            stored = votes[["labeler", "item", "label", "counted"]].to_numpy().tolist()
            assert sorted(stored) == sorted([*who, *what] for who, what in self.acknowledged.items())
            with project.database.reading() as tx:
                assert tx.scalar(select(func.count()).select_from(history)) == len(self.n_acknowledged)
            assert check(project).problems == []
        self.close()
        assert "Traceback" not in self.log, self.log
        assert not [each for each in self.invitations if each.token in self.log]
        print(f"{len(self.n_acknowledged):,} acknowledged votes and corrections, {len(self.refusals):,} refusals")

    def close(self):
        self._abandoned.set()
        self._pool.shutdown()
        self.log += "".join(server.kill() for server in self.servers if server.process.returncode is None)

    def _work(self, invitation):
        rng, headers = random.Random(invitation.labeler), {"Authorization": f"Bearer {invitation.token}"}
        with httpx.Client(headers=headers, timeout=60, trust_env=False) as client:
            while not self._stopping.is_set():
                (lease,) = self._send(client, rng, "POST", "leases", {"count": 1})["leases"]
                for seq in range(1, rng.choice([2, 2, 3])):  # the second is a correction
                    vote = {"seq": seq, "answers": {"label": (label := rng.choice(CLASSES))}}
                    counted = self._send(client, rng, "PUT", f"leases/{lease['id']}/vote", vote)["counted"]
                    self.acknowledged[invitation.labeler, self.names[lease["key"]]] = label, counted
                    self.n_acknowledged.append(seq)

    def _send(self, client, rng, method, path, body):
        while not self._abandoned.wait(0.05):
            try:
                reply = client.request(method, f"{rng.choice(self.servers).url}/api/v1/{path}", json=body)
            except httpx.TransportError:
                continue
            if reply.status_code != 503:
                return reply.raise_for_status().json()
            self.refusals.append(path)
        raise TimeoutError("The test is over.")


@pytest.fixture
def load(make_project, rounds):
    settings = {"careless": "off", "auto-stop": "off", "rate-limit": "off"}
    started = Load(make_project(max(600, 150 * rounds), settings=settings))
    try:
        for server in started.servers:
            server.wait_until_up()
        yield started
    finally:
        started.close()
