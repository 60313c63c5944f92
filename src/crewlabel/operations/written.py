"""The operations on written answers."""

from collections import Counter
from collections.abc import Mapping

from crewlabel.operations.base import Context, Operation
from crewlabel.operations.fields import Names, OptionalText, Text
from crewlabel.project.written import grouping
from crewlabel.project.written.grouping import Group
from crewlabel.project.written.listing import written_answers


class CountWritten(Operation, route="GET written/counts", role="reviewer"):
    """Count the answers to each written question, machines' reasons included."""

    def run(self, context: Context) -> dict[str, int]:
        asked = {own.name: 0 for own in context.storage.all_questions[1]}
        with context.storage.database.reading() as tx:
            return asked | Counter(own.question for _, own in written_answers(tx))


class GroupWritten(Operation, route="GET written/groups", role="reviewer"):
    """List the written answers in groups of alike ones, the largest first. `search` has words that all must have."""

    question: str | None = None
    search: str = ""

    def run(self, context: Context) -> list[Group]:
        return grouping.written_groups(context.storage, self.question, self.search)


class MakeClass(Operation, route="POST written/class", log="Made a class of written answers"):
    """Give the items of a group of answers to the question `written` a class, and return the name of its question.

    The class and the `question` are added if they are new. By default that is named after the written one.
    """

    name: Text
    items: Names
    written: Text
    question: OptionalText = None

    def run(self, context: Context) -> str:
        return grouping.make_class(context.storage, self.name, self.items, self.written, self.question)

    def log_details(self) -> Mapping[str, object]:
        return {"name": self.name, "question": self.question, "items": self.items}
