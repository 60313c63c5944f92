"""Replaying the changes since any cursor gives today's labels."""

import json
import random
import shutil
from contextlib import suppress
from itertools import count

import pandas as pd
import pytest
from sqlalchemy import func, select
from support.crew import at_once, join, vote_rightly
from support.data import CLASSES, blobs, texts
from support.processes import run_forked
from support.servers import serving_on_demand

from crewlabel import InputError, Project
from crewlabel.client.project import local_project
from crewlabel.store import label_versions

FEATURES = blobs(60)[0]


def as_dict(table):
    rows = table[["item", "question", "label"]].itertuples(index=False)
    return {(item, question): label if isinstance(label, str | list) else None for item, question, label in rows}


def replayed(labels, changes):
    """Also checks that each row is a change."""
    labels = dict(labels)
    for row in changes.itertuples():
        if row.removed:
            del labels[row.item, row.question]
        else:
            assert labels.get((row.item, row.question), "not there") != row.label
            labels[row.item, row.question] = row.label
    return labels


class Owner:
    """Each method that starts with `do_` changes the project at random."""

    def __init__(self, folder, seed, database_url):
        self.folder, self.random, self.numbers, self.n_items = folder, random.Random(seed), count(), 12
        self.project = Project.create(
            folder / "job", texts(12), CLASSES, FEATURES[:12], database=database_url, on_warning=bool, careless="off"
        )

    def items(self, most):
        return [f"i{number:03}" for number in self.random.sample(range(self.n_items), self.random.randint(1, most))]

    def question(self):
        return self.random.choice(self.project.storage.questions)

    def a_class(self):
        question = self.question()
        return self.random.choice(question.classes), question.name

    def answer(self, question):
        return question.kind.answer_of([self.random.choice(question.offered())[0]])

    def do_vote(self):
        question, items = self.question(), self.items(10)
        labels = [json.dumps(own) if isinstance(own := self.answer(question), list) else own for _ in items]
        votes = {"item": items, "question": question.name, "label": labels, "labeler": self.random.choice("abc")}
        self.project.import_votes(pd.DataFrame(votes), allow_drops=True)

    def do_decide(self):
        question = self.question()
        labels = {item: self.random.choice([self.answer(question), None]) for item in self.items(6)}
        self.project.decide(labels, question.name)

    def do_add(self):
        end = min(self.n_items + 3, len(FEATURES))
        self.project.add(texts(end)[end - 3 :], FEATURES[end - 3 : end])
        self.n_items = end

    def do_remove(self):
        self.project.remove(self.items(3))

    def do_put_back(self):
        self.project.put_back(self.items(10))

    def do_rename(self):
        name, question = self.a_class()
        self.project.rename_class(name, self.random.choice([*CLASSES, f"name {next(self.numbers)}"]), question)

    def do_merge(self):
        question = self.question()
        self.project.merge_class(*self.random.choices(question.classes, k=2), question.name)

    def do_split(self):
        name, question = self.a_class()
        self.project.split_class(name, [f"part {next(self.numbers)}" for _ in range(2)], question)

    def do_delete(self):
        self.project.delete_class(*self.a_class())

    def do_ask(self):
        if (asked := len(self.project.storage.questions)) < 3:
            self.project.add_question(f"question {asked}", ["1", "2", "3"], ["multi_label", "rating"][asked - 1])

    def do_lose_the_snapshots(self):
        shutil.rmtree(self.project.storage.folder / "snapshots", ignore_errors=True)

    def do_back_up_and_restore(self):
        folder = self.folder / str(next(self.numbers))
        with self.project:
            self.project.backup(folder.with_suffix(".zip"))
        self.project = Project.restore(folder.with_suffix(".zip"), folder, on_warning=bool)


def check_sequence(folder, seed, times, database_url=None):
    owner, seen = Owner(folder, seed, database_url), {None: {}}
    steps = [name for name in dir(owner) if name.startswith("do_")] * times + ["do_vote", "do_decide"] * times
    owner.random.shuffle(steps)
    for step in ["do_vote", *steps]:
        with suppress(InputError):
            getattr(owner, step)()
        if owner.random.random() < 0.25:
            continue
        for cursor in owner.random.sample(list(seen), min(len(seen), 3)):
            changes, following = owner.project.changed_labels(cursor)
            assert replayed(seen[cursor], changes) == (today := as_dict(owner.project.labels())), step
            assert seen.setdefault(following, today) == today
    with owner.project as project:
        today = as_dict(project.labels())
        for cursor, labels in seen.items():
            assert replayed(labels, project.changed_labels(cursor)[0]) == today
    assert len(seen) > 3 * times


def test_replaying_from_any_cursor_gives_todays_labels(tmp_path):
    check_sequence(tmp_path, 0, 1)


