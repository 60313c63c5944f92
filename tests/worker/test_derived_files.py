"""A growing pool keeps its basis from one process to the next. `Project` has a new fitter for each refit."""

import shutil
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support.data import CLASSES, blobs, texts

from crewlabel import Project, aggregate
from crewlabel.machines.zero_shot import chances_of
from crewlabel.models import passes
from crewlabel.models.drift import UnlikeItems
from crewlabel.models.kernels import Scaling
from crewlabel.models.machines import prior
from crewlabel.models.pooled.basis import Basis
from crewlabel.store import additions
from crewlabel.strategies import pooled
from crewlabel.worker import derived_files, pool_rows
from crewlabel.worker.refit import Refitter

N_FIRST = 120
FEATURES = blobs(200)[0].astype(np.float32)
ITEMS = pd.DataFrame({"item": [f"i{number:03}" for number in range(200)]})


@pytest.fixture
def work(monkeypatch):
    """Lets small pools count as large, and lists how many rows each basis, pass and machine's smoothing has had."""
    monkeypatch.setattr(passes, "_FEWEST_TO_REMEMBER", 100)
    monkeypatch.setattr(pool_rows, "_RECENT_CHUNK", 4)
    done = SimpleNamespace(bases=[], passed=[], smoothed=[])

    def count(owner, name, sizes, place=0):
        function = getattr(owner, name)

        def counted(*given):
            if len(given[place]) > 1:  # a strategy is also built on one row, to check its options
                sizes.append(len(given[place]))
            return function(*given)

        monkeypatch.setattr(owner, name, counted)

    count(pooled, "fit_basis", done.bases)
    count(Basis, "__call__", done.passed, 1)
    count(prior, "_smoothing", done.smoothed)
    return done


@pytest.fixture
def project(tmp_path, work):
    with Project.create(tmp_path / "job", ITEMS[:N_FIRST], CLASSES, FEATURES[:N_FIRST]) as project:
        project.import_votes(votes_on(range(30)), confirmed=True)
        project.refit()
        yield project


def votes_on(numbers):
    return pd.DataFrame([(f"i{n:03}", "ann", CLASSES[n % 3]) for n in numbers], columns=["item", "labeler", "label"])


def add(project, count):
    first = project.status().items
    project.add(ITEMS[first : first + count], FEATURES[first : first + count])


def chances(project):
    return Refitter(project.storage).fit().fit.probabilities(0)


def files(project):
    return sorted((project.storage.folder / derived_files.FOLDER).glob("*"))


def assert_same_without_the_files(project):
    with_them, names = chances(project), files(project)
    shutil.rmtree(names[0].parent)
    np.testing.assert_array_equal(chances(project), with_them)
    assert files(project) == names  # so no old one was left either


def test_only_new_items_pass_through_the_basis_until_the_pool_has_grown_by_a_tenth(project, work):
    for count in (4, 4, 3):
        add(project, count)
        assert project.labels()["label"].tail(count).notna().all()
    assert (work.bases, work.passed) == ([N_FIRST], [N_FIRST, 4, 4, 3])
    add(project, 2)
    project.refit()
    assert work.bases == [N_FIRST, N_FIRST + 13]
    assert len(files(project)) == 2


def test_a_project_without_additions_agrees_with_aggregate(project):
    features = pd.DataFrame(FEATURES[:N_FIRST], ITEMS["item"][:N_FIRST], copy=False)
    expected = aggregate(votes_on(range(30)), features, classes=CLASSES)
    np.testing.assert_allclose(chances(project), expected.probabilities, atol=1e-10)


def test_a_machine_is_smoothed_once_and_the_history_of_refits_does_not_show(project, work):
    project.add_machine("guesses", votes_on(range(N_FIRST)).drop(columns="labeler"))
    for _ in range(3):
        add(project, 3)
        project.refit()
    assert work.smoothed == [N_FIRST]
    assert_same_without_the_files(project)


def test_further_items_change_no_bit_of_the_scores_for_class_names():
    vectors = np.random.default_rng(0).normal(0, 0.05, (1400, 384)).astype(np.float32)
    specs = [SimpleNamespace(name="minilm")]
    fewer, more = (chances_of(specs, [vectors[:count]], [vectors[:77]]) for count in (1328, 1358))
    np.testing.assert_array_equal(fewer, more[:1328])


