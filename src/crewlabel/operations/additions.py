"""The operations on additions."""

from dataclasses import replace

from crewlabel.errors import NotFound
from crewlabel.operations.base import Context, Operation
from crewlabel.project.additions.reports import Addition
from crewlabel.project.snapshots.files import newest_results
from crewlabel.store import additions, project_row


class ReadAdditions(Operation, route="GET additions", role="reviewer"):
    """List what each call of `add` has brought, and how it compares with the earlier items as of the last refit."""

    def run(self, context: Context) -> list[Addition]:
        results = newest_results(context.storage)
        known = {own.number: own for own in (results.additions if results else ())}
        with context.storage.database.reading() as tx:
            stored = additions.read_all(tx)
        return [
            replace(known[own.number], items=own.size)
            if own.number in known
            else Addition(own.number, own.added_at, own.size, abstained=own.abstained)
            for own in stored
        ]


class DismissAddition(Operation, route="POST additions/dismiss", log="Dismissed an addition"):
    """Say that an addition needs no attention. Its estimate stays as it is. `undo` takes that back."""

    number: int
    undo: bool = False

    def run(self, context: Context) -> None:
        with context.storage.database.writing(slow=True) as tx:
            project_row.advance(tx)
            last = additions.newest(tx)
            if not (last and 0 < self.number <= last.number):
                raise NotFound(f"There is no addition {self.number}. Take a number from the list of additions.")
            additions.change(tx, self.number, dismissed=not self.undo)
