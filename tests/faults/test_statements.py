"""Each statement of a change fails in turn, and nothing of the change may stay."""

from contextlib import suppress
from itertools import count

import pytest
from sqlalchemy import exc
from support.crew import add_items, join, live_votes, vote_rightly
from support.data import write_items
from support.statements import after_each_statement
from support.stored import everything

from crewlabel.errors import Unavailable
from crewlabel.project.exchange.import_log import undo_import
from crewlabel.project.exchange.importing import import_votes
from crewlabel.project.labelers import labeling
from crewlabel.project.labelers.pausing import pause


@pytest.mark.parametrize("name", ["claim", "vote", "import", "undo", "pause", "add"])
def test_a_failure_of_any_statement_changes_nothing(make_project, tmp_path, name):
    project = make_project(9, budget=20)
    (ann,) = join(project, "ann")
    vote_rightly(project, ann, 1)
    (lease,) = labeling.claim(project, ann, 1).leases
    (tmp_path / "votes.csv").write_text("item,labeler,label\ni000,bob,cat\ni001,cy,dog\n")
    if name == "undo":
        import_votes(project, [tmp_path / "votes.csv"])
    more = write_items(tmp_path / "more", 12)
    change = {
        "add": lambda: add_items(project, *more),
        "claim": lambda: labeling.claim(project, ann, 2),
        "vote": lambda: labeling.submit(project, ann, lease.name, {"label": "cat"}).counted,
        "import": lambda: import_votes(project, [tmp_path / "votes.csv"]),
        "undo": lambda: undo_import(project, 1),
        "pause": lambda: pause(project, ["ann"]),
    }[name]
    before = everything(project)
    for failing in count():
        statements = count()

        def fail(statement, failing=failing, statements=statements):
            # A lock that cannot be taken is waited for, so its failure would not end the change.
            if "advisory" not in statement and next(statements) == failing:
                raise exc.OperationalError("", {}, OSError("No space left on device"))

        with suppress(Unavailable), after_each_statement(fail):
            change()
            break
        assert everything(project) == before
    assert failing > 2
    assert everything(project) != before
    assert live_votes(project)
