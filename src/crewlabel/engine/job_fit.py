"""The fits of all of a job's subproblems, and what follows from them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np

from crewlabel.engine.conditions import given_earlier, is_asked
from crewlabel.engine.disputes import Split
from crewlabel.engine.findings import SubproblemFindings
from crewlabel.engine.job import Job
from crewlabel.engine.labels import Labels
from crewlabel.engine.question import Question
from crewlabel.models.arrays import Floats, Ints, Mask, blocks
from crewlabel.models.classifiers import Classifier, NamedClassifier, PairClassifier
from crewlabel.models.machines.findings import MachineFindings
from crewlabel.models.orientation import TURNED
from crewlabel.models.stats.estimates import NO_LEEWAY, Estimate, Leeway, estimate, estimated_accuracy
from crewlabel.questions.base import Subproblem, places_of
from crewlabel.questions.sides import mirror_of
from crewlabel.strategies import Dealer, Fit
from crewlabel.strategies.careless.assessment import Assessment, Findings
from crewlabel.strategies.careless.joint_assessment import JointAssessment

_MAY_HAVE = 0.3  # the probability of a class that was split, from which an item is asked about again first
_USEFUL = 100  # items, which last the owner until the next refit


class JobFit:
    """A job's `fits`, by question and subproblem, and the results that they give. Each is computed when first needed.

    There are no fits while no item has its vector. A method's `number` is that of a question. `without` fits a
    question again, with nothing known of some of the encoded items.
    """

    def __init__(
        self,
        job: Job,
        fits: Sequence[Sequence[Fit]],
        machines: Sequence[str],
        seed: int,
        without: Callable[[int, Mask], list[Fit]],
    ) -> None:
        self.job, self.fits, self.machines, self._seed, self._without = job, fits, machines, seed, without
        self._labels: dict[int, Labels] = {}
        self._totals: dict[int, tuple[float, int, Leeway]] = {}
        self._chances: dict[int, Floats] | None = None  # only an update keeps them, since it is soon dropped

    def updated(self, job: Job, fits: Sequence[Sequence[Fit]]) -> "JobFit":
        """Return the results of these updates of the fits, for a later state of the job."""
        assert self.assessment is not None
        later = JobFit(job, fits, self.machines, self._seed, self._without)
        later.assessment, later._chances = self.assessment.updated(later._assessments()), {}
        return later

    @cached_property
    def assessment(self) -> JointAssessment | None:
        """The test of the labelers, which also chooses their items. It is None without fits."""
        if not self.fits[0]:
            return None
        focus = [mask for number in range(len(self.fits)) for mask in self._focus(number)]
        return JointAssessment(self._assessments(), self._seed, focus, self.job.stand_ins.tolist())

    def dealer(self) -> Dealer:
        """Return a new dealer. That of a single fit needs no test of the labelers, which would take time."""
        first, *others = chain(*self.fits)
        return self.assessment.dealer() if others and self.assessment else first.dealer()

    def failures(self) -> dict[int, str]:
        """Return the new standing of each labeler who fails the test and does not have it yet."""
        if self.job.policy.careless == "off" or self.assessment is None:
            return {}
        earned = {labeler: self.assessment.new_standing(labeler, now) for labeler, now in enumerate(self.job.standings)}
        return {labeler: standing for labeler, standing in earned.items() if standing}

    def cleared(self) -> list[int]:
        """Return the paused labelers against whom the test, having seen all votes, no longer has grounds."""
        if len(self.job.pool.encoded) < self.job.pool.kept.sum():
            return []
        paused = np.flatnonzero(self.job.paused).tolist()
        return [labeler for labeler in paused if self.assessment and self.assessment.ends_pause(labeler)]

    def findings(self) -> tuple[SubproblemFindings, ...]:
        """Return what each subproblem says about the labelers, with the items by number."""
        found = (own.findings() for own in (self.assessment.assessments if self.assessment else []))
        asked = zip(self.job.questions, self.job.subproblems, strict=True)
        return tuple(
            SubproblemFindings(each.title, each.classes, self._by_item(question, each, own))
            for (question, each), own in zip(((q, each) for q, own in asked for each in own), found, strict=False)
        )

    def _by_item(self, question: Question, subproblem: Subproblem, found: Findings) -> Findings:
        """Return findings with the items by number, and each pair's sides in its own order."""
        pool = self.job.pool
        found = replace(found, item=pool.encoded[found.item])
        if not question.compares or pool.orientation is None:
            return found
        mirror, is_turned = np.array(mirror_of(subproblem.classes)), pool.orientation[found.item] == TURNED
        label, expected = (np.where(is_turned, mirror[own], own) for own in (found.label, found.expected))
        return replace(found, label=label, expected=expected)

    def dispute(self, number: int) -> Split | None:
        """Return a question's first dispute that the owner has yet to settle, with labelers and items by number."""
        for own in self.assessment.by_question[number] if self.assessment else []:
            of_owner = [self.machines[place] for place in own.fit.machines.of_owner()] if own.fit.machines else []
            for dispute, machines in ((own.dispute, []), (own.fit.machine_dispute, of_owner)):
                if dispute and len(rows := dispute.to_settle(own.record.gold)):
                    items = self.job.pool.encoded[rows].tolist()
                    return Split(dispute.labelers.tolist(), len(dispute.items), items, machines)
        return None

    @cached_property
    def most_useful(self) -> Ints:
        """The items on which the owner's labels would put most labels right. With several fits, none are known."""
        fits = list(chain(*self.fits))
        return self.job.pool.encoded[fits[0].most_useful(_USEFUL)] if len(fits) == 1 else np.zeros(0, dtype=np.intp)

    def probabilities(self, number: int) -> Floats:
        """Return a question's probabilities as (kept items, classes). An item without a vector has only its votes."""
        if self._chances and number in self._chances:
            return self._chances[number]
        pool, question = self.job.pool, self.job.questions[number]
        subproblems, fits = self.job.subproblems[number], self.fits[number]
        if fits and len(pool.encoded) == len(pool):
            parts = [fit.probabilities() for fit in fits]
        else:
            parts = [_from_votes_alone(subproblem, len(pool)) for subproblem in subproblems]
            for part, fit in zip(parts, fits, strict=False):
                part[pool.encoded] = fit.probabilities()
        chances = question.kind.probabilities(parts, places_of(subproblems))[:, : len(question.classes)]
        chances = pool.turned(question, chances, np.arange(len(pool)))
        if not pool.is_own_original.all():
            chances = chances[pool.original[pool.kept]]
        if question.earlier is not None:
            chances = given_earlier(question, chances, self.labels(question.earlier))
        if self._chances is not None:
            self._chances[number] = chances
        return chances

    def all_probabilities(self) -> list[Floats]:
        """Return every question's probabilities."""
        return list(map(self.probabilities, range(len(self.fits))))

    def labels(self, number: int) -> Labels:
        """Return a question's labels for the kept items: the owner's, or else the model's."""
        if number not in self._labels:
            labels = self._models_labels(number)
            self._labels[number] = labels.with_decisions(self.job.questions[number], self.job.decided[number])
        return self._labels[number]

    def all_labels(self) -> list[Labels]:
        """Return every question's labels."""
        return list(map(self.labels, range(len(self.fits))))

    def likeliest_classes(self, number: int, count: int) -> tuple[Ints, Floats]:
        """Return the numbers of each kept item's `count` likeliest classes, best first, and their probabilities."""
        chances = self.probabilities(number)
        found = np.zeros((len(chances), min(count, chances.shape[1])), np.int16)
        for part in blocks(*chances.shape):
            found[part] = np.argsort(-chances[part], axis=1, kind="stable")[:, :count]
        return found, np.take_along_axis(chances, found, axis=1).astype(np.float16)

    def estimate(self, number: int, labels: Labels) -> Estimate:
        """Return the estimated accuracy of the `labels` that are delivered for a question."""
        named = [labels.has(each) for each in range(len(labels.classes))]
        evidence = self._evidence(number, labels)
        return estimate(labels.confidence, labels.decided, self.probabilities(number), named, labels.classes, *evidence)

    def accuracy(self, number: int, labels: Labels) -> tuple[float, float, float]:
        """Return the estimated accuracy of some of a question's `labels`, and the ends of its range."""
        return estimated_accuracy(labels.confidence, labels.decided, *self._evidence(number, labels))

    def _evidence(self, number: int, labels: Labels) -> tuple[float, int, Leeway, float]:
        """Return what the range of these labels' estimate depends on, in the order in which `estimate` takes it."""
        if number not in self._totals:
            fits, every = self.fits[number], self.labels(number)
            leeway = Leeway(*np.sum([NO_LEEWAY, *(fit.leeway for fit in fits)], axis=0).tolist())
            n_answers = int(every.votes.sum() + every.decided.sum())
            self._totals[number] = min((fit.sample_size for fit in fits), default=0.0), n_answers, leeway
        unanswered = self.job.pool.original[labels.items[(labels.votes == 0) & ~labels.decided]]
        return *self._totals[number], float(self.job.added.unknown[unanswered].sum()) if self.job.added else 0.0

    def is_informed(self, number: int) -> bool:
        """Return whether a question's fits have had votes, decisions or predictions to learn from."""
        records = (each.among(self.job.pool.encoded) for each in self.job.subproblems[number])
        fitted = zip(self.fits[number], records, strict=False)
        return any(len(record.counted) or len(record.gold) or fit.machines for fit, record in fitted)

    def classifier(self, number: int, without: Mask | None = None) -> Classifier:
        """Return a question's classifier for new items. It learns nothing from the encoded items in `without`."""
        fits = self.fits[number] if without is None else self._without(number, without)
        question, parts = self.job.questions[number], [fit.classifier() for fit in fits]
        joined = question.kind.classifier(parts, places_of(self.job.subproblems[number]))
        if question.compares and self.job.pool.orientation is not None:
            return NamedClassifier(PairClassifier(joined, question.mirror), question.kind.name)
        return joined

    def encoder_weights(self, number: int) -> list[float]:
        """Return the share of the weight that each of several encoders has earned on a question. Else it is empty."""
        shares = [own for fit in self.fits[number] if (own := fit.encoder_weights()) is not None and len(own) > 1]
        return np.mean(shares, axis=0).tolist() if shares and self.is_informed(number) else []

    def machine_labels(self, number: int) -> Iterator[tuple[str, Labels]]:
        """Yield each machine's name, and its own answers to a question for the kept items."""
        pool, kind, subproblems = self.job.pool, self.job.questions[number].kind, self.job.subproblems[number]
        places = places_of(subproblems)
        for machine, name in enumerate(self.machines if self.fits[number] else []):
            answered = np.zeros(len(pool), dtype=bool)
            parts = [np.zeros((len(pool), len(each.classes)), np.float32) for each in subproblems]
            for part, fit in zip(parts, self.fits[number], strict=True):
                if fit.machines:
                    rows = pool.encoded[fit.machines.outputs[machine].rows]
                    part[rows], answered[rows] = fit.machines.outputs[machine].chances, True
                if places is not None:  # the parts of a split class share it evenly where it has no answer on them
                    part[~part.any(axis=1)] = 1 / part.shape[1]
            chances = pool.turned(self.job.questions[number], kind.probabilities(parts, places), np.arange(len(pool)))
            label, confidence = kind.likeliest(chances[pool.kept])
            confidence = np.where(answered[pool.kept], confidence, np.nan)
            yield name, self._undecided(number, label, confidence, np.zeros(len(label), np.intp))

    def machine_examples(self, number: int, name: str) -> Ints:
        """Return the items whose answers a machine was shown."""
        priors = (fit.machines for fit in self.fits[number] if fit.machines)
        rows = next((own.outputs[self.machines.index(name)].examples for own in priors), np.zeros(0, np.intp))
        return self.job.pool.encoded[rows]

    def machine_findings(self, number: int) -> list[tuple[Subproblem, list[MachineFindings]]]:
        """Return for each subproblem how the machines compare with people, on the items where the question is asked."""
        question, encoded = self.job.questions[number], self.job.pool.encoded
        asked = np.ones(len(encoded), dtype=bool)
        if self.machines and question.earlier is not None:
            earlier = self.labels(question.earlier)
            asked = ~np.isin(encoded, earlier.items[earlier.known & ~is_asked(question, earlier)])
            asked &= ~self.job.ruled_out(number)  # what such an answer implies is no check on the machine
        fitted = zip(self.job.subproblems[number], self.fits[number], strict=False)
        return [(subproblem, fit.machine_findings(asked)) for subproblem, fit in fitted]

    def _models_labels(self, number: int) -> Labels:
        """Return the model's labels, whose confidence is NaN for the items about which nothing is known."""
        pool, question = self.job.pool, self.job.questions[number]
        records = [each.record for each in self.job.subproblems[number]]
        original = pool.original[pool.kept]
        votes = np.max([np.bincount(record.counted.item, minlength=len(pool)) for record in records], axis=0)
        answered = np.zeros(len(pool), dtype=bool)
        for record in records:
            answered[record.gold.item] = True
        earlier = None if question.earlier is None else self.labels(question.earlier)
        if earlier:  # the fit also learns from what earlier answers imply, but nobody has answered this question so
            not_asked = earlier.known & ~is_asked(question, earlier)
            votes = np.minimum(votes, self.job.votes_cast(number))
            answered[earlier.items[not_asked]] = False
        answered |= votes > 0
        unknown = 0 if self.job.added is None else (self.job.added.unknown * ~answered)[original]
        if answered.any():  # a pause takes no label away: the item gets that which the classes' sizes suggest
            answered[self.job.votes[number].item] = True
        for prior in filter(None, (fit.machines for fit in self.fits[number])):
            answered[pool.encoded[prior.covered()]] = True
        label, confidence = question.kind.likeliest(self.probabilities(number))
        # An item without answers has a label only through its features, and only if some answered item has features.
        answered, has_features = answered[original], pool.ready[original] & (pool.features is not None)
        confidence = np.where(answered | (has_features & (answered & has_features).any()), confidence, np.nan)
        confidence = confidence * (1 - unknown)  # the probabilities take for granted that some class fits
        if earlier:  # it is no surer than the label on which its condition rests
            confidence = np.where(not_asked, 1, confidence) * np.nan_to_num(earlier.confidence, nan=1)
        return self._undecided(number, label, confidence, votes[original])

    def _undecided(self, number: int, label: Ints, confidence: Floats, votes: Ints) -> Labels:
        question, items = self.job.questions[number], np.flatnonzero(self.job.pool.kept)
        decided = np.zeros(len(items), dtype=bool)
        return Labels(question.name, question.classes, items, label, confidence, votes, decided, question.kind.name)

    def _assessments(self) -> list[list[Assessment]]:
        job = self.job
        return [
            [Assessment(fit, each.among(job.pool.encoded), job.policy) for fit, each in zip(*own, strict=True)]
            for own in zip(self.fits, job.subproblems, strict=True)
        ]

    def _focus(self, number: int) -> list[Mask | None]:
        """Return for each subproblem within a split class which items may have that class, and None for any other."""
        fits, places = self.fits[number], places_of(self.job.subproblems[number])
        if places is None:
            return [None] * len(fits)
        chances = self.job.questions[number].kind.probabilities([fit.probabilities() for fit in fits], places)
        return [None, *(chances[:, own >= 0].sum(axis=1) > _MAY_HAVE for own in places[1:])]


def _from_votes_alone(subproblem: Subproblem, n_items: int) -> Floats:
    """Return each item's class probabilities as its smoothed shares of votes, or as the owner has decided."""
    n_classes = len(subproblem.classes)
    voted, counts = subproblem.record.counted.tally(n_classes)
    chances = np.full((n_items, n_classes), 1 / n_classes)
    chances[voted] = (counts + 1 / n_classes) / (counts.sum(axis=1, keepdims=True) + 1)
    return subproblem.record.gold.imposed(chances)
