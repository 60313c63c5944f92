"""What only a pool beyond the shortlist, or a table of many parts, goes through. The sizes are made small here."""

import errno
import io
import json
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from support.crew import join, labels_of, names_by_key, table_of, vote_rightly
from support.data import blobs

from crewlabel.errors import Unavailable
from crewlabel.formats import row_files
from crewlabel.formats.tables.writing import write_table
from crewlabel.models import passes
from crewlabel.project.exchange import tables
from crewlabel.project.folder.creating import QuestionPlan
from crewlabel.project.labelers import labeling
from crewlabel.project.settings.changing import change_settings
from crewlabel.project.status import read_status
from crewlabel.store.snapshots import SHARED_LISTS
from crewlabel.strategies import pooled, selection
from crewlabel.worker import pool_rows, refit, worklists
from crewlabel.worker.refit import Refitter
from crewlabel.worker.state import read_state


@pytest.mark.parametrize("strategy", ["pooled", "random"])
def test_a_crowd_that_uses_up_the_shortlist_still_gets_different_items(project_maker, monkeypatch, strategy):
    for module in (selection, pooled):
        monkeypatch.setattr(module, "SHORTLIST", 50)
    project = project_maker(900, strategy=strategy)
    ann, *_ = join(project, "ann", "bob", "cy", "di")
    vote_rightly(project, ann, 30)

    def dealt():
        fitted = Refitter(project).fit()
        state, panel = fitted.state, fitted.assessment
        ranked = [list(each.ranked) for each in worklists.worklists(panel, state, now=1e12)]
        return np.array(ranked), panel.shortlist(0), state.filled("voted")

    ranked, shortlist, _ = dealt()
    assert len(np.unique(ranked)) == 4 * worklists.LENGTH
    assert np.isin(ranked[:, :5], shortlist).all()
    change_settings(project, {"floor": "1"})
    ranked, _, votes = dealt()
    assert not votes[ranked].any()


def test_while_a_large_pool_is_encoded_the_strategy_takes_it_in_by_steps(project_maker, monkeypatch):
    monkeypatch.setattr(refit, "_LARGE", 10)
    monkeypatch.setattr(refit, "check_features", lambda _: None)  # these features stand in for an encoder's
    project, features = project_maker(100), blobs(100)[0]
    (project.vectors.folder / "ready.u8").unlink()
    refitter = Refitter(project)

    def refit_at(n_encoded):
        project.vectors.write(np.arange(n_encoded), features[:n_encoded])
        return len(refitter.fit().state.encoded)

    assert [refit_at(n) for n in (40, 45, 45, 60, 65)] == [40, 40, 40, 60, 60]
    assert not refitter.overdue
    with monkeypatch.context() as stalled:
        stalled.setattr(refit, "_STALLED_SECONDS", 0)
        assert (refitter.overdue, refit_at(65), refitter.overdue) == (True, 65, False)
    assert [refit_at(n) for n in (80, 90, 100)] == [65, 90, 100]


def test_coordinates_on_disk_give_the_same_fit_and_leave_no_file(project_maker, monkeypatch):
    monkeypatch.setattr(passes, "_CHUNK", 64)
    monkeypatch.setattr(row_files, "_WINDOW_BYTES", 20_000)
    project = project_maker(300)
    vote_rightly(project, *join(project, "ann"), 30)
    files, in_memory = set(project.folder.iterdir()), Refitter(project).fit().assessment.assessments[0].fit
    monkeypatch.setattr(pool_rows, "_MOST_BYTES_IN_MEMORY", 0)
    on_disk = Refitter(project).fit().assessment.assessments[0].fit
    assert isinstance(on_disk.model.coordinates.rows, row_files.RowFile)
    np.testing.assert_array_equal(on_disk.probabilities(), in_memory.probabilities())
    np.testing.assert_array_equal(on_disk.gains.influence.reach, in_memory.gains.influence.reach)
    assert set(project.folder.iterdir()) == files


def test_a_disk_without_room_for_the_coordinates_is_explained(project_maker, monkeypatch):
    def refuse(**_):
        raise OSError(errno.EROFS, "Read-only file system")

    project = project_maker()
    monkeypatch.setattr(pool_rows, "_MOST_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(pool_rows.tempfile, "TemporaryFile", refuse)
    with pytest.raises(Unavailable, match=r"30 items needs .* Read-only"):
        Refitter(project).fit()
    monkeypatch.setattr(pool_rows.shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    with pytest.raises(Unavailable, match="less is free"):
        Refitter(project).fit()


@pytest.mark.parametrize("what", ["labels", "votes"])
@pytest.mark.parametrize("question", [None, "label", "tags"])
def test_a_table_in_parts_is_the_same_table(project_maker, monkeypatch, what, question):
    project = project_maker(9, questions=[QuestionPlan("tags", ["a", "b"], kind="multi_label")])
    (ann,) = join(project, "ann")
    for number, lease in enumerate(labeling.claim(project, ann, 6).leases):
        labeling.submit(project, ann, lease.name, {"label": "cat", "tags": ["a"] * (number > 3)})

    def written(format_name):
        write_table(table_of(project, what, question), file := io.BytesIO(), format_name)
        return file.getvalue()

    whole = written("csv"), written("jsonl"), pd.read_parquet(io.BytesIO(written("parquet")))
    monkeypatch.setattr(tables, "CHUNK_ROWS", 2)
    assert len(list(table_of(project, what, question).frames)) > 3
    assert (written("csv"), written("jsonl")) == whole[:2]
    pd.testing.assert_frame_equal(pd.read_parquet(io.BytesIO(written("parquet"))), whole[2])
    assert [json.loads(line)["item"] for line in whole[1].splitlines()] == whole[2]["item"].tolist()


def test_a_quick_status_is_the_same_after_a_refit(make_project):
    project = make_project()
    vote_rightly(project, *join(project, "ann"), 7)
    labels_of(project)
    assert read_status(project, quick=True) == read_status(project)
    assert read_status(project).voted_items == 7


@pytest.mark.parametrize("what", ["votes", "pay"])
def test_an_empty_table_has_the_same_types_in_parquet(project_maker, what):
    def types():
        write_table(table_of(project, what), file := io.BytesIO(), "parquet")
        return pq.read_schema(file).types

    project = project_maker()
    empty = types()
    change_settings(project, {"price": "0.1", "currency": "EUR"})
    vote_rightly(project, *join(project, "ann"), 1)
    assert types() == empty


def test_those_who_are_not_at_work_share_a_few_lists_and_get_ranked_items_at_once(make_project):
    project = make_project(900)
    ann, *guests = join(project, "ann", *map(str, range(5 * SHARED_LISTS)))
    vote_rightly(project, ann, 30)
    fitted = Refitter(project).refit()
    lists = {each.labeler: each for each in worklists.worklists(fitted.assessment, fitted.state, time.time())}
    assert sorted(lists) == [*range(-SHARED_LISTS, 0), ann]
    names = names_by_key(project)
    arrivals = guests[-2 * SHARED_LISTS :]
    served = [int(names[labeling.claim(project, guest, 1).leases[0].key][1:]) for guest in arrivals]
    assert set(served) == {item for labeler in range(-SHARED_LISTS, 0) for item in list(lists[labeler].ranked)[:2]}
    labeling.claim(project, arrivals[0], 30)
    assert {labeler for labeler, _ in read_state(project).ledger.check_turns} == {arrivals[0]}
