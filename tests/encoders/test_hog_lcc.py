import numpy as np
import pytest
from PIL import Image
from support.crew import join, vote_rightly, worker_of
from support.data import CLASSES, true_class, write_photos

from crewlabel import load_model
from crewlabel.encoders.hog_lcc import HogLcc, learn_codebook, local_codes
from crewlabel.errors import InputError
from crewlabel.project.exchange.exporting import model_for
from crewlabel.project.exchange.predicting import predict
from crewlabel.project.folder.creating import Plan, create_project
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.worker.encoding import encode_waiting


@pytest.mark.parametrize("strategy", ["pooled", "cal"])
def test_the_papers_width_works_from_photos_to_a_model_file(tmp_path, strategy):
    photos = write_photos(tmp_path / "photos", 12)
    create_project(tmp_path / "p", Plan(photos, CLASSES, strategy=strategy, encoder="hog-lcc:4096"))
    with ProjectStorage(tmp_path / "p") as project:
        assert (encode_waiting(project), project.setup.width) == ({}, 40_960)
        vote_rightly(project, join(project, "ann")[0], 12)
        model_for(project, worker_of(project), None).save(tmp_path / "model.npz")
    table, _ = predict([load_model(tmp_path / "model.npz")], write_photos(tmp_path / "new", 26, 20))
    assert table["label"].tolist() == [true_class(name) for name in table["item"]]


def test_a_code_rebuilds_its_point_from_the_nearest_words():
    rng = np.random.default_rng(0)
    words, points = rng.normal(size=(200, 3)).astype("f"), rng.normal(size=(20, 3)).astype("f") / 2
    nearest, weights = local_codes(points, words)
    assert (np.sort(nearest) == np.sort(np.argsort(((points[:, None] - words) ** 2).sum(axis=2))[:, :5])).all()
    assert weights.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert np.median(np.abs(np.einsum("pk,pkd->pd", weights, words[nearest]) - points)) < 0.01


def test_a_mark_in_one_corner_changes_only_that_cell_and_the_whole():
    blank, marked = Image.new("L", (192, 192), 128), Image.new("L", (192, 192), 128)
    marked.paste(255, (165, 10, 180, 30))
    vectors = HogLcc(learn_codebook([blank, marked], 16)).encode([blank, marked]).reshape(2, 10, 16)
    vectors /= vectors[:, -1].max(axis=1)[:, None, None]
    assert np.flatnonzero(np.abs(vectors[0] - vectors[1]).max(axis=1) > 1e-3).tolist() == [0, 3]


@pytest.mark.parametrize(
    ("choice", "message"), [("hog", "no encoder"), ("hog-lcc:2", "8 to"), ("minilm", "takes texts")]
)
def test_a_wrong_choice_is_explained(tmp_path, choice, message):
    with pytest.raises(InputError, match=message):
        create_project(tmp_path / "p", Plan(write_photos(tmp_path / "photos", 1), CLASSES, encoder=choice))
