"""A simulated crowd that votes through a real server, each member on a connection of their own."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass

import httpx
import numpy as np

from crewlabel.client.project import Project
from crewlabel.errors import CrewlabelError
from crewlabel.study.crowds import SimulatedLabeler
from crewlabel.urls import Urls


@dataclass(frozen=True)
class HttpCrowd:
    """Simulated labelers who vote through a server's API, each with their own token.

    `truth` gives each item's class by key. Members think for `pause` seconds on average.
    """

    url: str
    tokens: Mapping[SimulatedLabeler, str]
    truth: Mapping[str, str]
    pause: float
    votes_each: int | None = None
    seed: int = 0

    def work(self, on_vote: Callable[[], None] = lambda: None, most_seconds: float = 1800) -> None:
        """Let all members vote, until each has cast their votes or is told that there is no more to do."""
        stop = threading.Event()
        with ThreadPoolExecutor(len(self.tokens)) as pool:
            try:
                members = [pool.submit(self._member, n, who, stop, on_vote) for n, who in enumerate(self.tokens)]
                wait(members, most_seconds, FIRST_EXCEPTION)
            finally:
                stop.set()
        try:
            for member in members:
                member.result()
        except httpx.HTTPError as error:
            raise CrewlabelError(f"A simulated labeler's request failed: {error}") from error

    def _member(self, number: int, who: SimulatedLabeler, stop: threading.Event, on_vote: Callable[[], None]) -> None:
        rng = np.random.default_rng([self.seed, number])
        urls = Urls(self.url)
        cast = 0
        headers = {"Authorization": f"Bearer {self.tokens[who]}"}
        # trust_env: a proxy from the environment has no business with loopback.
        with httpx.Client(headers=headers, timeout=60, trust_env=False) as client:
            asked = client.get(urls.api("me")).raise_for_status().json()["questions"][0]
            while cast != self.votes_each and not stop.wait(self.pause * rng.uniform(0.5, 1.5)):
                reply = client.post(urls.api("leases"), json={"count": 1}).raise_for_status().json()
                if reply["state"] in ("done", "paused"):
                    return
                for lease in reply["leases"]:
                    answers = {asked["question"]: who.answer(self.truth[lease["key"]], asked["classes"], rng, cast)}
                    client.put(urls.api(f"leases/{lease['id']}/vote"), json={"answers": answers}).raise_for_status()
                    cast += 1
                    on_vote()


def invited_crowd(
    project: Project,
    url: str,
    members: Sequence[SimulatedLabeler],
    truth: Mapping[str, str],
    pause: float,
    votes_each: int | None = None,
) -> HttpCrowd:
    """Invite the members to the project, and return them as a crowd that is ready to work.

    `truth` gives each item's class by name, although the members will know items only by key.
    """
    tokens = dict(zip(members, project.invite(*(member.name for member in members))["token"], strict=True))
    table = project.labels()
    by_key = dict(zip(table["key"], table["item"].map(truth), strict=True))
    return HttpCrowd(url, tokens, by_key, pause, votes_each)
