"""Changes that PostgreSQL gets as one statement do the same as they do one by one."""

import pytest
from sqlalchemy import bindparam, select, update
from support.crew import join, labels_of
from support.statements import after_each_statement

from crewlabel.project.labelers import labeling
from crewlabel.store import people, places, project_row
from crewlabel.store.engine.chains import Chain, NewRow, new
from crewlabel.store.schema import items, labelers, learning_curve


@pytest.mark.parametrize(("item", "labeler", "done"), [(0, 0, 3), (0, 9, 2), (99, 0, 0)])
def test_a_chain_ends_at_the_first_step_that_changes_nothing(make_project, item, labeler, done):
    project = make_project(3)
    join(project, "ann")
    point = {"phase": 1, "time": 0.1, "votes": 2**40, "spent": 3, "estimates": [0.5, None]}
    remove = update(items).where(items.c.id == bindparam("number")).values(removed=True)
    chain = Chain(remove, NewRow(learning_curve, *point), people.NEXT_TURN)
    with project.database.writing() as tx:
        assert chain.run(tx, {"number": item, "who": labeler} | new(**point)) == done
        assert list(tx.scalars(select(items.c.id).where(items.c.removed))) == [item] * (done > 0)
        assert tx.execute(select(*learning_curve.c[*point])).mappings().all() == [point] * (done > 1)
        assert tx.scalar(select(labelers.c.turns)) == (done > 2)


def test_a_full_item_costs_no_budget_and_nothing_follows(make_project):
    project = make_project(3, cap=1, budget=2)
    (ann,) = join(project, "ann")
    with project.database.writing() as tx:
        taken = [places.take(tx, item, then=(people.NEXT_TURN,), parameters={"who": ann}) for item in (0, 0, 1, 2)]
        assert taken == [True, False, True, False]
        assert (project_row.read(tx).taken, people.lock(tx, ann).turns) == (2, 2)
        assert list(tx.scalars(select(items.c.taken).order_by(items.c.id))) == [1, 1, 0]


def test_a_claim_and_its_vote_take_seven_statements_on_postgresql(project_maker, postgres):
    project = project_maker(database=postgres.new_database(), settings={"careless": "off"})
    (ann,), statements = join(project, "ann"), []
    labels_of(project)  # publishes her list
    assert project.questions

    with after_each_statement(statements.append):
        (lease,) = labeling.claim(project, ann, 1).leases
        assert labeling.submit(project, ann, lease.name, {"label": "cat"}).counted
    assert len(statements) == 7
