"""A steady crowd on loopback that times each lease plus vote, and the two bare routes that it is compared with.

Run as a script, this serves the bare routes: `load.py DATABASE`.
"""

import gc
import http.client
import json
import random
import socket
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI
from sqlalchemy import Column, Integer, MetaData, Table, Text, insert

from crewlabel.store.engine.database import Database

PERIOD = 2.0  # seconds from one of a labeler's votes to the next, on average
WARM_UP = 3.0


def request(connection: http.client.HTTPConnection, token: str, method: str, path: str, body: object = None) -> bytes:
    """On http.client, since a heavier client would add the same time to both sides and so flatter the ratio."""
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)
    content = (reply := connection.getresponse()).read()
    if reply.status != 200:
        raise RuntimeError(f"{method} {path}: {reply.status} {content[:200]!r}")
    return content


def connect(url: str) -> http.client.HTTPConnection:
    return http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)


def timed_crowd(url: str, tokens: Sequence[str], answer: Callable[[str], str], seconds: float) -> list[float]:
    """The seconds of each lease plus vote, from when it was due. So a slow reply cannot hide the next one's wait."""
    start = time.perf_counter() + 1

    def labeler(number: int) -> list[float]:
        rng, token, times = random.Random(number), tokens[number], []
        due = start + rng.uniform(0, PERIOD)
        with closing(connect(url)) as connection:
            while due < start + WARM_UP + seconds:
                time.sleep(max(0, due - (now := time.perf_counter())))
                began = due if now > due else time.perf_counter()
                for lease in json.loads(request(connection, token, "POST", "/api/v1/leases", {"count": 1}))["leases"]:
                    vote = {"answers": {"label": answer(lease["key"])}}
                    request(connection, token, "PUT", f"/api/v1/leases/{lease['id']}/vote", vote)
                    times += [time.perf_counter() - began] * (due > start + WARM_UP)
                due += PERIOD * rng.uniform(0.5, 1.5)
        return times

    with ThreadPoolExecutor(len(tokens)) as pool:
        return [each for times in pool.map(labeler, range(len(tokens))) for each in times]


def serve_bare_routes(place: str) -> None:
    """The same web framework, server and database settings, and nothing else."""
    app, database = FastAPI(), Database(place if "://" in place else Path(place))
    rows = Table("rows", MetaData(), Column("id", Integer, primary_key=True), Column("body", Text))
    add = insert(rows)
    with database.writing() as tx:
        rows.create(tx)

    @app.post("/api/v1/leases")
    @app.put("/api/v1/leases/0/vote")
    def commit(body: dict[str, Any]) -> dict[str, Any]:
        with database.writing() as tx:
            tx.execute(add, {"body": str(body)})
        return {"leases": [{"id": "0", "key": ""}]}

    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/join/", flush=True)
    gc.freeze()
    uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False)).run([listener])


if __name__ == "__main__":
    serve_bare_routes(sys.argv[1])
