import re
import shlex
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from support.data import CLASSES, blobs, true_class, write_items, write_photos
from typer.testing import CliRunner

from crewlabel import Learner
from crewlabel.cli import app
from crewlabel.errors import InputError
from crewlabel.models.kernels import squared_distances
from crewlabel.progress import silent
from crewlabel.study import running
from crewlabel.study.crowds import CrowdPlan
from crewlabel.study.experiments import PRESETS
from crewlabel.study.material import digits, load_material
from crewlabel.study.methods import make_method
from crewlabel.study.simulation import simulate
from crewlabel.study.tasks import make_task

MINE = """
import crewlabel

class Mine(crewlabel.Learner):
    def __init__(self, features, classes, labelers, seed):
        super().__init__(features, classes, labelers, "cal", seed, "off", kernel="linear")
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_items(tmp_path / "data", 60)
    pd.DataFrame({"item": [f"i{n:03}" for n in range(60)], "label": CLASSES * 20}).to_csv("data/truth.csv", index=False)

    def run(arguments):
        assert CliRunner().invoke(app, ["study", *shlex.split(arguments)], catch_exceptions=False).exit_code == 0
        return pd.read_csv(tmp_path / "study/results.csv")

    return run


@pytest.mark.slow
def test_the_presets_cover_the_five_figures_in_a_report_that_needs_nothing_else(study, tmp_path):
    results = study("data --preset paper --methods cal --budget 44 --seeds 1 --classes cat,dog --jobs 1")
    assert results["experiment"].nunique() == len(PRESETS["paper"]) == 8
    last = results[results["votes"] == 44].set_index("experiment")
    assert last["heldout_ap"]["clean"] > 0.9
    assert last["q_careful"]["irresponsible"] > last["q_careless"]["irresponsible"]
    report = (tmp_path / "study/report.html").read_text()
    assert sorted(set(re.findall(r"Figure (\d)", report))) == list("12345")
    assert set(re.findall(r'(?:src|href)="(#|\w*)', report)) == {"#", "data"}


@pytest.mark.slow
def test_it_resumes_and_workers_change_nothing(study, tmp_path, monkeypatch):
    line = "data --methods cal,mirl --budget 24 --seeds 2 --careless-labelers 2 --jobs"
    alone = study(f"{line} 1")
    first, second, *_ = sorted((tmp_path / "study/runs").iterdir())
    first.unlink()
    second.write_text("[{")
    assert study(f"{line} 2").equals(alone)
    monkeypatch.setattr(running, "perform", None)  # nothing is left to do
    assert study(f"{line} 1").equals(alone)
    assert alone.groupby("seed")["accuracy"].apply(tuple).nunique() == 2


@pytest.mark.slow
def test_a_method_of_ones_own_is_compared_and_run_again_when_it_changes(study, tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    line = "data --methods cal:kernel=linear,mine.py:Mine --budget 24 --seeds 1 --jobs 1"
    ours, mine = (own["heldout_ap"].tolist() for _, own in study(line).groupby("method"))
    assert ours == mine
    (tmp_path / "mine.py").write_text(f"{MINE}\n")
    study(line)
    assert len(list((tmp_path / "study/runs").iterdir())) == 3


@pytest.mark.slow
def test_recorded_votes_are_replayed(study):
    votes = [(f"i{n:03}", name, CLASSES[(n + 1) % 3]) for n in range(60) for name in "abc"]  # all are wrong
    pd.DataFrame(votes, columns=["item", "labeler", "label"]).to_csv("data/votes.csv", index=False)
    assert study("data --methods cal,mval,ml-gaussian --seeds 1 --jobs 1").query("votes == 120")["accuracy"].max() < 0.1
    assert study("data --methods cal --seeds 1 --jobs 1 --error 0")["accuracy"].iloc[-1] > 0.9


def test_photos_are_encoded_once_and_narrowed_without_loss(study, tmp_path):
    write_photos(tmp_path / "photos/images", 15)
    pd.DataFrame({"item": [f"i{n:03}.jpg" for n in range(15)], "label": CLASSES * 5}).to_csv("photos/truth.csv")
    features = load_material(tmp_path / "photos", "hog-lcc:32", tmp_path, silent).features
    (kept,) = tmp_path.glob("features-*.npz")
    wide = np.load(kept)["vectors"]
    assert (features.shape, wide.shape) == ((15, 15), (15, 320))
    assert squared_distances(features, features) == pytest.approx(squared_distances(wide, wide), abs=1e-4)


@pytest.mark.parametrize("part", ["engine/job_fit.py", "questions/single_choice.py", "machines/tables.py"])
def test_saved_trials_are_not_reused_after_the_code_behind_them_changes(tmp_path, monkeypatch, part):
    monkeypatch.setattr(running.crewlabel, "__file__", str(tmp_path / "__init__.py"))
    (tmp_path / part).parent.mkdir()
    before = running._code_digest.__wrapped__()
    (tmp_path / part).write_text("changed = True")
    assert running._code_digest.__wrapped__() != before


def test_a_task_is_balanced_and_holds_items_out():
    task = make_task(digits(), "3", seed=0)
    assert (Counter(task.truth), Counter(task.test_truth)) == ({"3": 146, "not 3": 146}, {"3": 37, "not 3": 37})
    assert squared_distances(task.features.to_numpy(), task.test_features.to_numpy()).min() > 1e-4


def test_a_crowd_has_its_speeds_confusions_and_tiring_members():
    features, numbers = blobs(300, n_classes=4)
    features[numbers == 1] += features[numbers == 0]
    truth = [str(number) for number in numbers]
    plan = CrowdPlan(3, (1, 1), careless=1, kind="tiring", confusions=1, unevenness=9)
    crowd = plan.crowd(pd.DataFrame(features), dict(enumerate(truth)), 270, seed=0)
    rng = np.random.default_rng(0)
    assert [len({crowd[2].answer("0", "0123", rng, cast) for _ in range(50)}) for cast in (29, 30)] == [1, 4]
    assert crowd[0].answer("0", "0123", rng) == "1"
    learner = Learner(features, list("0123"), [member.name for member in crowd], "mirl", careless="off")
    next(simulate(learner, crowd, truth, [260], seed=0, period=1000))
    assert learner.labelers()["votes"].tolist() == pytest.approx([20 * member.speed for member in crowd], abs=20)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere", "no truth.csv"),
        ("--preset all", "no preset 'all'"),
        ("--preset clean --careless-labelers 2", "has its own crowd"),
        ("--methods svm", "no strategy 'svm'"),
        ("--methods cal:width=2", "no option 'width'"),
        ("--methods mine.py:Mine", "Cannot load the method"),
        ("--error lots", "no error rate"),
        ("--careless-labelers 30", "the careless among them"),
        ("data --classes cat", "two classes or more"),
        ("data --encoder hog-lcc", "neither photos"),
    ],
)
def test_mistakes_are_explained(study, arguments, message):
    with pytest.raises(InputError, match=message):
        study(arguments)


@pytest.mark.parametrize(("row", "message"), [("0,ann,cat", "unknown items '0'"), ("i000,ann,0", "unknown labels '0'")])
def test_votes_that_do_not_fit_the_data_are_refused(study, tmp_path, row, message):
    (tmp_path / "data/votes.csv").write_text(f"item,labeler,label\n{row}\n")
    with pytest.raises(InputError, match=message):
        study("data")


@pytest.mark.parametrize("positive", [None, "dog"])
def test_a_method_can_use_the_datas_predictions(tmp_path, positive):
    items, _ = write_items(tmp_path / "data", 90)
    truth = pd.read_csv(items).assign(label=lambda table: table["item"].map(true_class))
    truth.to_csv(tmp_path / "data/truth.csv", index=False)
    truth[5:].to_csv(tmp_path / "data/predictions.csv", index=False)
    material = load_material(tmp_path / "data", None, tmp_path, silent).only(["dog", "bird", "cat"])
    task = make_task(material, positive, 0)
    labels = make_method("pooled:machine", task, ["ann"], 0, "off").labels()
    assert (labels["label"] == task.truth).mean() > 0.95
    assert make_method("pooled", task, ["ann"], 0, "off").labels()["label"].isna().all()
