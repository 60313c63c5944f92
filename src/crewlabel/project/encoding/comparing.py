"""Asking for a comparison of encoders, which the worker then carries out."""

from collections.abc import Sequence

from crewlabel.errors import InputError
from crewlabel.project.encoding.choosing import check_takes, no_encoder_error, parsed_choice
from crewlabel.project.encoding.status import Comparison, read_encoder, write_comparison
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.store import decisions, items, people, questions, votes

FEWEST_ITEMS = 20  # with votes


def request_comparison(project: ProjectStorage, names: Sequence[str]) -> None:
    """Note that these encoders, or else all of the project's choices, are to be compared with its own."""
    status = read_encoder(project)
    if not status.choices:
        raise no_encoder_error()
    with project.database.reading() as tx:
        kind = items.first_kind(tx).name
    wanted = [status.name] if status.name else []
    for choice in names or status.choices:
        for name in (parts := parsed_choice(choice)):
            check_takes(name, kind)
        wanted += ["+".join(parts)] if parts else []
    if (count := _count_answered(project)) < FEWEST_ITEMS:
        raise InputError(
            f"Comparing encoders needs {FEWEST_ITEMS} items with a vote or your own label, and there are {count}. "
            "Label more first."
        )
    write_comparison(project, Comparison(list(dict.fromkeys(wanted))))


def _count_answered(project: ProjectStorage) -> int:
    """Return how many items have the owner's label, or the vote of somebody who is not paused."""
    with project.database.reading() as tx:
        paused = {person.id for person in people.read_all(tx) if person.paused}
        answered: set[int] = set()
        for question in questions.read(tx):
            answered.update(vote.item for vote in votes.counted(tx, question.id) if vote.labeler not in paused)
            answered.update(decisions.read(tx, question))
        return len(answered.difference(items.removed(tx)))
