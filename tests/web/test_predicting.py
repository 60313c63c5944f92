"""The route that answers from a published version, the tokens for it, and the items that join the project."""

import base64
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import clips
from support.crew import eventually
from support.data import CLASSES, texts, true_class, write_photos
from support.judging import GOOD, POOR, better_side, chat, pairs
from support.published import CAT, DOG, UNCLEAR, of_features
from support.statements import after_each_statement

from crewlabel import Project
from crewlabel.errors import Unavailable
from crewlabel.formats.items.clips import SOUND_SUFFIXES, VIDEO_SUFFIXES
from crewlabel.formats.items.suffixes import suffix_of
from crewlabel.project.classifier import answering, collecting
from crewlabel.store import additions, items
from crewlabel.web import predicting
from crewlabel.web.app import project_app

PREDICT = "/api/v1/predict"


@pytest.fixture
def project(tmp_path):
    with of_features(tmp_path / "job") as made:
        made.publish_model(0.9)
        yield made


def ask(client, given, **more):
    return client.post(PREDICT, json={"items": given, **more})


def labels(reply):
    assert reply.status_code == 200, reply.text
    return [own["label"] for own in reply.json()["predictions"]]


def in_base64(path):
    return base64.b64encode(path.read_bytes()).decode()


def refusal(reply):
    return reply.status_code, reply.json()["detail"]


def joined(project, count):
    """Wait until this many items have joined, and return them."""

    def found():
        with project.storage.database.reading() as tx:
            added = [own for own in additions.read_all(tx) if own.abstained]
            numbers = [number for own in added for number in range(own.first, own.end)]
            return len(numbers) >= count and items.read(tx, numbers)

    return eventually(found)


def test_the_live_version_answers_and_follows_another_process(tmp_path, database_url, serve):
    with of_features(tmp_path / "job", database=database_url) as project, Project.open(tmp_path / "job") as other:
        site = serve(project.storage, worker=None)
        client = site.client(project.make_predict_token("desk"))
        assert refusal(ask(client, [CAT]))[0] == 404
        assert "publish one on the page Classifier" in ask(client, [CAT]).text
        other.publish_model()
        assert None not in labels(ask(client, [CAT, UNCLEAR]))
        assert labels(ask(client, [CAT, UNCLEAR], accuracy=0.9)) == ["cat", None]
        other.rename_class("cat", "lynx")
        assert labels(ask(client, [CAT])) == ["cat"]
        other.publish_model(0.9)
        reply = client.post(PREDICT, json={"texts": [CAT, UNCLEAR, DOG] * 30})
        assert labels(reply) == ["lynx", None, "dog"] * 30
        assert (reply.json()["version"], reply.json()["accuracy"], reply.json()["warnings"]) == (2, 0.9, [])
        assert [own["item"] for own in reply.json()["predictions"]] == list(range(90))
        confidence = other.published_model().predict_proba([CAT, UNCLEAR]).max(axis=1)
        assert [own["confidence"] for own in reply.json()["predictions"][:2]] == pytest.approx(confidence, abs=1e-5)
        assert labels(ask(site.owner(), [CAT], version=1)) == ["cat"]
        other.use_model(1)
        assert ask(client, []).json() == {"version": 1, "accuracy": None, "predictions": [], "warnings": []}
        with after_each_statement((statements := []).append):
            assert labels(ask(client, [DOG])) == ["dog"]
        assert [own.split()[0] for own in statements] == ["SELECT", "SELECT"]
        assert "model_files" not in str(statements)
        other.end_predict_token("desk")
        assert ask(client, [CAT]).status_code == 401


