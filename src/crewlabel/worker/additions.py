"""What a refit says of each addition: its estimate, how its classes have shifted, and what needs attention."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import scipy  # which loads its slower parts on first use

from crewlabel.engine.answer_points import label_rows
from crewlabel.engine.job_fit import JobFit
from crewlabel.engine.labels import Labels
from crewlabel.engine.question import ClassRole
from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.drift import LIKELY
from crewlabel.project.additions.reports import Addition, Notice, Shift
from crewlabel.worker.state import State

_BY_CHANCE = 0.01  # how often a rise is reported where there is none
_FEWEST_ITEMS = 3  # that need attention
_SETTLED = 0.25  # the part of an addition's unlike items that may be left over
_RECENT = 300  # items, back to which small additions are taken together for a rise in "none of these"


def reports_on(state: State, fit: JobFit, found: Sequence[Labels]) -> tuple[Addition, ...]:
    """Return the report on each addition, from the delivered labels."""
    if not state.additions:
        return ()
    items, reports = found[0].items, []
    bounds = np.searchsorted(items, [0, *(own.first for own in state.additions), len(state.kept)])
    counts = [_by_part(labels, bounds) for labels in found]
    answered, none = (np.diff(np.append(0, np.cumsum(own))[bounds]).tolist() for own in _answers(state, found))
    for place, own in enumerate(state.additions, 1):
        report = Addition(own.number, own.added_at, own.size, drift=own.drifted, unlike=own.share)
        report = replace(report, answered=answered[place], none_of_these=none[place], abstained=own.abstained)
        parts = {number: labels.rows(slice(*bounds[place : place + 2])) for number, labels in enumerate(found)}
        if estimates := [fit.accuracy(number, part) for number, part in parts.items() if part.known.any()]:
            shifts = [each for labels, own in zip(found, counts, strict=True) for each in _shifts(labels, own, place)]
            shifts.sort(key=lambda each: each.before - each.now)
            (accuracy, low, high), moved = min(estimates), min(sum(each.now - each.before for each in shifts), 1.0)
            report = replace(report, estimated_accuracy=accuracy, low=low, high=high, class_shift=moved)
            report = replace(report, shifts=tuple(shifts[:5]))
        reports.append(report)
    return tuple(reports)


def notices_on(state: State, found: Sequence[Labels]) -> list[Notice]:
    """Return what needs attention, the newest first."""
    watched = [own for own in state.additions if own.is_watched and not own.dismissed]
    if not watched:
        return []
    items, (answered, none), notices = found[0].items, _answers(state, found), []
    plain = next((own.name for own in state.questions if own.kind.takes_none_of_these), None)
    is_open, may_rise, has_risen = np.isin(items, unsettled_items(state)), np.zeros(len(items), dtype=bool), False
    for own in watched:
        may_rise[slice(*np.searchsorted(items, [own.first, own.end]))] = True
    for own in reversed(watched):
        start, end = np.searchsorted(items, [own.first, own.end])
        if own.drifted and (count := int(is_open[start:end].sum())) >= max(
            _FEWEST_ITEMS, _SETTLED * (own.share or 0) * own.size
        ):
            notices.append(Notice(own.number, "unlike", count, plain))
        if has_risen or not none[start:end].any():
            continue
        firsts = [each.first for each in watched if own.end - _RECENT <= each.first <= own.first] or [own.first]
        since = np.searchsorted(items, firsts[0])
        count, total = (int((each & may_rise)[since:end].sum()) for each in (none, answered))
        chance = _chance_of_rise(count, total, none[:since].sum(), answered[:since].sum())
        if has_risen := bool(count >= _FEWEST_ITEMS and chance < _BY_CHANCE):
            asked = (each.name for each in state.questions if each.number_with(ClassRole.OTHER) is not None)
            notices.append(Notice(own.number, "none", count, next(asked)))
    return notices


def unsettled_items(state: State) -> Ints:
    """Return the unlike items, of whose like the owner has yet to say which class they have."""
    if state.unsettled is None:
        return np.zeros(0, np.intp)
    is_open = state.kept & (state.unsettled >= LIKELY)
    for own in (own for own in state.additions if own.dismissed):
        is_open[own.first : own.end] = False
    return np.flatnonzero(is_open)


def _answers(state: State, found: Sequence[Labels]) -> tuple[Mask, Mask]:
    """Return which labels' items people have answered, and which of those have got "none of these".

    The votes decide that where the owner has not, since the model may overrule them. It takes half of an item's, and
    those from before the last class was added no longer count.
    """
    answered, none = np.zeros((2, len(found[0].items)), dtype=bool)
    for question, labels, votes in zip(state.questions, found, state.job.votes, strict=True):
        answered |= (labels.votes > 0) | labels.decided
        if (other := question.number_with(ClassRole.OTHER)) is not None:
            since = max((gap.ended_at for gap in question.gaps if other not in gap.numbers), default=0)
            is_none = np.isin(votes.label, question.ids_of_none) & (votes.time >= since)
            counts = np.bincount(votes.item[is_none & ~state.job.paused[votes.labeler]], minlength=len(state.kept))
            by_votes = 2 * counts[labels.items] >= np.maximum(labels.votes, 1)
            none |= np.where(labels.decided, labels.has(other), by_votes)
    return answered, none


def _by_part(labels: Labels, bounds: Ints) -> Floats:
    """Return for the rows up to each of the `bounds` how many labels name each class, and last how many there are."""
    named = label_rows(labels).tocoo()
    counts = np.zeros((len(bounds), len(labels.classes) + 1))
    np.add.at(counts, (np.searchsorted(bounds, named.coords[0], "right"), named.coords[1]), named.data)
    counts[:, -1] = np.bincount(np.searchsorted(bounds, np.flatnonzero(labels.known), "right"), minlength=len(bounds))
    return counts.cumsum(axis=0)


def _shifts(labels: Labels, counts: Floats, place: int) -> Iterator[Shift]:
    """Yield the classes that have clearly risen in one addition."""
    before, now = counts[place], counts[place + 1] - counts[place]
    if before[-1] and now[-1]:
        risen = np.flatnonzero((now[:-1] >= _FEWEST_ITEMS) & (now[:-1] / now[-1] > before[:-1] / before[-1]))
        chances = _chance_of_rise(now[risen], now[-1], before[risen], before[-1])
        for number in risen[chances < _BY_CHANCE / len(labels.classes)].tolist():
            shares = float(before[number] / before[-1]), float(now[number] / now[-1])
            yield Shift(labels.question, str(labels.classes[number]), *shares)


def _chance_of_rise(count: Floats | float, total: float, count_before: Floats | float, total_before: float) -> Floats:
    """Return the chance of so high a count, if the share is as it was before."""
    return np.asarray(
        scipy.special.bdtrc(count - 1, np.add(count, count_before).astype(int), total / (total + total_before))
    )
