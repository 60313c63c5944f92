"""Audits and the proof spend one risk budget."""

from dataclasses import replace
from itertools import product

import pandas as pd
import pytest
from support.data import CLASSES, blobs, true_class

from crewlabel import Project
from crewlabel.models.stats.risk import RiskBudget
from crewlabel.models.stats.sampling import Sample
from crewlabel.store import finishing, questions

ITEMS = pd.DataFrame({"item": [f"i{number:03}" for number in range(900)]})


def test_tries_in_any_order_take_less_than_the_stated_risk():
    for order in product(["audits", "rounds"], repeat=8):
        budget, spent = RiskBudget(0.9), []
        for kind in order:
            spent.append(budget.for_audit if kind == "audits" else budget.for_round)
            budget = replace(budget, **{kind: getattr(budget, kind) + 1})
        assert 0 < min(spent) < sum(spent) < 0.1


@pytest.fixture
def project(tmp_path, seeded):
    with Project.create(tmp_path / "job", ITEMS, CLASSES, blobs(900, noise=0.05)[0], target=0.9) as made:
        made.import_votes(ITEMS.assign(labeler="ann", label=ITEMS["item"].map(true_class)))
        yield made


def certify(project):
    """Return the risk that the proof's rounds took."""
    while items := project.owner_queue(40):
        project.decide({item: true_class(item) for item in items})
    assert project.certificate()
    with project.storage.database.reading() as tx:
        rounds = finishing.read_record(tx, questions.read(tx)).rounds
    return sum(limit.risk for each in rounds for limit in each.limits.values())


def audit(project, size):
    project.start_audit(size)
    return project.answer_audit({item: true_class(item) for item in project.audit_items()}).scores[0]


def test_a_proof_gets_only_what_an_audit_has_left(project):
    score = audit(project, 10)
    assert score.bound == score.overall.low  # so it took 0.025
    assert certify(project) == pytest.approx(0.94 * 0.025)


def test_an_audit_gets_only_what_a_proof_has_left_also_when_it_is_scored_again(project):
    assert certify(project) == pytest.approx(0.94 * 0.05)
    known = project.certificate().answered
    score = audit(project, 40)
    sample = Sample(score.overall.right, 40, len(ITEMS) - known, known)
    assert score.bound == sample.lower(0.06 * 0.05 / 2) < score.overall.low
    project.settings(confidence=0.9)
    assert project.status().audits[0].scores[0].bound == sample.lower(0.06 * 0.1 / 2)