def test_bad_requests_are_refused_with_their_cause(project, serve):
    site = serve(project.storage, worker=None)
    client = site.client(project.make_predict_token("desk"))
    for body, status, cause in [
        ({"items": [CAT] * 1001}, 422, "the limit is 1,000"),
        ({"items": [CAT, "a text"]}, 422, "Item 1 .* a list of 8 numbers"),
        ({"items": [CAT[1:]]}, 422, "a list of 8 numbers"),
        ({"items": [[float("nan")] * 8]}, 422, "NaN"),
        ({"items": [[10**400] * 8]}, 422, "huge"),
        ({"items": "a text"}, 422, "body.items"),
        ({}, 422, "body.items"),
        ({"items": [CAT], "acuracy": 0.9}, 422, "acuracy"),
        ({"items": [CAT], "accuracy": 95}, 422, "less than 1"),
        ({"items": [CAT], "accuracy": 0.999}, 422, "needs at least [0-9,]+ more"),
        ({"items": [CAT], "version": 2**70}, 404, "Choose from 1"),
        ({"items": [UNCLEAR], "collect": True}, 403, "may not add items"),
    ]:
        found = refusal(client.post(PREDICT, content=json.dumps(body)))
        assert found[0] == status, found
        assert re.search(cause, found[1]), found
    for content in (b"", b"{", b"\xff", b"[" * 10_000):
        assert client.post(PREDICT, content=content).status_code == 422
    assert client.post(f"{PREDICT}?accuracy=0.9", json={"items": [CAT]}).status_code == 422
    padded = json.dumps({"items": [CAT]}) + " " * 3 * 2**20
    assert labels(client.post(PREDICT, content=padded)) == ["cat"]
    assert client.post(PREDICT, content=padded * 11).status_code == 413
    assert site.client().post(PREDICT, content=padded).status_code == 413
    assert client.post("/api/v1/decisions", content=padded).status_code == 413
    assert [ask(own, [CAT]).status_code for own in (site.client(), site.labeler("bob"))] == [401, 403]


@pytest.mark.slow
def test_a_predict_token_opens_no_other_route_or_page(project, serve):
    site = serve(project.storage, worker=None)
    token = project.make_predict_token("desk", collect=True)
    client, stranger, let_in = site.client(token), site.client(), set()
    routes = [(method, own.path) for own in project_app().routes for method in getattr(own, "methods", None) or ()]
    assert len(routes) > 100
    for method, path in routes:
        own, anybodys = (
            each.request(method, re.sub("{.*?}", token, path), json={"items": []} if path == PREDICT else {})
            for each in (client, stranger)
        )
        if own.status_code not in (401, 403):
            let_in |= {path} if (own.status_code, own.text) != (anybodys.status_code, anybodys.text) else set()
    assert let_in == {PREDICT}
    assert "can only ask for predictions" in client.get("/api/v1/status").text
    assert stranger.get(f"/join/{token}").status_code >= 400
    assert token not in stranger.cookies.values()


def test_only_a_token_that_collects_lets_hard_items_join_and_each_joins_once(tmp_path, database_url, serve):
    with of_features(tmp_path / "job", database=database_url) as project:
        project.publish_model(0.9)
        site = serve(project.storage, worker=None)
        plain, collects = (site.client(project.make_predict_token(str(own), collect=own)) for own in (False, True))
        hard = [[*UNCLEAR[:-1], number / 1000] for number in range(5)]
        for client, more in ((plain, {}), (site.owner(), {}), (collects, {"collect": False})):
            assert [own["joins_as"] for own in ask(client, hard[2:], **more).json()["predictions"]] == [None] * 3
        names = [own["joins_as"] for own in ask(collects, [hard[0], CAT, hard[0]]).json()["predictions"]]
        assert names == [joined(project, 1)[0].name, None, names[0]]
        ask(collects, hard[:1])
        last = ask(site.owner(), hard[1:2], collect=True).json()["predictions"][0]["joins_as"]
        site.stack.close()
        assert [own.name for own in joined(project, 2)] == [names[0], last]
        assert project.storage.vectors.read(np.array([90, 91])) == pytest.approx(np.array(hard[:2]))


