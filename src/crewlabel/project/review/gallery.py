"""Looking through the labels. The owner's own are live; the rest are as of the last refit."""

from dataclasses import dataclass

import numpy as np

from crewlabel.errors import NotFound
from crewlabel.library.tables import SOURCES, sources
from crewlabel.models.arrays import Ints, Mask
from crewlabel.project.answers import question_named, stored_answer
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers.invitations import named
from crewlabel.project.review.audit_scores import auditable
from crewlabel.project.snapshots.files import newest_results
from crewlabel.project.snapshots.labels import Labels
from crewlabel.project.snapshots.results import live_labels
from crewlabel.questions import Answer
from crewlabel.store import audits, items, questions, snapshots, votes
from crewlabel.store.engine.database import Transaction

PAGE = 60


@dataclass(frozen=True)
class Filter:
    """The choice of items that the gallery shows, and their order.

    `least` and `most` bound the confidence. `show` is `all`, one of `SOURCES`, `broken` or `removed`. An empty text
    filters nothing.
    """

    question: str = ""
    label: str = ""
    labeler: str = ""
    least: float = 0
    most: float = 1
    show: str = "all"
    surest_first: bool = False


@dataclass(frozen=True)
class ItemLabel:
    """One item's label on one question, with its confidence and where it comes from."""

    label: Answer | None
    confidence: float
    source: str


@dataclass(frozen=True)
class Tile:
    """One item as the gallery shows it, with its labels."""

    item: items.Description
    labels: dict[str, ItemLabel]  # by question; none for an item that is removed, or newer than the last refit
    in_audit: bool = False  # in the open audit's sample, so that its labels and votes are held back


def browse(project: ProjectStorage, wanted: Filter, page: int = 0) -> tuple[int, list[Tile]]:
    """Return how many items match the filter, and one page of them."""
    results = newest_results(project)
    with project.database.reading() as tx:
        found = live_labels(tx, results)
        chosen = np.array(items.removed(tx), dtype=np.intp) if wanted.show == "removed" else _match(tx, found, wanted)
        return len(chosen), _tiles(tx, found, chosen[page * PAGE :][:PAGE].tolist())


def review_queue(project: ProjectStorage, skip: int, count: int) -> tuple[int, list[Tile]]:
    """Return how many items lack the owner's label, and `count` of them, the likeliest mistakes first.

    The items that would settle a split in the crowd come before all others.
    """
    results = newest_results(project)
    with project.database.reading() as tx:
        found = live_labels(tx, results)
        waiting = _visible(tx, found[0].items) & auditable(found)
        all_right = np.prod([labels.chance_right[waiting] for labels in found], axis=0)
        queue = found[0].items[waiting]
        queue = queue[np.lexsort([all_right, ~np.isin(queue, _settling_items(tx))])]
        return len(queue), _tiles(tx, found, queue[skip:][:count].tolist())


def item_detail(project: ProjectStorage, key: str) -> tuple[Tile, list[votes.NamedVote]]:
    """Return the item with this key, and its votes. An item in the open audit comes without labels or votes."""
    results = newest_results(project)
    with project.database.reading() as tx:
        if (known := items.by_key(tx, key)) is None:
            raise NotFound("There is no item with this key. Find it in the gallery.")
        number = known[0]
        if number in audits.open_sample(tx):
            return Tile(items.described(tx, [number])[number], {}, in_audit=True), []
        return _tiles(tx, live_labels(tx, results), [number])[0], list(votes.named(tx, number))


def _settling_items(tx: Transaction) -> list[int]:
    snapshot = snapshots.newest(tx)
    splits = [question.get("split") for question in snapshot.summary["questions"]] if snapshot else []
    return [item for split in splits if split for item in split["items"]]


def _visible(tx: Transaction, numbers: Ints) -> Mask:
    """Return a mask of the items that may be shown: not removed, and not in the open audit, which must stay blind."""
    return ~np.isin(numbers, [*items.removed(tx), *audits.open_sample(tx)])


def _match(tx: Transaction, found: list[Labels], wanted: Filter) -> Ints:
    """Return the numbers of the items that pass the filter, sorted by confidence."""
    asked = questions.read(tx)
    question = question_named(asked, wanted.question or asked[0].name)
    labels = found[question.id]
    confidence = labels.chance_right
    keep = _visible(tx, labels.items) & (confidence >= wanted.least) & (confidence <= wanted.most)
    if wanted.label:
        keep &= labels.has(question.numbers[stored_answer(question, wanted.label)[0]])
    if wanted.labeler:
        keep &= np.isin(labels.items, votes.items_of(tx, named(tx, [wanted.labeler])[0].id))
    if wanted.show == "broken":
        keep &= np.isin(labels.items, votes.reported_broken(tx))
    elif wanted.show != "all":
        keep &= sources(labels.confidence, labels.votes, labels.decided) == SOURCES.index(wanted.show)
    order = np.argsort(confidence[keep] * (-1 if wanted.surest_first else 1), kind="stable")
    return labels.items[keep][order]


def _tiles(tx: Transaction, found: list[Labels], numbers: list[int]) -> list[Tile]:
    known = items.described(tx, numbers)
    tiles = []
    for number in numbers:
        # An item has one row, or none if it is removed or newer than the last refit.
        rows = range(0) if known[number].removed else range(*np.searchsorted(found[0].items, [number, number + 1]))
        labels = {
            own.question: ItemLabel(own.answers(np.array([row]))[0], float(own.confidence[row]), own.source(row))
            for row in rows
            for own in found
        }
        tiles.append(Tile(known[number], labels))
    return tiles
