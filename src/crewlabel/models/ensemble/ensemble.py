"""The collaborative ensemble of Hua, Long, Yang and Gao: one kernel machine per labeler.

No term of Eq. 3 joins two labelers' coefficients, so each machine is a problem of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.classifiers import EnsembleClassifier, Member
from crewlabel.models.ensemble.kernel_machine import KernelMachine
from crewlabel.models.margins import margin
from crewlabel.models.votes import NO_GOLD, Gold, Votes

_GOLD_VOTES = 3  # what an owner's label is worth to a machine


def tally_with_gold(votes: Votes, gold: Gold, n_classes: int) -> tuple[Ints, Floats]:
    """The owner's labels take the place of their items' votes."""
    kept = votes.where(~np.isin(votes.item, gold.item)) if len(gold) else votes
    item, label = (
        np.concatenate([a, b.repeat(_GOLD_VOTES)]) for a, b in [(kept.item, gold.item), (kept.label, gold.label)]
    )
    return Votes(item, np.zeros_like(item), label).tally(n_classes)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """`machines[i]` belongs to labeler i. Only `members` have a say in labels; a newcomer starts from `blank`."""

    blank: KernelMachine
    machines: tuple[KernelMachine, ...]
    members: Mask
    votes: Votes
    gold: Gold = NO_GOLD

    @property
    def _voices(self) -> list[KernelMachine]:
        return list(compress(self.machines, self.members))

    @property
    def n_classes(self) -> int:
        return int(self.blank.alpha.shape[1])

    def refitted(
        self, votes: Votes, shares: Sequence[Ints], members: Mask, gold: Gold = NO_GOLD, *, shared: bool = True
    ) -> "Ensemble":
        """Only machines that gained or lost a vote are solved again. Unless `shared`, each has its own votes alone."""
        everybodys = tally_with_gold(votes, gold, self.n_classes)
        by_share: dict[object, KernelMachine] = {}  # with m or fewer labelers, all shares are the same
        machines = []
        for labeler, share in enumerate(shares):
            key = share.tobytes() if shared else labeler
            if key not in by_share:
                own = None if shared else tally_with_gold(votes.where(votes.labeler == labeler), gold, self.n_classes)
                rows, counts = own or everybodys
                before = self.machines[labeler] if labeler < len(self.machines) else self.blank
                inside = np.isin(rows, share)
                by_share[key] = before.refitted(share, rows[inside], counts[inside])
            machines.append(by_share[key])
        return Ensemble(self.blank, tuple(machines), members, votes, gold)

    def of_one(self, votes: Votes, n_labelers: int, gold: Gold, rows: Ints, counts: Floats) -> "Ensemble":
        """One machine on the whole pool, which everybody has."""
        before = self.machines[0] if self.machines else self.blank
        machine = before.refitted(np.arange(len(self.blank.space.features)), rows, counts)
        return Ensemble(self.blank, (machine,) * n_labelers, np.arange(n_labelers) == 0, votes, gold)

    @cached_property
    def pool_scores(self) -> Floats:
        """For each pool item, the mean score of the machines that hold it."""
        n_items = len(self.blank.space.features)
        total, holders = np.zeros((n_items, self.n_classes)), np.zeros((n_items, 1))
        for machine in self._voices:
            total[machine.share] += machine.scores
            holders[machine.share] += 1
        unheld = np.flatnonzero(holders == 0)  # only where shares were fixed by hand
        for machine in self._voices if len(unheld) else ():
            total[unheld] += machine.score(unheld) / len(self._voices)
        return total / np.maximum(holders, 1)

    def classifier(self, *, nearest: bool) -> EnsembleClassifier:
        members = tuple(Member(machine.share, *machine.expansion()) for machine in self._voices)
        space = replace(self.blank.space, features=self.blank.space.features[:])  # it outlives the pool's file
        return EnsembleClassifier(space, members, self.n_classes, nearest)

    def margins(self) -> Floats:
        """y·f_i for each vote. Their mean over labeler i's votes is Q_i (Eq. 9)."""
        margins = np.zeros(len(self.votes))
        for labeler, machine in enumerate(self.machines):
            own = self.votes.labeler == labeler
            margins[own] = margin(machine.scores_at(self.votes.item[own]), self.votes.label[own])
        return margins

    def held_out_scores(self) -> Floats:
        """For each item with votes or gold, in order, its holders' mean score had it no votes."""
        voted = np.union1d(self.votes.item, self.gold.item)
        total, holders = np.zeros((len(voted), self.n_classes)), np.zeros((len(voted), 1))
        for machine in self._voices:
            if len(machine.rows):
                total[np.searchsorted(voted, machine.rows)] += machine.held_out
                holders[np.searchsorted(voted, machine.rows)] += 1
        return total / np.maximum(holders, 1)
