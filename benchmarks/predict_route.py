"""One short text through `POST /api/v1/predict` against the bare encoder, and votes while predictions run flat out.

The project has 2,500 texts of banking77 with 77 classes. A simulated labeler has voted on half of them, a simulated
owner has answered 500 at random, and the version keeps 90%. Its one encoder is MiniLM.

For the ratio, each of 500 other texts goes once through `load_encoder(...).encode([text])`, once through the ASGI
application, and once over a kept connection on loopback to a server in this same process, in a random order. The ratio
is that of the median times. A call has a predict token, and ends when the reply has been parsed. The bound is on the
elapsed time. The processor time is that of all threads, and depends less on what else the machine does.

For the votes, `crewlabel serve` runs in a process of its own, with its worker. Forty simulated labelers each lease and
vote every two seconds, alone and then beside eight clients that send one request after another.
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from load import WARM_UP, connect, request, timed_crowd
from report import conclude, print_table

from crewlabel import Project
from crewlabel.encoders import load_encoder
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.urls import PREDICT
from crewlabel.web.app import create_app
from crewlabel.web.server import serving
from crewlabel.workspace import projects
from crewlabel.workspace.storage import Workspace, open_or_create

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
POOL, SAMPLE, CALLS, LABELERS, CLIENTS = 2500, 500, 500, 40, 8
CLOCKS = {"elapsed": time.perf_counter, "processor": time.process_time}
MOST = 2  # times the bare encoder's time


def make(folder: Path, table: pd.DataFrame) -> None:
    pool, truth = table[:POOL], dict(zip(table["item"], table["label"], strict=True))
    classes = sorted(set(truth.values()))
    with Project.create(folder, pool[["item", "text"]], classes, encoder="minilm", careless=False) as project:
        project.import_votes(pool[: POOL // 2][["item", "label"]].assign(labeler="simulated"))
        project.start_audit(SAMPLE)
        project.answer_audit({item: truth[item] for item in project.audit_items()})
        project.publish_model(0.9)


async def through(app: Any, path: str, token: str, text: str) -> Any:
    """Call an ASGI application as a server would."""
    body, sent = json.dumps({"items": [text]}).encode(), []
    headers = [(b"host", b"127.0.0.1"), (b"authorization", f"Bearer {token}".encode())]
    scope = {"type": "http", "method": "POST", "path": path, "root_path": "", "query_string": b"", "headers": headers}

    async def receive() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    async def send(message: dict[str, Any]) -> None:
        sent.append(message)

    await app(scope, receive, send)
    return json.loads(sent[1]["body"])["predictions"]


async def medians(target: Workspace | ProjectStorage, path: str, token: str, texts: list[str]) -> Any:
    """Return the median milliseconds of the bare, the ASGI and the loopback call, in a row for each of `CLOCKS`."""
    encoder, app, rng = load_encoder("minilm"), create_app(target), random.Random(0)
    with serving(target, worker=False) as server, closing(connect(server.url)) as connection:

        async def bare(text: str) -> Any:
            return encoder.encode([text])

        async def in_process(text: str) -> Any:
            return await through(app, path, token, text)

        async def over_http(text: str) -> Any:
            return json.loads(request(connection, token, "POST", path, {"items": [text]}))

        times: dict[Callable[[str], Any], list[Any]] = {bare: [], in_process: [], over_http: []}
        for text in [*texts[:20], *texts]:
            for call in rng.sample(list(times), 3):
                start = [clock() for clock in CLOCKS.values()]
                await call(text)
                times[call].append(np.subtract([clock() for clock in CLOCKS.values()], start))
    app.projects.close_all()
    return 1000 * np.median([own[20:] for own in times.values()], axis=1).T


def flood(url: str, token: str, texts: list[str], size: int, seconds: float) -> float:
    """Keep the route busy with requests of this many texts, and return the texts that it answered per second."""
    start = time.perf_counter()

    def client(seed: int) -> int:
        rng, count = random.Random(seed), 0
        with closing(connect(url)) as connection:
            while time.perf_counter() < start + seconds:
                request(connection, token, "POST", PREDICT, {"items": rng.choices(texts, k=size)})
                count += size
        return count

    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(client, range(CLIENTS))) / (time.perf_counter() - start)


def votes_beside_predictions(folder: Path, token: str, texts: list[str], label: str, seconds: float) -> None:
    with Project.open(folder) as project:
        project.settings(auto_stop=False)  # they all give one answer, so more votes would soon be of no help
        labelers = project.invite([f"simulated {number}" for number in range(LABELERS)])["token"].tolist()
    command, rows = [sys.executable, "-m", "crewlabel", "serve", str(folder), "--port", "0"], []
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        multiprocessing.get_context("spawn").Pool(1) as clients,
    ):
        try:
            url = server.stdout.readline().split()[-1].partition("/join/")[0]
            clients.apply(flood, (url, token, texts, 1, 1))  # which loads the encoder
            for name, size in (("none", 0), ("1 text each", 1), ("200 texts each", 200), ("none", 0)):
                flooding = size and clients.apply_async(flood, (url, token, texts, size, 1 + WARM_UP + seconds))
                times = 1000 * np.array(timed_crowd(url, labelers, lambda _: label, seconds))
                rate = f"{flooding.get():,.0f}" if flooding else ""
                rows.append([name, rate, str(len(times)), *(f"{own:.1f}" for own in np.percentile(times, [50, 95]))])
        finally:
            server.terminate()
    print_table(
        "A lease plus a vote, ms", ["Requests for predictions", "Texts a second", "Votes", "Median", "95%"], rows
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="holds the data sets' folders")
    parser.add_argument("--seconds", type=float, default=15, help="of votes under each load; 0 leaves them out")
    arguments = parser.parse_args()
    os.environ["CREWLABEL_FURTHER_ENCODERS"] = "off"
    data = arguments.folder / "banking77"
    table = pd.read_csv(data / "items.csv").merge(pd.read_csv(data / "truth.csv")).sample(frac=1, random_state=0)
    texts = table["text"][POOL : POOL + CALLS].tolist()
    with tempfile.TemporaryDirectory() as scratch, open_or_create(Path(scratch)) as workspace:
        listing = projects.build(workspace, None, "tickets", "Made the project", lambda folder, _: make(folder, table))
        with Project.open(folder := workspace.folder_of(listing)) as project:
            token = project.make_predict_token("benchmark")
            found = {"A lone project": asyncio.run(medians(project.storage, PREDICT, token, texts))}
        found["In a workspace"] = asyncio.run(medians(workspace, f"/p/tickets{PREDICT}", token, texts))
        rows = [
            [name, clock, f"{bare:.2f}", *(f"{own:.2f} ({own / bare:.2f}×)" for own in routed)]
            for name, by_clock in found.items()
            for clock, (bare, *routed) in zip(CLOCKS, by_clock, strict=True)
        ]
        print_table("One short text, median ms", ["Server", "Time", "Bare encoder", "ASGI call", "Over loopback"], rows)
        if arguments.seconds:
            votes_beside_predictions(folder, token, texts, table["label"].iloc[0], arguments.seconds)
    slow = [name for name, ((bare, *routed), _) in found.items() if max(routed) > MOST * bare]
    conclude([f"{name}: the route takes over twice the bare encoder's time" for name in slow])


if __name__ == "__main__":
    main()