@pytest.mark.parametrize("damage", ["cut", "flipped", "swapped"])
def test_damaged_files_are_made_again(project, work, damage):
    add(project, 8)
    expected, contents = chances(project), [path.read_bytes() for path in files(project)]
    for path, own, other in zip(files(project), contents, [*contents[1:], contents[0]], strict=True):
        middle = len(own) // 2
        flipped = own[:middle] + bytes([own[middle] ^ 1]) + own[middle + 1 :]
        path.write_bytes({"cut": own[:middle], "flipped": flipped, "swapped": other}[damage])
    for _ in range(2):
        np.testing.assert_array_equal(chances(project), expected)
    assert (work.bases, work.passed) == ([N_FIRST] * 2, [N_FIRST, 4, 4] * 2)


def test_a_full_or_unwritable_disk_costs_only_time(project, monkeypatch):
    expected, folder = chances(project), files(project)[0].parent
    shutil.rmtree(folder)
    with monkeypatch.context() as full:
        full.setattr(derived_files.shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
        np.testing.assert_array_equal(chances(project), expected)
    folder.write_text("not a folder, and so no file has made one")
    np.testing.assert_array_equal(chances(project), expected)
    assert folder.is_file()


def test_removed_items_leave_the_basis(project, work):
    add(project, 8)
    project.remove("i121")
    assert len(project.labels()) == N_FIRST + 7
    assert work.bases == [N_FIRST]
    project.remove("i050")
    assert len(project.labels()) == N_FIRST + 6
    assert work.bases == [N_FIRST, N_FIRST - 1]
    assert_same_without_the_files(project)


def test_other_features_under_the_same_numbers_are_noticed(project, work):
    project.storage.vectors.write(np.array([50]), FEATURES[[52]])
    found = chances(project)
    np.testing.assert_allclose(found[50], found[52], atol=1e-5)


def mark_as_drifted(project):
    with project.storage.database.writing() as tx:
        none, added = np.zeros(0, np.intp), additions.newest(tx)
        unlike = UnlikeItems(none, none, none, Scaling.fit(FEATURES))
        additions.set_comparison(tx, 1, added.compared, 0.5, unlike)


@pytest.mark.parametrize(
    "sign",
    [
        mark_as_drifted,
        lambda project: project.add_class("fish"),
        lambda project: project.import_votes(votes_on(range(120, 125)).assign(label="cat"), confirmed=True),
        lambda project: project.decide({f"i{number}": "cat" for number in range(120, 125)}),
    ],
    ids=["drift", "a new class", "votes", "the owner's labels"],
)
def test_at_a_sign_of_a_new_class_the_basis_takes_in_the_recent_items(project, work, sign):
    add(project, 6)
    project.import_votes(votes_on([125]), confirmed=True)
    running = Refitter(project.storage)
    running.fit()
    assert work.bases == [N_FIRST]
    sign(project)
    np.testing.assert_array_equal(running.fit().fit.probabilities(0), chances(project))
    add(project, 2)
    project.refit()
    assert work.bases == [N_FIRST, N_FIRST + 6]
    assert_same_without_the_files(project)


def test_a_backup_leaves_the_files_out_and_gives_the_same_labels(project, tmp_path):
    add(project, 8)
    expected = chances(project)
    project.backup(tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert not any(path.name in name for path in files(project) for name in backup.namelist())
    with Project.restore(tmp_path / "backup.zip", tmp_path / "restored") as restored:
        np.testing.assert_array_equal(chances(restored), expected)


@pytest.mark.slow
def test_class_names_are_smoothed_once_for_each_encoder(tmp_path, work):
    table = texts(N_FIRST + 8)
    with Project.create(tmp_path / "job", table[:N_FIRST], CLASSES) as project:
        project.refit()
        project.add(table[N_FIRST:])
        assert project.labels()["label"].tolist()[-8:] == (CLASSES * 3)[:8]
        assert (work.bases, work.smoothed) == ([N_FIRST], [N_FIRST])
        old = files(project)
        project.change_encoder("minilm+e5")
        project.refit()
        assert (work.bases, work.smoothed) == ([N_FIRST] * 2, [N_FIRST] * 2)
        assert not set(old) & set(files(project))
        assert_same_without_the_files(project)
