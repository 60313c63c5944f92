"""Machines as the prior mean of the pooled model's regression.

Each machine gives a few versions of its probabilities: as they are, with equal class sizes, and smoothed over the
features. The mean is a weighted sum of all versions. Votes set the weights, and the regression learns what is left,
region by region.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from crewlabel.models.arrays import Floats, Ints, Mask, Rows
from crewlabel.models.machines.class_offsets import weight_of_equal_sizes, with_equal_class_sizes
from crewlabel.models.machines.output import MachineOutput
from crewlabel.models.passes import count_established, established, product, remembered
from crewlabel.models.pooled.regression import Prior, regress

_SMOOTHED = 0.5  # the smoothed version's largest share of a machine's weight, before any vote
_MOST_ROWS_TO_SMOOTH = 20_000  # so that the time does not grow with the pool
_SELF_TRAINING_ROUNDS = 2  # in which the smoothed version learns from its own answers
_MOST_CONFUSED_CLASSES = 100  # with more, each has too few votes to show its confusions
_CONFUSION_SCALE = 0.3  # small, or a few doubtful items of one class would reverse its sure ones
_ANSWERS_PER_CLASS = 5  # from which it means something that a class is never named

_Version = tuple[Floats, float]  # scores of shape (items, classes), and their weight before any vote
_Smoother = tuple[Floats, Ints, Floats]  # a regression's weights, the rows that it learned from, and their own scores


class Weighed(NamedTuple):
    """What the labels that the items came with say, as the pooled model takes it.

    The regression learns from the `beliefs` on their `rows`. The `offsets` to the pool's linked scores stand for each
    item's own label, at this `slope`. `labels` are the pool's likeliest classes before any answer.
    """

    rows: Ints
    beliefs: Floats
    offsets: Floats
    slope: float
    labels: Ints

    def without(self, ruled_out: Mask) -> "Weighed":
        """Return the same with nothing said of some items."""
        kept = ~ruled_out[self.rows]
        offsets, labels = self.offsets * ~ruled_out[:, None], np.where(ruled_out, -1, self.labels)
        return Weighed(self.rows[kept], self.beliefs[kept], offsets, self.slope, labels)


@dataclass(frozen=True, eq=False)
class MachinePrior:
    """The versions of all machines' probabilities, less 1 / classes, with the weight of each before any vote."""

    outputs: Sequence[MachineOutput]
    versions: Floats  # (versions, items, classes); 0 where a version says nothing
    weights: Floats
    machine: Ints  # of each version, as a place in `outputs`
    not_applicable: int | None = None  # the class of the items on which the question is not asked
    given: Weighed | None = None

    @classmethod
    def of(
        cls,
        outputs: Sequence[MachineOutput],
        n_items: int,
        coordinates: Rows | None,
        blocks: Ints,
        given: Weighed | None = None,
    ) -> Self:
        """Return the prior of these machines. `coordinates` is the pool in the basis, or None without features.

        A machine that repeats an earlier one adds nothing, and is left out. A fallback starts without weight
        wherever the others do better, and only votes can give it some.
        """
        used = [
            number
            for number, output in enumerate(outputs)
            if len(output.rows) and not any(map(output.repeats, outputs[:number]))
        ]
        leading = [number for number in used if not outputs[number].is_fallback] or used
        # Machines share the weight on the items that they have in common.
        n_answering = np.bincount(np.concatenate([outputs[number].rows for number in leading]), minlength=n_items)
        parts = {number: _versions(outputs[number], n_items, coordinates, blocks) for number in used}
        for number in leading:
            share = 1 / n_answering[outputs[number].rows].mean()
            parts[number] = [(version, share * weight) for version, weight in parts[number]]
        others = [part for number in leading for part in parts[number]]
        for number in set(used) - set(leading):
            parts[number] = _as_fallback(parts[number], others, [outputs[each] for each in leading], n_answering > 0)
        versions, weights = zip(*(part for number in used for part in parts[number]), strict=True)
        machine = np.repeat(used, [len(parts[each]) for each in used])
        return cls(outputs, np.array(versions), np.array(weights), machine, given=given)

    def without(self, ruled_out: Mask, not_applicable: int | None) -> Self:
        """Return the prior with nothing said of the items on which the question is not asked.

        Their answer follows from an earlier question, and must not count against the machines.
        """
        versions, given = self.versions * ~ruled_out[:, None], self.given and self.given.without(ruled_out)
        return replace(self, versions=versions, not_applicable=not_applicable, given=given)

    def mean(self, weights: Floats) -> Floats:
        """Return the pool's scores under these weights, shape (items, classes)."""
        return np.tensordot(weights.astype(np.float32), self.versions, 1)

    def opinions_of(self, labels: Ints) -> list[Floats]:
        """Return the machines' probability for each item's label: as they gave it, and as prepared before any vote."""
        scores = self.versions[:, np.arange(len(labels)), labels]
        as_given = (np.diff(self.machine, prepend=-1) > 0) * np.bincount(self.machine, self.weights)[self.machine]
        return [weights @ scores + 1 / self.versions.shape[2] for weights in (as_given, self.weights)]

    def of_owner(self) -> list[int]:
        """Return the places of the machines that the owner has added, and that answer some item."""
        return [number for number, output in enumerate(self.outputs) if len(output.rows) and not output.is_fallback]

    def owners_answers(self) -> Ints:
        """Return each item's label before any vote, or -1 where none of the owner's machines says anything."""
        scores, is_answered = self.mean(self.weights), np.zeros(self.versions.shape[1], dtype=bool)
        for number in self.of_owner():
            is_answered[self.outputs[number].rows] = True
        labels = np.where(is_answered & scores.any(axis=1), scores.argmax(axis=1), -1)
        if self.given:
            labels[self.given.rows] = self.given.labels[self.given.rows]
        return labels

    def covered(self) -> Mask:
        """Return a mask of the items of which some machine says something."""
        mask = np.zeros(self.versions.shape[1], dtype=bool)
        for output in self._with_weight():
            mask[output.rows] = True
        return mask

    def unnamed(self) -> Mask:
        """Return a mask of the classes that no machine gives as its answer to any item, though they have many."""
        labels, n_classes = np.concatenate([output.labels for output in self._with_weight()]), self.versions.shape[2]
        is_unnamed = (np.bincount(labels, minlength=n_classes) == 0) & (np.arange(n_classes) != self.not_applicable)
        return np.asarray(is_unnamed & (len(labels) >= _ANSWERS_PER_CLASS * n_classes))

    def _with_weight(self) -> list[MachineOutput]:
        return [self.outputs[number] for number in np.unique(self.machine[self.weights > 0])]

    def as_coordinates(self) -> tuple[Floats, Ints]:
        """Return coordinates and their blocks for a pool without features: a constant, and the machines' scores.

        In these the regression learns which classes the machines confuse.
        """
        scores = self.mean(self.weights)
        if scores.shape[1] > _MOST_CONFUSED_CLASSES:
            scores = scores[:, :0]
        coordinates = np.hstack([np.ones((len(scores), 1), np.float32), _CONFUSION_SCALE * scores])
        return coordinates, np.repeat([0, 2], [1, scores.shape[1]])


