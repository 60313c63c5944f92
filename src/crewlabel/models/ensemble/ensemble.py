"""The collaborative ensemble of Hua, Long, Yang and Gao: one kernel machine per labeler.

No term of Eq. 3 joins two labelers' coefficients, so each kernel machine is trained on its own.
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

_GOLD_VOTES = 3  # how many votes an owner's label counts as in training


def tally_with_gold(votes: Votes, gold: Gold, n_classes: int) -> tuple[Ints, Floats]:
    """Return the rows and counts of `Votes.tally`, with the owner's labels in place of their items' votes."""
    kept = votes.where(~np.isin(votes.item, gold.item)) if len(gold) else votes
    item = np.concatenate([kept.item, gold.item.repeat(_GOLD_VOTES)])
    label = np.concatenate([kept.label, gold.label.repeat(_GOLD_VOTES)])
    return Votes(item, np.zeros_like(item), label).tally(n_classes)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The labelers' kernel machines, of which `machines[i]` belongs to labeler i.

    Only those of the `members` contribute to the labels. A new labeler starts from the untrained `blank`.
    """

    blank: KernelMachine
    machines: tuple[KernelMachine, ...]
    members: Mask
    votes: Votes
    gold: Gold = NO_GOLD

    @property
    def _member_machines(self) -> list[KernelMachine]:
        return list(compress(self.machines, self.members))

    @property
    def n_classes(self) -> int:
        """The number of classes."""
        return int(self.blank.alpha.shape[1])

    def refitted(
        self, votes: Votes, shares: Sequence[Ints], members: Mask, gold: Gold = NO_GOLD, *, shared: bool = True
    ) -> "Ensemble":
        """Return the ensemble trained on these votes and shares.

        Only kernel machines that gained or lost a vote are solved again. If `shared`, each learns from everybody's
        votes on its share, and otherwise from its own labeler's alone.
        """
        shared_tally = tally_with_gold(votes, gold, self.n_classes)
        by_share: dict[object, KernelMachine] = {}  # with m or fewer labelers, all shares are the same
        machines = []
        for labeler, share in enumerate(shares):
            key = share.tobytes() if shared else labeler
            if key not in by_share:
                if shared:
                    rows, counts = shared_tally
                else:
                    rows, counts = tally_with_gold(votes.where(votes.labeler == labeler), gold, self.n_classes)
                before = self.machines[labeler] if labeler < len(self.machines) else self.blank
                inside = np.isin(rows, share)
                by_share[key] = before.refitted(share, rows[inside], counts[inside])
            machines.append(by_share[key])
        return Ensemble(self.blank, tuple(machines), members, votes, gold)

    def of_one(self, votes: Votes, n_labelers: int, gold: Gold, rows: Ints, counts: Floats) -> "Ensemble":
        """Return an ensemble in which all labelers have the same kernel machine, whose share is the whole pool."""
        before = self.machines[0] if self.machines else self.blank
        machine = before.refitted(np.arange(len(self.blank.space.features)), rows, counts)
        return Ensemble(self.blank, (machine,) * n_labelers, np.arange(n_labelers) == 0, votes, gold)

    @cached_property
    def pool_scores(self) -> Floats:
        """Each pool item's mean score over the kernel machines that hold it, shape (items, classes)."""
        n_items = len(self.blank.space.features)
        total, holders = np.zeros((n_items, self.n_classes)), np.zeros((n_items, 1))
        for machine in self._member_machines:
            total[machine.share] += machine.scores
            holders[machine.share] += 1
        unheld = np.flatnonzero(holders == 0)  # only where shares were fixed by hand
        if len(unheld):
            for machine in self._member_machines:
                total[unheld] += machine.score(unheld) / len(self._member_machines)
        return total / np.maximum(holders, 1)

    def classifier(self, *, nearest: bool) -> EnsembleClassifier:
        """Return the classifier for new items."""
        members = tuple(Member(machine.share, *machine.expansion()) for machine in self._member_machines)
        space = replace(self.blank.space, features=self.blank.space.features[:])  # it outlives the pool's file
        return EnsembleClassifier(space, members, self.n_classes, nearest)

    def margins(self) -> Floats:
        """Return the margin y·f_i of each vote. The mean over labeler i's votes is Q_i (Eq. 9)."""
        margins = np.zeros(len(self.votes))
        for labeler, machine in enumerate(self.machines):
            own = self.votes.labeler == labeler
            margins[own] = margin(machine.scores_at(self.votes.item[own]), self.votes.label[own])
        return margins

    def held_out_scores(self) -> Floats:
        """Return the mean leave-one-out score of each item that has votes or a gold label, in row order."""
        voted = np.union1d(self.votes.item, self.gold.item)
        total, holders = np.zeros((len(voted), self.n_classes)), np.zeros((len(voted), 1))
        for machine in self._member_machines:
            if len(machine.rows):
                total[np.searchsorted(voted, machine.rows)] += machine.held_out
                holders[np.searchsorted(voted, machine.rows)] += 1
        return total / np.maximum(holders, 1)
