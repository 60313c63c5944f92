"""Projects on the real encoder."""

import numpy as np
import pytest
from support.crew import add_items, at_once, eventually, join, labels_of, vote_rightly
from support.data import CLASSES, write_photos
from support.servers import running_worker

from crewlabel.encoders import load_encoder
from crewlabel.formats.items.photos import open_photo
from crewlabel.items import ITEM_KINDS
from crewlabel.project.encoding import chunks
from crewlabel.project.folder.creating import Plan, create_project
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.status import read_status
from crewlabel.worker import encoding
from crewlabel.worker.refit import Refitter


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(ITEM_KINDS["photo"], "chunk_size", 3)
    create_project(tmp_path / "project", Plan(write_photos(tmp_path / "photos", 9), CLASSES))
    with ProjectStorage(tmp_path / "project") as project:
        yield project


def stop_after_a_chunk(task, done, total):
    if done:
        raise KeyboardInterrupt


def test_people_label_before_it_is_done_and_it_resumes(project):
    vote_rightly(project, *join(project, "ann"), 3)

    def voted_labels():
        labels = Refitter(project).refit().results.labels[0]
        return {row: labels.label[row] for row in np.flatnonzero(labels.votes)}

    by_votes_alone = voted_labels()
    assert list(by_votes_alone.values()) == [row % 3 for row in by_votes_alone]
    with pytest.raises(KeyboardInterrupt):
        encoding.encode_waiting(project, stop_after_a_chunk)
    assert np.flatnonzero(project.vectors.ready(9)).tolist() == list(by_votes_alone)
    assert voted_labels() == by_votes_alone

    reports = []
    encoding.encode_waiting(project, lambda task, done, total: reports.append(done))
    encoding.encode_waiting(project, lambda task, done, total: reports.append("again"))
    assert reports == [3, 6, 9]
    direct = load_encoder().encode([open_photo(path) for path in sorted((project.folder.parent / "photos").iterdir())])
    np.testing.assert_array_equal(project.vectors.read(np.arange(9)), direct)


def test_two_at_once_encode_each_photo_once(project, monkeypatch):
    seen, encode = [], chunks.encode_contents
    monkeypatch.setattr(chunks, "encode_contents", lambda *given: seen.extend(given[-1]) or encode(*given))
    at_once(lambda _: encoding.encode_waiting(project), range(2))
    assert len(seen) == len(set(seen)) == 9


def test_a_photo_that_went_missing_is_named_and_the_rest_go_in(project, tmp_path):
    (tmp_path / "photos/i004.jpg").unlink()
    assert list(encoding.encode_waiting(project)) == ["i004.jpg"]
    assert read_status(project).encoded == 8
    assert len(labels_of(project)) == 9


@pytest.mark.slow
def test_the_worker_encodes_what_waits_returns_or_is_added(project, tmp_path):
    (tmp_path / "photos/i004.jpg").rename(tmp_path / "away.jpg")
    with running_worker(project.folder):
        eventually(lambda: read_status(project).encoded == 8)
        (tmp_path / "away.jpg").rename(tmp_path / "photos/i004.jpg")
        eventually(lambda: read_status(project).encoded == 9)
        add_items(project, write_photos(tmp_path / "photos", 11))
        eventually(lambda: (now := read_status(project)).encoded == 11 and now.up_to_date)
