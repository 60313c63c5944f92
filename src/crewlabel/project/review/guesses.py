"""What the owner's page offers first on an item, where it may show a guess."""

from dataclasses import dataclass

from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.review.answering import final_labels
from crewlabel.project.review.decisions import numbers_by_name
from crewlabel.project.review.gallery import item_detail
from crewlabel.project.snapshots.files import newest_results
from crewlabel.questions import Answer
from crewlabel.store import questions

_MOST_CLASSES = 5


@dataclass(frozen=True)
class Guess:
    """By question, an item's `likeliest` classes with the best first, and the labels that are the `owners` already."""

    likeliest: dict[str, list[str]]
    owners: dict[str, Answer]


def read_guess(project: ProjectStorage, key: str) -> Guess:
    """Return the guess on the item with this key. It is empty for an item in the open audit, or a removed one.

    The classes are those of its label, then the others by their probabilities at the last refit.
    """
    detail, results = item_detail(project, key), newest_results(project)
    if not detail.tile.labels:
        return Guess({}, {})
    with project.database.reading() as tx:
        (number,) = numbers_by_name(tx, [detail.tile.item.name]).values()
        asked, owners = questions.read(tx), final_labels(tx, [number])[number]
    likeliest = {}
    for question in asked:
        names = question.kind.classes_in(detail.tile.labels[question.name].label) or []
        if results and question.id < len(results.likeliest):
            labels, ranked = results.labels[question.id], results.likeliest[question.id]
            names += [labels.classes[own] for own in ranked[(labels.items == number) & labels.known].ravel()]
        likeliest[question.name] = [name for name in dict.fromkeys(names) if name in question.classes][:_MOST_CLASSES]
    return Guess(likeliest, owners)