@pytest.mark.slow
def test_replaying_after_longer_histories(tmp_path, database_url, rounds):
    for seed in range(rounds):
        (folder := tmp_path / str(seed)).mkdir()
        check_sequence(folder, 1 + 2 * seed + bool(database_url), 2, None if seed else database_url)


def test_the_rows_are_those_of_the_labels_and_confidence_alone_is_no_change(project_maker):
    project = local_project(storage := project_maker(), on_warning=bool)
    ann, bob = join(storage, "ann", "bob")
    vote_rightly(storage, ann, 30)
    first, cursor = project.changed_labels()
    shared = list(first.columns.drop("removed"))
    pd.testing.assert_frame_equal(first[shared], project.labels()[shared], check_dtype=False)
    vote_rightly(storage, bob, 30), project.decide({"i000": "cat"})
    assert not project.labels()["confidence"].equals(first["confidence"])
    nothing, same = project.changed_labels(cursor)
    assert (len(nothing), same, nothing.dtypes.tolist()) == (0, cursor, first.dtypes.tolist())
    project.remove(["i001"])
    with serving_on_demand(storage), Project.connect(project.owner_link()) as remote:
        changes, following = remote.changed_labels(cursor)
        with pytest.raises(InputError, match="is no cursor"):
            remote.changed_labels("\0")
    assert changes[["item", "label", "source", "removed"]].to_numpy().tolist() == [["i001", None, "none", True]]
    assert (changes.equals(project.changed_labels(cursor)[0]), project.changed_labels(cursor)[1]) == (True, following)


def test_a_cursor_that_cannot_be_served_is_refused_with_the_remedy(project_maker, tmp_path):
    project = local_project(project_maker(), on_warning=bool)
    _, before = project.changed_labels()
    project.backup(backup := tmp_path / "job.zip"), project.decide({"i000": "cat"})
    _, after = project.changed_labels(before)
    with Project.restore(backup, tmp_path / "again") as restored:
        restored.decide({"i000": "dog"})
        assert restored.changed_labels(before)[1].split("-")[:2] == after.split("-")[:2]  # only their keys differ
        with pytest.raises(InputError, match=r"newer than the backup.*Fetch without a cursor"):
            restored.changed_labels(after)
    with Project.restore(backup, tmp_path / "copy", votes=False) as copy, pytest.raises(InputError) as raised:
        copy.changed_labels(before)
    assert (raised.value.code, "another project" in str(raised.value)) == ("unknown_cursor", True)


def test_storage_grows_only_with_fetched_changes_and_is_bounded(project_maker, monkeypatch):
    def stored():
        with project.storage.database.reading() as tx:
            return tx.scalar(select(func.count()).select_from(label_versions.label_versions))

    monkeypatch.setattr(label_versions, "KEPT_CHANGES", 0)
    project = local_project(project_maker(6), on_warning=bool)
    project.decide({"i000": "cat"}), project.labels()
    assert stored() == 0
    cursors = [project.changed_labels()[1] for _ in range(3)]
    assert (stored(), len(set(cursors))) == (1, 1)
    for label in ["dog", "cat"] * 3:
        project.decide({"i000": label})
        cursors.append(project.changed_labels(cursors[-1])[1])
    assert stored() == 4  # five times six labels, at ten for each version, and the newest
    with pytest.raises(InputError, match="too old"):
        project.changed_labels(cursors[-5])
    assert project.changed_labels(cursors[-4])[0]["label"][0] == "cat"


def test_consumers_that_fetch_at_once_get_one_version(make_project):
    project = local_project(make_project(), on_warning=bool)
    project.refit()
    (cursor,) = set(at_once(lambda _: project.changed_labels()[1], range(4)))
    project.decide({"i000": "cat"}), project.refit()
    assert len(set(at_once(lambda _: project.changed_labels(cursor)[1], range(4))) - {cursor}) == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", ["csv", "parquet"])
def test_the_command_moves_its_cursor_only_once_the_labels_are_written(project_maker, tmp_path, name):
    project = local_project(project_maker(3), on_warning=bool)
    project.add_question("tags", ["x", "y"], "multi_label")

    def run(output=f"out.{name}"):
        return run_forked(tmp_path, "changed-labels", "project0", "--cursor-file", "cursor", "-o", output)

    assert "Wrote 6 rows" in run().stderr
    project.decide({item: ["x", "y"] for item in ("i000", "i001", "i002")}, "tags"), project.remove(["i002"])
    assert run(f"missing/out.{name}").returncode == 1
    assert ["Wrote 4 rows" in run().stderr, "Wrote 0 rows" in run().stderr] == [True, True]
    (tmp_path / "cursor").write_text("my notes")
    assert "name a cursor file that is not there yet" in run().stderr
    assert (tmp_path / "cursor").read_text() == "my notes"
