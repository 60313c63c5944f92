"""The wait from `init` on 3,000 texts to the first item and the first labels, beside an earlier commit's."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
from release import importing_from, unpacked_release

import crewlabel
from crewlabel.library.tables import DEFAULT_QUESTION
from crewlabel.urls import Urls, split_link
from job.measures import Verdict
from job.pools import Pool

EARLIER = "6ce400c"  # the last commit at which a project had only one encoder
POOL = "banking77"
_TEXTS = 3000
_VOTES = 25  # enough for further encoders to become due
_COMMAND = [sys.executable, "-m", "crewlabel"]


def waits(pool: Pool, rounds: int) -> dict[str, Verdict]:
    """Each wait's median over the rounds, in which the two commits take turns. Nothing else should run meanwhile."""
    with tempfile.TemporaryDirectory() as scratch:
        sources = [Path(crewlabel.__file__).parents[1], unpacked_release(Path(scratch), EARLIER)]
        for source in sources:  # which downloads the encoder, and compiles the modules
            _seconds(source, pool, 2 * _VOTES)
        now, earlier = np.median(
            [[_seconds(source, pool, _TEXTS) for source in sources] for _ in range(rounds)], axis=0
        )
    return {
        f"From `init` on {_TEXTS:,} texts to the first {what}": Verdict(
            f"{own / other:.2f}: {own:.1f} s against {other:.1f} s", own <= other
        )
        for what, own, other in zip(("item", "labels"), now, earlier, strict=True)
    }


def _seconds(source: Path, pool: Pool, n_texts: int) -> tuple[float, float]:
    """The seconds until a labeler holds an item, and until every item's label is exported after their first votes."""
    with tempfile.TemporaryDirectory() as scratch, importing_from(source):
        texts, job, labels = (Path(scratch, name) for name in ("texts.csv", "job", "labels.csv"))
        pool.table.head(n_texts).to_csv(texts, index=False)
        start = time.perf_counter()
        _run("init", job, "--items", texts, "--classes", ",".join(pool.classes))
        (invitation,) = json.loads(_run("invite", job, "simulated", "--json"))
        serving = [*_COMMAND, "serve", job, "--port", "0"]
        with subprocess.Popen(serving, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                root, _ = split_link(server.stdout.readline().split()[-1])
                first_item = _vote(Urls(root), invitation["token"], pool)
                _run("export", job, "-o", labels)
                first_labels = time.perf_counter()
            finally:
                server.terminate()
        assert pd.read_csv(labels)["label"].count() == n_texts
    return first_item - start, first_labels - start


def _vote(urls: Urls, token: str, pool: Pool) -> float:
    """Answer the first items rightly and without a pause, and return the time at which the first one came."""
    truth, times = dict(zip(pool.table["text"].str.strip(), pool.truth[pool.items], strict=True)), []
    with httpx.Client(headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False) as client:
        while len(times) < _VOTES:
            for lease in client.post(urls.api("leases"), json={"count": 1}).raise_for_status().json()["leases"]:
                text = client.get(urls.api(f"items/{lease['key']}")).raise_for_status().text
                times.append(time.perf_counter())
                answers = {DEFAULT_QUESTION: truth[text.strip()]}
                client.put(urls.api(f"leases/{lease['id']}/vote"), json={"answers": answers}).raise_for_status()
    return times[0]


def _run(*arguments: object) -> str:
    done = subprocess.run([*_COMMAND, *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return done.stdout
