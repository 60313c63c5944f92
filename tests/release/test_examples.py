"""The examples of the last release's docs, in examples.txt, run as they were written.

Each page has a test, which makes the files that the page speaks of and does what it leaves to people. Other machines
are stood in for by servers on loopback, and `serve` listens on a free port of loopback.
"""

import json
import os
import re
import shlex
import shutil
from contextlib import ExitStack
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
import typer
from support.clusters import Dask
from support.data import CLASSES, blobs, texts, true_class, write_items, write_photos
from support.ports import free_port
from support.processes import ForkedServer, run_forked
from support.seaweed import throwaway_store

from crewlabel import Project, load_model
from crewlabel.cli import app

pytestmark = pytest.mark.slow

_, *_PAGES = Path(__file__).with_name("examples.txt").read_text(encoding="utf-8").split("\n=== ")
BLOCKS = {Path(page.split()[0]).stem.lower(): re.findall(r"```(\w*)\n(.*?)```", page, re.DOTALL) for page in _PAGES}

NOT_RUN = {
    "pip install": "`make wheel` installs the package",
    "sudo env": "`make takeover` runs this script, which is no part of the package",
    "dask ": "the test starts a scheduler and a worker on loopback",
    "ssh other": "there is no other host",
    "export AWS_": "the test's own store has set these",
    "Make the first account": "it is output",
}
ONLY_PARSED = "crewlabel study --preset paper"  # it takes hours


class Reader(ExitStack):
    """Somebody who types a page's examples, in order, in the working directory."""

    def __init__(self, page, monkeypatch):
        super().__init__()
        self.blocks, self.monkeypatch = BLOCKS[page], monkeypatch
        self.stand_ins = {"0.0.0.0": "127.0.0.1"}
        self.names, self.printed = {}, {}
        self._server = self.enter_context(ExitStack())

    def follow(self, before=()):
        """`before` maps the start of a line to what the reader does first, by hand."""
        steps = dict(before)
        for language, block in self.blocks:
            if language == "python":
                exec(block, self.names)
            elif language != "nginx":  # the browser tests run the proxy's configuration
                for line in (line.removeprefix("$ ") for line in block.splitlines()):
                    for start in [start for start in steps if line.startswith(start)]:
                        steps.pop(start)()
                    if not line.startswith(tuple(NOT_RUN)):
                        self.type(line)
        assert steps == {}

    def type(self, line):
        for theirs, ours in self.stand_ins.items():
            line = line.replace(theirs, ours)
        program, *words = shlex.split(line, comments=True)
        assert program in ("export", "crewlabel"), line
        if program == "export":
            for word in words:
                self.monkeypatch.setenv(*word.split("=", 1))
        elif line.startswith(ONLY_PARSED):
            typer.main.get_command(app).commands[words[0]].make_context(words[0], words[1:])
        elif words[0] == "serve":
            self.serve(words[1:])
        else:
            result = run_forked(Path.cwd(), *words)
            assert result.returncode == 0, (line, result.stderr)
            self.printed[" ".join(words)] = result.stdout

    def serve(self, words):
        """It runs until the next one starts. OWNER_LINK holds the link that it prints."""
        self.stop_serving()
        server = ForkedServer(None, free_port(), options=words)
        self._server.callback(server.stop)
        self.monkeypatch.setenv("OWNER_LINK", server.wait_until_up())
        self.url = server.url

    def stop_serving(self):
        self._server.close()


