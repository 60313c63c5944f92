"""What a refit has concluded: the labels, the evidence on labelers, the summary and the classifiers."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from crewlabel.library.model import Model
from crewlabel.library.splits import split_of
from crewlabel.library.tables import confidence_where_known
from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.stats.agreement import alpha
from crewlabel.models.stats.estimates import NO_LEEWAY, Leeway, estimate
from crewlabel.models.votes import Votes
from crewlabel.project.finishing.proofs import as_frozen
from crewlabel.project.folder.storage import Setup
from crewlabel.project.snapshots.labels import Labels
from crewlabel.project.snapshots.results import ESTIMATES, MachineLabels, Results, SubproblemFindings
from crewlabel.questions.base import Subproblem, places_of
from crewlabel.store.lease_states import COUNTED
from crewlabel.store.questions import Question
from crewlabel.strategies import Fit
from crewlabel.strategies.careless.assessment import Assessment
from crewlabel.strategies.careless.joint_assessment import JointAssessment
from crewlabel.strategies.finishing.proof import Proof
from crewlabel.worker.conditions import following, is_asked
from crewlabel.worker.copies import pooled_votes
from crewlabel.worker.machine_results import machine_labels, machine_reports, prior_of
from crewlabel.worker.proof_results import progress_of, proof_of
from crewlabel.worker.state import State

_SURE = 0.9
_MOST_CONFUSIONS = 200


@dataclass(frozen=True)
class Fitted:
    """The fits of all subproblems to one state. `assessment` holds them, and is None while no item has its vector."""

    state: State
    assessment: JointAssessment | None

    def failures(self) -> dict[int, str]:
        """Return the new standing of each labeler, by number, who fails the test and does not have it yet."""
        if self.assessment is None:
            return {}
        earned = {each.id: self.assessment.new_standing(each.id, each.standing) for each in self.state.labelers}
        return {number: standing for number, standing in earned.items() if standing}

    @cached_property
    def results(self) -> Results:
        """The labels and the evidence on labelers, as a snapshot's file holds them."""
        state, labels = self.state, self._delivered_labels()
        assessments = self.assessment.assessments if self.assessment else []
        findings = []
        for subproblem, own in zip(chain(*state.subproblems), assessments, strict=False):
            found = own.findings()
            found = replace(found, item=state.encoded[found.item])
            findings.append(SubproblemFindings(subproblem.title, subproblem.classes, found))
        known = (self.assessment.estimates() if self.assessment else {}) | {"seconds_per_vote": state.pace}
        estimates = np.column_stack([known.get(name, np.full(len(state.labelers), np.nan)) for name in ESTIMATES])
        return Results(labels, tuple(findings), estimates, self._machine_labels())

    def _delivered_labels(self) -> tuple[Labels, ...]:
        if self.proof is None:
            return self._live_labels
        return tuple(
            as_frozen(live, frozen.label[live.items], frozen.confidence[live.items], self.probabilities(question))
            for question, live, frozen in zip(self.state.questions, self._live_labels, self.proof.labels, strict=True)
        )

    def _machine_labels(self) -> tuple[MachineLabels, ...]:
        return tuple(own for each in self.state.questions for own in machine_labels(self.state, each, self._fits(each)))

    @cached_property
    def proof(self) -> Proof | None:
        """The proof that the labels reach the targets, as far as it has come. It is None without a target."""
        return proof_of(self.state, self._live_labels)

    @cached_property
    def _live_labels(self) -> tuple[Labels, ...]:
        return tuple(map(self._live, self.state.questions))

    @cached_property
    def _known_labels(self) -> dict[int, Labels]:
        return {}

    def _live(self, question: Question) -> Labels:
        """Return a question's labels. They are kept, since a later question's may depend on them."""
        if question.id not in self._known_labels:
            self._known_labels[question.id] = self._labels(question)
        return self._known_labels[question.id]

    def probabilities(self, question: Question) -> Floats:
        """Return a question's probabilities as (kept items, classes). An item without a vector has only its votes."""
        state = self.state
        subproblems, fits = state.subproblems[question.id], self._fits(question)
        if fits and len(state.encoded) == len(state.kept):
            parts = [fit.probabilities() for fit in fits]
        else:
            parts = [_from_votes_alone(subproblem, len(state.kept)) for subproblem in subproblems]
            for part, fit in zip(parts, fits, strict=False):
                part[state.encoded] = fit.probabilities()
        chances = question.kind.probabilities(parts, places_of(subproblems))
        if not state.is_own_original.all():
            chances = chances[state.original[state.kept]]
        if question.only_if:
            return following(question, chances, self._live(state.questions[question.only_if.question]))
        return chances

    def models(self, setup: Setup) -> list[Model]:
        """Return the classifier of each question that has votes, decisions or predictions."""
        models = []
        encoder = asdict(setup.encoder) if setup.encoder else None
        by_question = self.assessment.by_question if self.assessment else []
        for question, assessments in zip(self.state.questions, by_question, strict=False):
            if any(len(own.record.counted) or len(own.record.gold) or prior_of(own.fit) for own in assessments):
                classifier = question.kind.classifier(
                    [own.fit.classifier() for own in assessments], places_of(self.state.subproblems[question.id])
                )
                models.append(
                    Model(
                        classifier, list(question.classes), question.name, encoder, setup.columns, setup.shown_columns
                    )
                )
        return models

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What the owner's first page needs, so that it never reads the snapshot's file."""
        state, results = self.state, self.results
        votes = state.filled(*COUNTED)[state.wanted]
        return {
            "encoded": int(state.ready.sum()),
            "voted_items": int(np.any([labels.votes for labels in results.labels], axis=0).sum()),
            "answered_items": int(np.any([(own.votes > 0) | own.decided for own in results.labels], axis=0).sum()),
            "sure_items": int(np.all([own.chance_right >= _SURE for own in results.labels], axis=0).sum()),
            "informed": results.informed,
            "caveat": self.assessment.caveat if self.assessment else None,
            "below_floor": int(np.maximum((state.settings.floor or 0) - votes, 0).sum()),
            "scope": state.scope,
            "cap": state.settings.cap,
            "below_cap": int((votes < state.settings.cap).sum()),
            "questions": [self._question_summary(question) for question in state.questions],
            "machines": self._machine_reports(),
            "finishing": self._progress(),
            "labelers": [
                {name: None if np.isnan(value) else value for name, value in zip(ESTIMATES, own, strict=True)}
                for own in results.estimates.tolist()
            ],
        }

    def _machine_reports(self) -> list[dict[str, Any]]:
        state = self.state
        reports = (machine_reports(state, each, self._fits(each), self._live_labels) for each in state.questions)
        return list(map(asdict, chain(*reports)))

    def _progress(self) -> dict[str, Any] | None:
        if self.proof is None:
            return None
        chances = [self.probabilities(question) for question in self.state.questions]
        accuracies = self.results.estimates[:, ESTIMATES.index("accuracy")]
        return progress_of(self.state, self.proof, self.results.labels, chances, accuracies)

    def _fits(self, question: Question) -> list[Fit]:
        return [own.fit for own in self.assessment.by_question[question.id]] if self.assessment else []

    def _question_summary(self, question: Question) -> dict[str, Any]:
        labels, subproblems = self.results.labels[question.id], self.state.subproblems[question.id]
        assessments = self.assessment.by_question[question.id] if self.assessment else []
        named = [labels.has(number) for number in range(len(labels.classes))]
        sample_size = min((own.fit.sample_size for own in assessments), default=0.0)
        chances = self.probabilities(question)
        leeway = Leeway(*np.sum([NO_LEEWAY, *(own.fit.leeway for own in assessments)], axis=0).tolist())
        evidence = (sample_size, int(labels.votes.sum()), leeway)
        found = estimate(labels.confidence, labels.decided, chances, named, labels.classes, *evidence)
        return {
            "labels": {name: own.items for name, own in found.classes.items()},
            "estimated_accuracy": found.accuracy,
            "estimate": asdict(found),
            "agreement": alpha(_overlapping(each.record.counted).tally(len(each.classes))[1] for each in subproblems),
            "split": self._split(assessments),
            "confusions": [] if question.kind.judges_each_class else _confusions(labels, subproblems[0]),
        }

    def _split(self, assessments: Sequence[Assessment]) -> dict[str, Any] | None:
        """Return the first split in the crowd among these fits, with the labelers and items by number."""
        labelers = range(len(self.state.labelers))
        splits = (split_of(own, labelers, self.state.encoded.tolist()) for own in assessments if own.dispute)
        return next((asdict(split) for split in splits if split), None)

    def _labels(self, question: Question) -> Labels:
        state = self.state
        records = [each.record for each in state.subproblems[question.id]]
        kept, original = np.flatnonzero(state.kept), state.original[state.kept]
        votes = np.max([np.bincount(record.counted.item, minlength=len(state.kept)) for record in records], axis=0)
        answered = np.zeros(len(state.kept), dtype=bool)
        for record in records:
            answered[record.gold.item] = True
        earlier = self._live(state.questions[question.only_if.question]) if question.only_if else None
        if earlier:  # the fit also learns from what earlier answers imply, but nobody has answered this question so
            votes = np.minimum(votes, _votes_cast(state, question))
            answered[kept[earlier.known & ~is_asked(question, earlier)]] = False
        answered |= votes > 0
        for prior in filter(None, map(prior_of, self._fits(question))):
            answered[state.encoded[prior.covered()]] = True
        chances = self.probabilities(question)
        label, confidence = question.kind.likeliest(chances)
        confidence = confidence_where_known(confidence, answered[original], state.ready[original] & state.has_features)
        if earlier:  # it is no surer than the label on which its condition rests
            confidence = np.where(earlier.known & ~is_asked(question, earlier), 1, confidence) * np.nan_to_num(
                earlier.confidence, nan=1
            )
        rows = (kept, label, confidence, votes[original], np.zeros(len(kept), dtype=bool))
        labels = Labels(question.name, question.classes, *rows, question.kind.name)
        if state.delivering_audit:
            audited = state.audited[state.delivering_audit][question.id].over(question, kept)
            labels = as_frozen(labels, audited.label, np.where(audited.decided, np.nan, audited.confidence), chances)
        return labels.with_decisions(question, state.decided[question.id])


def _votes_cast(state: State, question: Question) -> Ints:
    """Return for each item how many labelers who are not paused have answered this very question on it."""
    cast = pooled_votes(state.ledger.votes[question.id], state.original).drop_duplicates(["item", "labeler"])
    paused = [person.id for person in state.labelers if person.paused]
    return np.bincount(cast.loc[~cast["labeler"].isin(paused), "item"], minlength=len(state.kept))


def _overlapping(votes: Votes) -> Votes:
    """Return the votes on items that have several."""
    return votes.where(np.bincount(votes.item)[votes.item] > 1)


def _confusions(labels: Labels, subproblem: Subproblem) -> list[tuple[str, str, int]]:
    """Return the commonest pairs of an item's label and a different vote on it, each with its number of votes."""
    votes, classes = subproblem.among(labels.items).counted, subproblem.classes
    label = (
        labels.label[votes.item] if subproblem.places is None else np.array(subproblem.places)[labels.label[votes.item]]
    )
    pairs, counts = np.unique((label * len(classes) + votes.label)[label != votes.label], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_CONFUSIONS]
    return [
        (classes[pairs[at] // len(classes)], classes[pairs[at] % len(classes)], int(counts[at])) for at in commonest
    ]


def _from_votes_alone(subproblem: Subproblem, n_items: int) -> Floats:
    """Return each item's class probabilities as its smoothed shares of votes, or as the owner has decided."""
    n_classes = len(subproblem.classes)
    voted, counts = subproblem.record.counted.tally(n_classes)
    chances = np.full((n_items, n_classes), 1 / n_classes)
    chances[voted] = (counts + 1 / n_classes) / (counts.sum(axis=1, keepdims=True) + 1)
    return subproblem.record.gold.imposed(chances)
