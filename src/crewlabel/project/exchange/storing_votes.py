"""Storing an import part by part, so that no labeler waits for it, and yet whole or not at all."""

import time
from collections.abc import Callable

from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.store import imports, people, project_row
from crewlabel.store.engine import parts
from crewlabel.store.engine.database import Transaction
from crewlabel.store.imported_votes import Outcome, store_imported
from crewlabel.store.unfinished_imports import importing_alone
from crewlabel.store.vote_columns import VoteColumns

# A part holds this many times as many votes while nobody has a link, since each commit rewrites much of the indexes.
_IDLE_PART_FACTOR = 525


def store_in_parts(
    project: ProjectStorage,
    name: str,
    prepare: Callable[[Transaction], VoteColumns],
    check: Callable[[Outcome], None],
    store_texts: Callable[[Transaction, int], int],
) -> tuple[Outcome, int | None]:
    """Store votes as one import, and return its outcome and number. `check` may refuse it at the end.

    `prepare` runs in the first transaction, and returns the votes. An import of one part needs no other transaction.
    If a longer one fails, what `prepare` has stored stays. `store_texts` runs in the last, with the import's number,
    and returns how many written answers it has changed.
    """
    with importing_alone(project.database):
        now, total = time.time(), Outcome(0, 0, 0, [])
        with project.database.writing(slow=True) as tx:
            votes = prepare(tx)
            project_row.read(tx, lock=True)
            number = imports.begin(tx, name, now, trusted=False)
            size = parts.PART * (1 if people.anybody_may_work(tx) else _IDLE_PART_FACTOR)
            if len(votes) <= size:
                total = store_imported(tx, number, votes, now)
                check(total)
                return total, imports.finish(tx, number, total.stored + store_texts(tx, number))
        for part in parts.with_gaps(project.database, votes.parts(size)):
            with project.database.writing(slow=True) as tx:
                total = total.plus(store_imported(tx, number, part, now))
        check(total)
        with project.database.writing() as tx:
            project_row.advance(tx)
            return total, imports.finish(tx, number, total.stored + store_texts(tx, number))