def test_a_failure_to_join_is_told_and_tried_again_and_holds_up_no_prediction(project, serve, monkeypatch, caplog):
    site, add, is_down = serve(project.storage, worker=None), collecting.add_source, threading.Event()
    client, owner = site.client(project.make_predict_token("desk", collect=True)), site.owner()

    def add_unless_down(*given, **options):
        if is_down.is_set():
            raise Unavailable("The disk /secret is full.")
        return add(*given, **options)

    monkeypatch.setattr(collecting, "add_source", add_unless_down)
    monkeypatch.setattr(collecting, "_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(collecting, "_MOST_WAITING", 1)
    is_down.set()
    assert labels(ask(client, [UNCLEAR])) == [None]
    (warning,) = eventually(lambda: ask(client, [CAT]).json()["warnings"])
    assert warning == "Items wait to join the project, and are tried again. The server's log says why."
    assert "/secret is full" in caplog.text
    assert "Items wait to join" in owner.get("/owner/classifier").text
    too_many = ask(client, [[*UNCLEAR[:-1], 0.001]]).json()
    assert too_many["predictions"][0]["joins_as"] is None
    assert "too many were waiting" in too_many["warnings"][0]
    is_down.clear()
    assert len(joined(project, 1)) == 1
    eventually(lambda: not ask(client, [CAT]).json()["warnings"])


@pytest.mark.slow
def test_a_stream_of_hard_items_gathers_and_joins_before_the_server_stops(project, serve, monkeypatch):
    monkeypatch.setattr(collecting, "_BURST", 1)
    monkeypatch.setattr(collecting, "_SECONDS_APART", 3600)
    sizes, add = [], collecting.add_new
    monkeypatch.setattr(collecting, "add_new", lambda storage, sent: sizes.append(len(sent)) or add(storage, sent))
    site = serve(project.storage, worker=None)
    client = site.client(project.make_predict_token("desk", collect=True))
    for number in range(4):
        ask(client, [[*UNCLEAR[:-1], number / 1000]])
        assert len(joined(project, 1)) == 1
    site.stack.close()
    assert len(joined(project, 1)) == 4
    assert sizes == [1, 3]


@pytest.mark.slow
def test_votes_and_pages_go_on_while_predictions_are_stuck(project, serve, monkeypatch):
    site, go_on, features = serve(project.storage, worker=None), threading.Event(), answering._features
    client, labeler = site.client(project.make_predict_token("desk")), site.labeler("bob")
    monkeypatch.setattr(answering, "_features", lambda *given: go_on.wait() and features(*given))
    monkeypatch.setattr(predicting, "_MOST_UNDER_WAY", 45)  # more than the threads that pages share
    with ThreadPoolExecutor(46) as pool:
        try:
            replies = [pool.submit(ask, client, [CAT]) for _ in range(46)]
            (refused,) = eventually(lambda: [own.result() for own in replies if own.done()])
            assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
            lease = labeler.post("/api/v1/leases").json()["leases"][0]
            labeler.get(lease["url"]).raise_for_status()
            labeler.put(f"/api/v1/leases/{lease['id']}/vote", json={"answers": {"label": "cat"}}).raise_for_status()
            assert site.owner().get("/owner/classifier").status_code == 200
        finally:
            go_on.set()
    assert sum(own.result().status_code == 200 for own in replies) == 45


@pytest.mark.slow
def test_texts_rows_and_conversations_are_read_as_the_project_reads_them(tmp_path, serve):
    pool = texts(60).assign(site="north")
    options = {"multi_label": {"tags": ["pet", "wild"]}, "on_warning": bool}
    with Project.create(tmp_path / "job", pool, CLASSES, **options) as project:
        given = {name: {"label": true_class(name), "tags": ["pet"]} for name in pool["item"]}
        project.decide(given)
        project.publish_model()
        site = serve(project.storage, worker=None)
        client = site.client(project.make_predict_token("desk", collect=True))
        sent = ["a dog in the garden", {"text": "a cat", "id": "a.jpg"}, chat("Is that a bird?", "Yes, a bird.")]
        sent += [
            {"prompt": "Who was in the garden?", "response": "My neighbour's dog."},
            str(tmp_path / "job" / "crewlabel.json"),
        ]
        found = ask(client, sent).json()["predictions"]
        assert [own["label"] for own in found[:8]] == ["dog", ["pet"], "cat", ["pet"], "bird", ["pet"], "dog", ["pet"]]
        assert [own["question"] for own in found] == ["label", "tags"] * 5
        expected = [project.published_model().predict_proba([own])["label"].max() for own in sent]
        assert [own["confidence"] for own in found[::2]] == pytest.approx(expected, abs=1e-3)
        for bad in ("", " ", None, {}, {"body": "a cat"}, [], CAT, [{"role": 5}], {"a": "x", "b": "y"}, "x" * 200_001):
            assert ask(client, ["a cat", bad]).json()["error"]["details"] == {"item": 1}, bad

        project.show_columns("site")
        project.publish_model()
        assert "columns 'site'" in refusal(ask(client, ["a cat"]))[1]
        assert labels(ask(client, ["a cat"], version=1))[0] == "cat"
        rows = [{"text": "what\0 is this", "site": site, "secret": "x"} for site in ("north", None, "north")]
        assert labels(ask(client, rows, accuracy=0.9))[::2] == [None] * 3
        assert [(own.text, own.fields) for own in joined(project, 2)] == [
            ("what\ufffd is this", {"site": "north"}),
            ("what\ufffd is this", None),
        ]
        assert len(project.labels("label").dropna(subset="label")) == 62


@pytest.mark.slow
def test_pairs_are_objects(tmp_path, serve):
    with Project.create(tmp_path / "job", pairs(30), on_warning=bool) as project:
        project.decide({name: better_side(name) for name in pairs(30)["item"]})
        project.publish_model()
        owner = serve(project.storage, worker=None).owner()
        good, poor = f"{GOOD} owls.", f"{POOR} owls."
        sent = [{"prompt": "Explain owls.", "a": a, "b": b} for a, b in ((good, poor), (poor, good))]
        assert labels(ask(owner, sent)) == ["a", "b"]
        assert "an object with a and b" in refusal(ask(owner, ["one text"]))[1]


@pytest.mark.slow
def test_photos_come_as_bytes_and_never_by_path(tmp_path, serve):
    photos = write_photos(tmp_path / "photos", 45)
    with Project.create(tmp_path / "job", photos, CLASSES, encoder="hog-lcc:32", on_warning=bool) as project:
        project.decide({path.name: true_class(path.name) for path in photos.iterdir()})
        project.publish_model(0.9)
        site = serve(project.storage, worker=None)
        client = site.client(project.make_predict_token("desk", collect=True))
        first, second = (in_base64(photos / f"i00{n}.jpg") for n in (0, 1))
        assert labels(ask(client, [first, f"data:image/jpeg;base64,{second}"], accuracy=0.5)) == ["cat", "dog"]
        path = str(photos / "i000.jpg")
        for named in (path, {"file": path}, [path], f"{site.url}/static/icon.svg", ""):
            assert "opens no path and no address" in refusal(ask(client, [named]))[1]
        assert re.match("Item 1 .* cut off", refusal(ask(client, [first, first[:400]]))[1])

        Image.new("RGB", (80, 60), "grey").save(hard := tmp_path / "hard.png")
        assert labels(ask(client, [in_base64(hard)] * 2)) == [None, None]
        (item,) = joined(project, 1)
        assert item.name.endswith(".png")
        assert (tmp_path / "job" / item.content).read_bytes() == hard.read_bytes()
        assert project.labels()["label"].notna().sum() == 46


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["photo-pair", "sound", "conversation"])
def test_an_item_of_each_other_kind_joins_as_it_would_have_been_added(tmp_path, kind):
    """So the project knows it when it comes again in a table or a folder, and gives it the same features."""
    if kind == "photo-pair":
        paths = sorted(write_photos(tmp_path / "photos", 6).iterdir())
        pool = pd.DataFrame({"item": ["x", "y", "z"], "prompt": "Which?", "a": paths[:3], "b": paths[3:]})
        sent = {"prompt": "Which?", "a": in_base64(paths[0]), "b": in_base64(paths[3])}
    elif kind == "sound":
        pool = clips.write_clips(tmp_path / "sounds", clips.write_sound, ".wav")
        sent = in_base64(pool / "i000.wav")
    else:
        pool = pd.DataFrame({"item": ["x", "y", "z"], "messages": [chat("Which?", name) for name in CLASSES]})
        sent = chat("Which?", CLASSES[0])
    encoder = "hog-lcc:16" if kind == "photo-pair" else None
    with Project.create(tmp_path / "job", pool, ["a", "b"], encoder=encoder, on_warning=bool) as project:
        project.decide(dict(zip(project.items()["item"], "aba", strict=True)))
        project.publish_model()
        model = project.published_model()
        read = answering._read([sent], model)
        assert [collecting.add_new(project.storage, read) for _ in range(2)] == [1, 0]
        project.refit()
        with project.storage.database.reading() as tx:
            first, last = items.read(tx, [0, 3])
        assert (last.kind, last.digest) == (kind, first.digest)
        features = answering._features(model, read, range(1))
        assert project.storage.vectors.read(np.array([0, 3])) == pytest.approx(features.repeat(2, axis=0), abs=1e-4)


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3", ".m4a", ".mp4"])
def test_a_clip_gets_its_suffix_from_its_bytes(tmp_path, suffix):
    write, possible = (clips.write_video, VIDEO_SUFFIXES) if suffix == ".mp4" else (clips.write_sound, SOUND_SUFFIXES)
    assert suffix_of(write(tmp_path / f"clip{suffix}", seconds=1).read_bytes(), possible) == suffix
