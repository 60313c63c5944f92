"""What only a pool beyond the shortlist, or a table of many parts, goes through. The sizes are made small here."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from support.crew import join, labels_of, table_of, vote_rightly
from support.data import blobs

from crewlabel.formats.tables.writing import write_table
from crewlabel.project.exchange import tables
from crewlabel.project.folder.creating import QuestionPlan
from crewlabel.project.labelers import labeling
from crewlabel.project.settings.changing import change_settings
from crewlabel.project.status import read_status
from crewlabel.strategies import pooled, selection
from crewlabel.worker import refit, worklists
from crewlabel.worker.refit import Refitter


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


@pytest.mark.parametrize("what", ["labels", "votes"])
@pytest.mark.parametrize("question", [None, "label", "tags"])
def test_a_table_in_parts_is_the_same_table(project_maker, monkeypatch, what, question):
    project = project_maker(9, questions=[QuestionPlan("tags", ["a", "b"], kind="multi_label")])
    (ann,) = join(project, "ann")
    for number, lease in enumerate(labeling.claim(project, ann, 6).leases):
        labeling.vote(project, ann, lease.name, {"label": "cat", "tags": ["a"] * (number > 3)})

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
