"""The operations on pairs."""

from crewlabel.operations.base import Context, Operation
from crewlabel.project.review.leanings import Leaning, read_leanings


class ReadLeanings(Operation, route="GET leanings", role="reviewer"):
    """Say how far people and machines lean toward a position in a pair, or toward its longer side."""

    def run(self, context: Context) -> list[Leaning]:
        return read_leanings(context.storage)
