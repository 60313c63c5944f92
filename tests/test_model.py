import json

import numpy as np
import pytest
from support.data import blobs

from crewlabel import InputError, Learner, load_model

FEATURES, TRUTH = blobs(40)


def trained(**options):
    learner = Learner(FEATURES, np.array([10, 20, 30]), **options)
    for row in range(24):
        learner.tell(row % 7, row, 10 + 10 * TRUTH[row])
    return learner.model()


@pytest.fixture
def path(tmp_path):
    trained().save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), dtype=np.uint8)
    with path.open("wb") as file:
        np.savez(file, **arrays)


@pytest.mark.parametrize(
    "options", [{}, {"strategy": "cal"}, {"strategy": "cal", "kernel": "linear", "ensemble": "sum"}]
)
def test_a_loaded_model_predicts_as_the_saved_one(tmp_path, options):
    model, (new, truth) = trained(**options), blobs(30, seed=1)
    model.save(tmp_path / "model.npz")
    loaded = load_model(str(tmp_path / "model.npz"))
    np.testing.assert_allclose(loaded.predict_proba(new), model.predict_proba(new), atol=1e-6)
    assert (loaded.predict(new) == 10 + 10 * truth).mean() > 0.85


def test_a_newer_format_is_refused_by_name(path):
    rewrite(path, lambda header, _: header.update(crewlabel_model=99))
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        load_model(path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.write_text(""),
        lambda path: rewrite(path, lambda _, arrays: arrays.update(array0=np.array([{}], dtype=object))),
        lambda path: rewrite(path, lambda _, arrays: arrays.update(array2=np.ones((2, 2)))),
        lambda path: rewrite(path, lambda header, _: header["value"].update(part="Popen")),
    ],
    ids=["cut off", "empty", "a pickle", "wrong shape", "unknown part"],
)
def test_a_damaged_file_is_refused(path, damage):
    damage(path)
    with pytest.raises(InputError, match="not a whole model file"):
        load_model(path)