def _as_fallback(
    own: list[_Version], others: list[_Version], outputs: list[MachineOutput], taken: Mask
) -> list[_Version]:
    """Return a machine's versions without weight on the `taken` items, which the other machines have answered.

    It keeps its weight on the rest only if it predicts their answers better than those on similar items do.
    """

    def agreement(versions: list[_Version]) -> int:
        labels = np.asarray(sum(weight * scores for scores, weight in versions)).argmax(axis=1)
        return sum(int((labels[output.rows] == output.labels).sum()) for output in outputs)

    # Only the smoothed versions say anything of the other items, and they leave each item's own answer out.
    smoothed = [(scores, weight) for scores, weight in others if scores[~taken].any()]
    if taken.all() or (smoothed and agreement(smoothed) >= agreement(own)):
        return [(scores, 0.0) for scores, _ in own]
    on_the_rest = [(scores * ~taken[:, None], weight) for scores, weight in own]
    return on_the_rest + [(scores * taken[:, None], 0.0) for scores, _ in own]


def _versions(output: MachineOutput, n_items: int, coordinates: Rows | None, blocks: Ints) -> list[_Version]:
    """Return one machine's versions, each of shape (items, classes), with weights that sum to 1."""
    if output.is_given and coordinates is not None:  # the regression learns from those labels themselves
        return [(np.zeros((n_items, output.chances.shape[1]), dtype=np.float32), 1.0)]
    equalised = with_equal_class_sizes(output.chances)
    equal_weight = weight_of_equal_sizes(output.chances, equalised)
    known = np.asarray(output.chances.any(axis=0))

    def in_pool(chances: Floats) -> Floats:
        scores = np.zeros((n_items, len(known)), dtype=np.float32)
        scores[output.rows] = _centred(chances, known)
        return scores

    own = [(in_pool(output.chances), 1 - equal_weight), (in_pool(equalised), equal_weight)]
    if coordinates is None:
        return own
    n_earlier = int(np.searchsorted(output.rows, len(established(coordinates))))
    count = count_established(n_earlier, len(output.rows))
    taught = output.rows[:count], output.chances[:count]
    make = partial(_smoothing, *taught, coordinates, blocks)
    smoother, share = remembered(coordinates, ("smoothing", *taught), make) if count == n_earlier else make()
    return [(scores, (1 - share) * weight) for scores, weight in own] + [(_smoothed(coordinates, *smoother), share)]


