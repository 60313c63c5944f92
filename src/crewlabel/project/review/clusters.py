"""Groups of items that may be a class which is missing: those that got "none of these", and those that fit no class."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from crewlabel.engine.labels import Labels
from crewlabel.engine.question import ClassRole
from crewlabel.errors import InputError
from crewlabel.models.arrays import Ints, Mask
from crewlabel.models.kernels import Scaling
from crewlabel.models.neighbours import clusters, directions, typical_distance
from crewlabel.project.answers import question_named
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.review.gallery import outside_audit
from crewlabel.project.snapshots.files import newest_results
from crewlabel.project.snapshots.results import live_labels
from crewlabel.store import items, questions, votes

_MOST_POINTS = 2000  # that are clustered at once
_MOST_CLUSTERS = 10  # of each kind
_FEWEST_ITEMS = {"none": 3, "unlike": 3, "doubtful": 5}
_DOUBTFUL_SHARE, _DOUBTFUL_BELOW = 0.1, 0.5


@dataclass(frozen=True)
class Cluster:
    """Items that are alike, the most typical first. `reason` is `none`, `unlike` the items before their addition, or
    `doubtful`.

    `votes` counts the votes for "none of these" on them. `notes` has what labelers wrote, the commonest first.
    """

    reason: str
    items: list[items.Description]
    votes: int
    notes: list[str]


def suggest_clusters(project: ProjectStorage, question_name: str | None) -> list[Cluster]:
    """Return clusters from which a class could be made, as of the last refit."""
    results = newest_results(project)
    with project.database.reading() as tx:
        question = question_named(questions.read(tx), question_name)
        if not question.kind.takes_none_of_these:
            raise InputError(f"{question.name!r} asks for {question.kind.hint}, so no classes are suggested for it.")
        labels = live_labels(tx, results, every_item=True)[question.id]
        other = question.number_with(ClassRole.OTHER)
        said = votes.with_notes(tx, question.id, question.ids_of_none)
        is_other = np.zeros(len(labels.items), bool) if other is None else labels.has(other)
        usable = outside_audit(tx, labels.items) & project.vectors.ready(items.count(tx))[labels.items]
        usable &= is_other | ~labels.decided
        is_none = usable & (is_other | np.isin(labels.items, [item for item, _ in said]))
        is_unlike = (
            usable & ~is_none & np.isin(labels.items, () if not results or results.unlike is None else results.unlike)
        )
        usable &= ~is_none & ~is_unlike
        doubtful = np.flatnonzero(usable & labels.known & (labels.chance_right < _DOUBTFUL_BELOW))
        doubtful = doubtful[np.argsort(labels.confidence[doubtful])][: int(_DOUBTFUL_SHARE * len(labels.items))]
        found = []
        for reason, rows in (("none", is_none), ("unlike", is_unlike), ("doubtful", doubtful)):
            groups = _grouped(project, labels, labels.items[rows], usable & labels.known)
            own = []
            for group in (group.tolist() for group in groups if len(group) >= _FEWEST_ITEMS[reason]):
                members, described = set(group), items.described(tx, group)
                notes = [note for item, note in said if item in members]
                commonest = [note for note, _ in Counter(filter(None, notes)).most_common(10)]
                own.append(Cluster(reason, [described[item] for item in group], len(notes), commonest))
            found += sorted(own, key=lambda cluster: (-cluster.votes, -len(cluster.items)))[:_MOST_CLUSTERS]
        return found


def _grouped(project: ProjectStorage, labels: Labels, numbers: Ints, in_classes: Mask) -> list[Ints]:
    """Cluster these items, so that the members of a cluster are about as far apart as those of a class are."""
    if not (project.setup.width and in_classes.any() and len(numbers)):
        return [numbers]
    rng = np.random.default_rng(0)
    sample = np.sort(rng.permutation(np.flatnonzero(in_classes))[:_MOST_POINTS])
    numbers = np.sort(rng.permutation(numbers)[:_MOST_POINTS])
    scaling = Scaling.fit(project.vectors.rows(labels.items[sample]))
    known, points = (
        directions(project.vectors.rows(own), slice(None), scaling) for own in (labels.items[sample], numbers)
    )
    return [numbers[group] for group in clusters(points, typical_distance(known, labels.label[sample]))]
