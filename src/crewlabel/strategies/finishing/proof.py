"""What the owner's answers so far prove. Nothing here trusts the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from crewlabel.models.arrays import Ints, Mask
from crewlabel.models.stats.risk import RiskBudget
from crewlabel.strategies.finishing.record import NO_ROUND, Batch, Pool, QuestionLabels, Round
from crewlabel.strategies.finishing.targets import Sizes, Target


@dataclass(frozen=True, eq=False)
class Walk:
    """How far one round has come. The arrays are in the order of the walk."""

    round: Round
    items: Ints
    sampled: Mask
    labels: Sequence[Ints]  # per question, as they were frozen
    n_within: int  # the items before the first that shows one error too many
    n_proved: int  # of those, the items before the first that waits for its answer
    has_ended: bool  # by one error too many
    seen: dict[str, int]  # the errors in the whole sample so far, by key
    allowed: dict[str, int]
    most_unseen: dict[str, int]  # among the items that are proved


class Proof:
    """The state of the proof that a pool's labels reach the targets, at this `confidence`.

    The other arguments are the fields of a `Record`.
    """

    def __init__(
        self,
        pool: Pool,
        targets: Sequence[Target],
        confidence: float,
        rounds: Sequence[Round],
        batches: Sequence[Batch],
        audits: int,
        audited: Batch | None,
    ) -> None:
        self.pool, self.targets, self.confidence, self.rounds = pool, targets, confidence, rounds
        self.risk_budget, self._audited = RiskBudget(confidence, audits, len(rounds)), audited
        usable = [each for each in rounds if self._is_usable(each)]
        numbers = {NO_ROUND, *(each.number for each in usable)}
        self._all_batches, self._batches = batches, [batch for batch in batches if batch.round in numbers]
        self.answered: Mask = np.all([pool.questions[target.question].decided for target in targets], axis=0)
        self.labels, self.is_in_batch, self.is_fixed = self._frozen_labels()
        self.is_frozen = self.is_in_batch.copy()  # by a batch, or for now by an audit
        self.is_frozen[audited.items if audited else []] = True
        self.sizes = [
            Sizes.of(
                each.label, ~np.isnan(each.confidence) * pool.present * 1.0, int(pool.present.sum()), each.n_classes
            )
            for each in self.labels
        ]
        self._unclear = pool.present & pool.unclear & ~self.answered
        self.spare = {target.key: pool.present.size for target in targets}  # the errors that may still be left
        for target in targets:
            left = target.most_errors(self.sizes[target.question]) - self._count_as_wrong(target, self._unclear)
            self.spare[target.key] = min(self.spare[target.key], left)

        self.room = dict(self.spare)  # the same before any round has taken its part
        self.walks: list[Walk] = []
        self.is_walked, self.is_proved = np.zeros((2, len(pool.present)), dtype=bool)
        for each in usable:
            walk = self._walk(each, is_last=each is usable[-1])
            self.walks.append(walk)
            self.is_walked[walk.items] = True
            self.is_proved[walk.items[: walk.n_proved]] = True
            self.spare = {key: left - walk.most_unseen[key] for key, left in self.spare.items()}
        self.is_open: Mask = pool.present & ~(self.answered | self._unclear | self.is_proved)

    def with_round(self, changed: Round) -> "Proof":
        """Return the proof as it would be with one of its rounds replaced."""
        rounds = [changed if each.number == changed.number else each for each in self.rounds]
        audits = self.risk_budget.audits
        return Proof(self.pool, self.targets, self.confidence, rounds, self._all_batches, audits, self._audited)

    @cached_property
    def most_errors(self) -> list[int]:
        """Each target's upper bound on its errors. An item that is open or unclear counts as one."""
        return [
            self._count_as_wrong(target, self.is_open | self._unclear)
            + sum(walk.most_unseen[target.key] for walk in self.walks)
            for target in self.targets
        ]

    @property
    def bounds(self) -> list[float]:
        """Each target's lower bound on its measure."""
        return [
            each.bound(errors, self.sizes[each.question])
            for each, errors in zip(self.targets, self.most_errors, strict=True)
        ]

    @property
    def is_reached(self) -> bool:
        """Whether every bound has reached its target."""
        return all(bound >= target.level - 1e-12 for target, bound in zip(self.targets, self.bounds, strict=True))

    @property
    def is_certified(self) -> bool:
        """Whether the targets are reached, by labels that no later vote can change."""
        return self.is_reached and bool(self.is_in_batch[self.is_open].all())

    @property
    def is_blocked(self) -> bool:
        """Whether the unclear items put a target out of reach, whatever else the owner answers."""
        # The other measures allow more errors as their classes grow.
        too_many = any(
            self._count_as_wrong(each, self._unclear) > each.most_errors(self.sizes[each.question])
            for each in self.targets
            if each.measure == "accuracy"
        )
        return too_many or not (self.is_reached or self.is_open.any())

    @cached_property
    def waiting(self) -> Ints:
        """The items that wait for the owner's answer, in the order of asking."""
        if self.is_reached or not self._batches:
            return np.zeros(0, dtype=np.intp)
        asked = np.concatenate([batch.asked for batch in self._batches])
        asked = asked[self.is_open[asked]]
        return np.asarray(asked[np.sort(np.unique(asked, return_index=True)[1])])

    @property
    def n_unclear(self) -> int:
        """How many items the owner could not tell."""
        return int(self._unclear.sum())

    def _is_usable(self, round_: Round) -> bool:
        has_limits = all(target.key in round_.limits for target in self.targets)
        return has_limits and not round_.given_up and round_.confidence >= self.confidence

    def _frozen_labels(self) -> tuple[list[QuestionLabels], Mask, Mask]:
        """Return the labels to deliver, which items a batch froze, and which have no label that a vote could change.

        A label from a walk outranks any other. One that was blank is not frozen with its item. An audit's labels
        rank lowest, and since they can be released, a certificate cannot rest on them.
        """
        is_fixed = [each.decided.copy() for each in self.pool.questions]
        is_in_batch = np.zeros(len(self.pool.present), dtype=bool)
        found = [
            replace(each, label=each.label.copy(), confidence=each.confidence.copy()) for each in self.pool.questions
        ]
        parts = [(batch, slice(batch.n_walked, None)) for batch in (self._audited, *self._batches) if batch]
        for batch, part in parts + [(batch, slice(batch.n_walked)) for batch in self._batches]:
            items, lasts = batch.items[part], batch is not self._audited
            is_in_batch[items] |= lasts
            for own, fixed, label, confidence in zip(found, is_fixed, batch.labels, batch.confidences, strict=True):
                keep = ~own.decided[items] & ~np.isnan(confidence[part])
                own.label[items[keep]], own.confidence[items[keep]] = label[part][keep], confidence[part][keep]
                fixed[items[keep]] |= lasts
        return found, is_in_batch, np.all(is_fixed, axis=0)

    def _count_as_wrong(self, target: Target, among: Mask) -> int:
        own = self.labels[target.question]
        # Otherwise any precision would be certified for a class that no item has been given.
        is_empty = target.label >= 0 and not self.sizes[target.question].classes[target.label]
        return int((among & ~own.decided & (target.could_err(own.label) | is_empty)).sum())

    def _walk(self, round_: Round, *, is_last: bool) -> Walk:
        batches = [batch for batch in self._batches if batch.round == round_.number]
        items = np.concatenate([batch.items[: batch.n_walked] for batch in batches])
        labels = [
            np.concatenate([batch.labels[at][: batch.n_walked] for batch in batches]) for at in range(len(self.labels))
        ]
        sampled = np.concatenate([np.isin(batch.items[: batch.n_walked], batch.asked) for batch in batches])
        is_waiting = sampled & (self.pool.present & ~self.answered & ~self.pool.unclear)[items]

        counts, allowed, end = {}, {}, len(items)
        for target in self.targets:
            truth, limit, spare = (
                self.pool.questions[target.question],
                round_.limits[target.key],
                self.spare[target.key],
            )
            # A sampled item that the owner passed over, or removed, counts as wrong.
            is_wrong = ~truth.decided[items] | target.errors(labels[target.question], truth.label[items])
            counts[target.key] = np.cumsum(np.append(0, sampled & ~is_waiting & is_wrong))
            # An earlier round leaves to the later ones what it did not plan to use.
            allowed[target.key] = limit.most_seen(spare if is_last else min(spare, limit.unseen))
            within = int(np.searchsorted(counts[target.key], allowed[target.key], "right")) - 1
            end = min(end, max(within, 0))
        n_proved = min(end, int(np.argmax(np.append(is_waiting, True))))
        n_unseen = int((~sampled[:n_proved]).sum())
        most_unseen = {
            key: min(round_.limits[key].most_unseen(int(own[n_proved])), n_unseen) for key, own in counts.items()
        }
        has_ended = end < len(items) or min(allowed.values()) < 0
        seen = {key: int(own[-1]) for key, own in counts.items()}
        return Walk(round_, items, sampled, labels, end, n_proved, has_ended, seen, allowed, most_unseen)