@pytest.fixture
def reader(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Reader(request.node.name.removeprefix("test_"), monkeypatch) as made:
        yield made


def votes_on(items):
    rows = [(item, labeler, true_class(item)) for item in items for labeler in ("ann", "bob", "cy")]
    return pd.DataFrame(rows, columns=["item", "labeler", "label"])


def write_photos_and_votes():
    votes_on(sorted(path.name for path in write_photos(Path("photos"), 6).iterdir())).to_csv("votes.csv", index=False)
    write_photos(Path("new-photos"), 7, first=6)


def create_job(n_items):
    """A project with features of its own, in which every item has votes."""
    items, features = write_items(Path("input"), n_items)
    with Project.create("job", items, CLASSES, features) as project:
        project.import_votes(votes_on(pd.read_csv(items)["item"]))


def fill_in(path):
    table = pd.read_csv(path)
    table.assign(label=table["item"].map(true_class)).to_csv(path, index=False)


def is_right(path):
    table = pd.read_csv(path)
    return len(table) > 0 and table["label"].tolist() == table["item"].map(true_class).tolist()


def test_every_page_has_a_test():
    assert [page for page in BLOCKS if f"test_{page}" not in globals()] == []


def test_readme(reader, tmp_path, monkeypatch):
    write_photos_and_votes()
    home = os.environ["HOME"]

    def vote():
        with Project.open("job") as project:
            project.import_votes("votes.csv")

    reader.follow(
        {
            "crewlabel serve": lambda: monkeypatch.setenv("HOME", str(tmp_path)),  # for the workspace
            "crewlabel init": lambda: monkeypatch.setenv("HOME", home),  # for the encoders' cache
            "crewlabel predict": vote,
        }
    )
    assert is_right("predicted.csv")
    assert reader.names["labels"]["label"].tolist() == CLASSES * 2


def test_guide(reader):
    write_photos_and_votes()
    Path("reviews.csv").write_text("item,text\n1,Good value.\n2,Slow service.\n")

    def take_a_larger_job():
        reader.stop_serving()
        Path("job").rename("photo-job")
        create_job(400)

    def take_the_photos_again():
        shutil.rmtree("job")
        Path("photo-job").rename("job")

    reader.follow(
        {
            "crewlabel audit job": take_a_larger_job,
            "crewlabel audit job --answers": lambda: fill_in("sample.csv"),
            "crewlabel export job --format imagefolder": take_the_photos_again,
        }
    )
    assert all(map(is_right, ("audited.csv", "predicted.csv")))
    assert len(list(Path("dataset/train").glob("*.jpg"))) == 6
    assert sorted(load_model("model.npz").classes) == sorted(CLASSES)


def test_python(reader):
    reader.follow()
    assert reader.names["classifier"].model_.predict(reader.names["features"][:1]).tolist() == [0]


def test_certificates(reader):
    create_job(30)

    def answer_the_rest():
        while pd.read_csv("next.csv")["label"].isna().any():
            fill_in("next.csv")
            reader.type("crewlabel finish job --answers next.csv -o next.csv")

    reader.follow(
        {"crewlabel finish job --answers": lambda: fill_in("next.csv"), "crewlabel certificate": answer_the_rest}
    )
    assert len(json.loads(Path("certificate.json").read_text())["claims"]) == 3
    assert is_right("labels.csv")


def test_questions(reader):
    write_photos(Path("photos"), 3)
    reader.follow()
    with Project.open("job") as project:
        assert {"duck", "goose", "large"} <= set(project.classes()["name"])


def test_machines(reader, endpoint, monkeypatch):
    reader.stand_ins |= {"https://api.openai.com/v1": endpoint.url, "http://127.0.0.1:8080/v1": endpoint.url}
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    items = texts(24)
    Project.create("job", items, [*CLASSES, "tabby"]).close()
    votes_on(items["item"][:6]).to_csv("votes.csv", index=False)
    items[["item"]].assign(label=items["item"].map(true_class)).to_csv("predictions.csv", index=False)
    reader.follow()
    assert is_right("labels.csv")
    with Project.open("job") as project:
        assert {each.machine for each in project.status().machines} >= {"old-model", "names", "gpt"}
    assert len(endpoint.requests) >= 20


def test_encoders(reader):
    items = texts(21)
    with Project.create("job", items, CLASSES) as project:
        project.import_votes(votes_on(items["item"]))
    reader.follow()
    assert "e5-small-v2" in next(iter(reader.printed.values()))
    with Project.open("job") as project:
        assert project.encoder().name == "multilingual"


def test_study(reader):
    items, features = write_items(Path("my-data"), 10)
    np.save(features, blobs(10, n_classes=2)[0])
    pd.read_csv(items).assign(label=CLASSES[:2] * 5).to_csv("my-data/truth.csv", index=False)
    reader.follow()
    Path("mine.py").write_text(dict(reader.blocks)["python"])
    reader.type("crewlabel study my-data/ --methods cal,mine.py:Mine --seeds 1 --jobs 1")
    results = pd.read_csv("study/results.csv")
    assert {"data", "experiment", "task", "method", "seed", "votes", "pool_ap", "heldout_ap", "accuracy"} <= set(
        results
    )
    assert "mine.py:Mine" in set(results["method"])


def test_workspace(reader, postgres, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    reader.stand_ins["postgresql://user@host/name"] = postgres.new_database()
    reader.stand_ins["https://login.example.org"] = (
        f"http://127.0.0.1:{free_port()}"  # not asked until somebody signs in
    )
    invite = "crewlabel workspace invite ann --workspace team"
    reader.follow({"crewlabel workspace reset-password": lambda: reader.type(invite)})
    assert Path("crewlabel-workspace").is_dir()
    assert "ann" in run_forked(tmp_path, "workspace", "list", "--workspace", "new-team").stdout


def test_deployment(reader, postgres, tmp_path):
    _, store = reader.enter_context(throwaway_store())
    store.mkdir("bucket")
    store.put(str(write_photos(Path("photos"), 3)), "bucket/photos", recursive=True)
    (cluster := Dask(tmp_path, 1)).start()
    reader.callback(cluster.kill)
    reader.stand_ins["tcp://10.0.0.1:8786"] = cluster.address
    reader.stand_ins |= {f"postgresql://user@{host}/name": postgres.new_database() for host in ("db", "host")}
    texts(3).to_csv("texts.csv", index=False)
    create_job(3)

    def start_anew():
        reader.stop_serving()
        shutil.rmtree("job")

    reader.follow({f"crewlabel init job --items {items}": start_anew for items in ("texts.csv", "s3:", "photos/")})
    with Project.open("new-job") as project:
        assert project.status().items == len(pd.read_csv("labels.csv")) == 3


def fits(reply, shown):
    """Whether a reply has all that an example shows. Its ... is any value, and messages may be reworded."""
    if isinstance(shown, dict):
        return all(fits(reply[key], ... if key in ("detail", "cause") else value) for key, value in shown.items())
    if isinstance(shown, list):
        return len(reply) == len(shown) and all(map(fits, reply, shown))
    return shown in (..., reply)


def test_http(reader):
    with Project.create("job", write_photos(Path("photos"), 3), CLASSES, blobs(3)[0]) as project:
        token, owners = project.invite("ann")["token"][0], project.owner_link().rpartition("/")[2]
    reader.serve(["job"])

    def send(method, path, body, token):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        return httpx.request(method, reader.url + path, content=body, headers=headers, timeout=60, trust_env=False)

    *exchanges, refusal = (block for _, block in reader.blocks)
    lease = None
    for block in exchanges:
        request, shown = block.split("\n-> ")
        method, path, body = request.split(maxsplit=2)
        reply = send(method, path.format(lease=lease), body, token).raise_for_status().json()
        assert fits(reply, eval(shown, {"true": True})), reply
        lease = lease or reply["leases"][0]["id"]
    reply = send("POST", "/api/v1/pause", '{"labelers": ["zoe"]}', owners)
    assert reply.status_code == 404
    assert fits(reply.json(), json.loads(refusal)), reply.text