def _centred(chances: Floats, known: Mask) -> Floats:
    # A class that the machine does not know keeps its even share.
    return np.asarray((chances - known / known.sum()) * known.mean(), dtype=np.float32)


def _smoothing(rows: Ints, chances: Floats, coordinates: Rows, blocks: Ints) -> tuple[_Smoother, float]:
    """Learn a machine's smoothed version from its answers on these rows, and return it with its share of the weight."""
    equalised, known = with_equal_class_sizes(chances), np.asarray(chances.any(axis=0))
    equal_weight = weight_of_equal_sizes(chances, equalised)
    blend = equal_weight * equalised + (1 - equal_weight) * chances
    smoother = _smoother(rows, _centred(blend, known) + 1 / len(known), coordinates, blocks)
    smoothed = _smoothed(coordinates, *smoother)[rows]
    # Features that predict a machine's answers poorly are no better judge of them.
    answered, predicted = blend.argmax(axis=1), smoothed.argmax(axis=1)
    by_chance = float(np.square(np.bincount(answered) / len(answered)).sum())
    kappa = ((answered == predicted).mean() - by_chance) / max(1 - by_chance, 1e-9)
    share = min(max(float(kappa), 0) ** 2, _SMOOTHED)
    # Learning from its own answers lets large classes swallow small ones, unless the sizes are held equal.
    for _ in range(_SELF_TRAINING_ROUNDS if equal_weight > 0.5 else 0):
        answers = np.maximum(blend + smoothed + 1 / len(known), 1e-4) ** 2 * known
        answers = with_equal_class_sizes(answers / answers.sum(axis=1, keepdims=True))
        smoother = _smoother(rows, _centred(answers, known) + 1 / len(known), coordinates, blocks)
        smoothed = _smoothed(coordinates, *smoother)[rows]
    return smoother, share


def _smoother(rows: Ints, chances: Floats, coordinates: Rows, blocks: Ints) -> _Smoother:
    """Return the regression on a machine's answers."""
    sample = np.sort(np.random.default_rng(0).permutation(len(rows))[:_MOST_ROWS_TO_SMOOTH])
    first = regress(coordinates[rows[sample]], chances[sample], Prior.default(blocks))
    regression = regress(coordinates[rows[sample]], chances[sample], first.prior)
    return regression.weights, rows[sample], regression.held_out


def _smoothed(coordinates: Rows, weights: Floats, rows: Ints, held_out: Floats) -> Floats:
    """Return the scores that the machine's answers on similar items give to each item of the pool."""
    scores = product(coordinates, weights)
    scores[rows] = held_out
    return np.asarray(scores, dtype=np.float32)
