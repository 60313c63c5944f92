"""Comparing each addition with the earlier items, and working out which of its items are still unknown."""

from dataclasses import replace

import numpy as np

from crewlabel.engine.job import Added
from crewlabel.models.arrays import Floats, Mask
from crewlabel.models.drift import FEWEST_EARLIER, LIKELY, UnlikeItems, compare
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.folder.vectors import VectorFile
from crewlabel.store import additions, events
from crewlabel.store.additions import StoredAddition
from crewlabel.worker.state import State


def with_drift(project: ProjectStorage, state: State) -> State:
    """Compare the additions that are new or have new vectors, and return the state with its unknown items marked.

    Only the first encoder's vectors are used, so that a further one changes nothing.
    """
    if not (state.additions and project.setup.width):
        return state
    vectors, pool, generation = project.vectors.parts[0], state.job.pool, project.setup.generation
    with project.database.reading() as tx:
        unlike: dict[int, UnlikeItems | None] = dict(additions.read_unlike(tx))
    ready, answered = vectors.ready(len(pool)), _answered(state)
    usable, found, added = ready & pool.is_own_original, list[UnlikeItems](), []
    for own in state.additions:
        n_ready, n_kept = (int(each[own.first : own.end].sum()) for each in (ready & pool.kept, pool.kept))
        n_compared = own.compared[1] if own.compared and own.compared[0] == generation else 0
        # While items are being encoded, or some cannot be, it is compared again whenever their number has doubled.
        if n_compared < n_ready and n_ready >= min(2 * n_compared, n_kept):
            is_known = _still_unknown(found, vectors, answered) < LIKELY  # or a lasting change would show only once
            own, unlike[own.number] = _compared(project, own, [generation, n_ready], vectors, usable, is_known)
        elif not n_compared:
            unlike[own.number] = None
        if own.is_watched and (items := unlike.get(own.number)) and ready[items.rows].all():
            found.append(items)
        added.append(own)
    is_added, is_unlike = np.zeros((2, len(pool)), dtype=bool)
    for own in added:
        is_added[own.first : own.end] = own.is_watched
    for items in found:
        is_unlike[items.likely] = True
    job = state.job.with_added(Added(is_added, is_unlike, _still_unknown(found, vectors, answered)))
    unsettled = _still_unknown(found, vectors, _settling(state)) if found else None
    return replace(state, additions=added, job=job, unsettled=unsettled)


def _compared(
    project: ProjectStorage, added: StoredAddition, compared: list[int], vectors: VectorFile, usable: Mask, known: Mask
) -> tuple[StoredAddition, UnlikeItems | None]:
    """Compare an addition's usable items with the `known` ones before it, and store and return the outcome."""
    earlier = np.flatnonzero((usable & known)[: added.first])
    new, share, unlike = added.first + np.flatnonzero(usable[added.first : added.end]), None, None
    if len(earlier) >= FEWEST_EARLIER and len(new):
        share, unlike = compare(vectors.rows(new), vectors.rows(earlier), are_hard=added.abstained)
        unlike = unlike and replace(unlike, rows=new[unlike.rows])
    with project.database.writing(slow=True) as tx:
        if additions.set_comparison(tx, added.number, compared, share, unlike) and added.is_watched:
            events.record(tx, "addition.drifted", addition=added.number, items=added.size, unlike=share)
    return added._replace(compared=compared, share=share, drifted=unlike is not None), unlike


def _still_unknown(found: list[UnlikeItems], vectors: VectorFile, answered: Mask) -> Floats:
    """Return for each item the chance that it is unlike the earlier ones, and no answered one is like it."""
    chances = np.zeros(len(answered))
    rows = np.concatenate([np.zeros(0, np.intp), *(own.rows for own in found)])
    for own in found:
        chances[own.rows] = own.still_unknown(vectors.rows(own.rows), vectors.rows(rows[answered[rows]]))
    return chances * ~answered


def _answered(state: State) -> Mask:
    """Return a mask of the items that have a vote which counts, or a label of the owner's."""
    answered = np.zeros(len(state.kept), dtype=bool)
    for record in (each.record for own in state.subproblems for each in own):
        answered[record.counted.item] = answered[record.gold.item] = True
    return answered


def _settling(state: State) -> Mask:
    """Return a mask of the items that the owner has given a class, or labelers one that is newer than the item.

    Other votes settle nothing, since labelers choose among the classes that there are, even if none fits.
    """
    settling, added_at = np.zeros(len(state.kept), dtype=bool), np.full(len(state.kept), np.inf)
    for own in state.additions:
        added_at[own.first : own.end] = own.added_at
    for question, decided, votes in zip(state.questions, state.job.gold, state.job.votes, strict=True):
        ordinary = {id_: number for id_, number in question.numbers.items() if not question.details[number].role}
        named = [item for item, own in decided.items() if not ordinary.keys().isdisjoint(own.ids)]
        settling[named] = True
        for gap in question.gaps:
            is_new = np.isin(votes.label, [id_ for id_, number in ordinary.items() if number in gap.numbers])
            settling[votes.item[is_new & (added_at[votes.item] < gap.ended_at)]] = True
    return settling
