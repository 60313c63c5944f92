"""A refit's results in the forms in which a project publishes them: a snapshot's file and summary, and the models."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from crewlabel.engine.agreement import agreement_on
from crewlabel.engine.cross_validation import held_out_labels, trained_on
from crewlabel.engine.disputes import left_in_doubt
from crewlabel.engine.job_fit import JobFit
from crewlabel.engine.labels import Labels
from crewlabel.engine.people import VOTES_EACH, PeoplesAnswers
from crewlabel.engine.proof import delivered_labels
from crewlabel.engine.question import Question
from crewlabel.library.machines import reports_on
from crewlabel.library.model import Model
from crewlabel.models.arrays import Floats, Ints
from crewlabel.project.classifier.sample import random_samples
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.snapshots.results import ESTIMATES, MachineLabels, Results
from crewlabel.store.lease_states import COUNTED
from crewlabel.strategies.careless.joint_assessment import JointAssessment
from crewlabel.strategies.finishing.proof import Proof
from crewlabel.worker import additions
from crewlabel.worker.proof_results import progress_of, proof_of
from crewlabel.worker.state import State

_SURE = 0.9  # the confidence from which the owner's first page counts a label as sure
_LIKELIEST = 5  # classes per item that the owner is offered first; all would make a snapshot too large
_MOST_CONFUSIONS = 200  # pairs of classes, which keeps the summary small however many classes there are


class Trained(NamedTuple):
    """One question's classifier, and its labels of some of the pool's items from folds that those have not trained.

    The labels' classes are given by their stored ids.
    """

    model: Model
    held_out: Labels


@dataclass(frozen=True)
class Fitted:
    """The engine's fit to one state of a project."""

    state: State
    fit: JobFit

    @property
    def assessment(self) -> JointAssessment | None:
        """The test of the labelers, or None while no item has its vector."""
        return self.fit.assessment

    def failures(self) -> dict[int, str]:
        """Return the new standing of each labeler, by number, who fails the test and does not have it yet."""
        return self.fit.failures()

    @cached_property
    def results(self) -> Results:
        """The labels and the evidence on labelers, as a snapshot's file holds them."""
        numbers = range(len(self.state.questions))
        likeliest, chances = zip(*(self.fit.likeliest_classes(number, _LIKELIEST) for number in numbers), strict=True)
        labels = tuple(delivered_labels(self.fit, self.proof))
        return Results(
            labels=labels,
            subproblems=self.fit.findings(),
            estimates=self._estimates(),
            machines=tuple(MachineLabels(*said) for number in numbers for said in self.fit.machine_labels(number)),
            likeliest=likeliest,
            chances=chances,
            doubt=self._doubt(),
            additions=additions.reports_on(self.state, self.fit, labels),
            unlike=additions.unsettled_items(self.state),
        )

    def _doubt(self) -> Floats | None:
        if self.state.given is None:
            return None
        question, classes = self.state.given[0], self.state.given_classes[self.state.kept]
        right = self.fit.probabilities(question)[np.arange(len(classes)), classes]
        return np.where((classes >= 0) & self.fit.labels(question).known, 1 - right, np.nan)

    def _estimates(self) -> Floats:
        known = (self.assessment.estimates() if self.assessment else {}) | {"seconds_per_vote": self.state.pace}
        return np.column_stack([known.get(name, np.full(len(self.state.labelers), np.nan)) for name in ESTIMATES])

    @cached_property
    def proof(self) -> Proof | None:
        """The proof that the labels reach the targets, as far as it has come. It is None without a target."""
        return proof_of(self.state, self.fit.all_labels())

    @cached_property
    def alphas(self) -> list[float | None]:
        """Each question's agreement by Krippendorff's alpha, or None where that is undefined."""
        people = PeoplesAnswers.of(self.state.job)
        found = (agreement_on(people, own.id, only_alpha=True) for own in self.state.questions)
        return [own[0].value if own else None for own in found]

    def trained(self, project: ProjectStorage, *, every_item: bool) -> list[Trained]:
        """Return the classifier of each question that has votes, decisions or predictions, measured on the sample.

        Its held-out labels are those of the sample, and with `every_item` also those of all items that trained it.
        """
        setup, found = project.setup, []
        about = asdict(setup.encoder) if setup.encoder else None, setup.columns, setup.shown_columns
        with project.database.reading() as tx:
            samples = random_samples(tx)
        for question, sample in zip(self.state.questions, samples, strict=False):
            if not self.fit.is_informed(question.id):
                continue
            known = sample.items[sample.items < len(self.state.kept)]  # others were added since the state was read
            items = np.union1d(known, trained_on(self.fit, question.id)) if every_item else known
            labels = held_out_labels(self.fit, question.id, items)
            ids = tuple(question.ids[name] for name in question.classes)  # which outlast any change of names
            scored = sample.scored(replace(labels.over(question, sample.items), classes=ids))
            model = Model(self.fit.classifier(question.id), list(question.classes), question.name, *about, scored)
            found.append(Trained(model, replace(labels, classes=ids)))
        return found

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What the owner's first page needs, so that it never reads the snapshot's file."""
        return self._summary_of_votes() | {
            "encoder_weights": {own.name: self.fit.encoder_weights(own.id) for own in self.state.questions},
            "notices": list(map(asdict, additions.notices_on(self.state, self.results.labels))),
            "most_useful": self.fit.most_useful.tolist(),
            "machines": list(map(asdict, reports_on(self.fit))),
            "finishing": self.proof and progress_of(self.state, self.proof, self.results, self.fit.all_probabilities()),
        }

    def _summary_of_votes(self) -> dict[str, Any]:
        """Return the part of the summary that an update renews."""
        state, results = self.state, self.results
        votes, floor = state.filled(*COUNTED)[state.wanted], np.full(len(state.kept), state.settings.floor or 0)
        floor[self._overlap_to_ask()] = max(state.settings.floor or 0, min(VOTES_EACH - 1, state.settings.cap))
        return {
            "encoded": int(state.job.pool.ready.sum()),
            "voted_items": int(np.any([labels.votes for labels in results.labels], axis=0).sum()),
            "answered_items": int(np.any([(own.votes > 0) | own.decided for own in results.labels], axis=0).sum()),
            "given_items": int((state.given_classes[state.kept] >= 0).sum()),
            "sure_items": int(np.all([own.chance_right >= _SURE for own in results.labels], axis=0).sum()),
            "informed": results.informed,
            "caveat": self.assessment.caveat if self.assessment else None,
            "below_floor": int(np.maximum(floor[state.wanted] - votes, 0).sum()),
            "scope": state.scope,
            "cap": state.settings.cap,
            "below_cap": int((votes < state.settings.cap).sum()),
            "questions": [self._question_summary(question) for question in state.questions],
            "labelers": [
                {name: None if np.isnan(value) else value for name, value in zip(ESTIMATES, own, strict=True)}
                for own in results.estimates.tolist()
            ],
        }

    def _overlap_to_ask(self) -> Ints:
        """Return the items of the overlap, unless the agreement can be measured on it already."""
        job = self.state.job
        return job.overlap[: 0 if PeoplesAnswers.of(job).has_overlap() else None]

    def _question_summary(self, question: Question) -> dict[str, Any]:
        labels, subproblems = self.results.labels[question.id], self.state.job.as_answered(question.id)
        found, dispute = self.fit.estimate(question.id, labels), self.fit.dispute(question.id)
        doubts = left_in_doubt(labels, self.state.job.decided[question.id], _SURE)
        return {
            "labels": {name: own.items for name, own in found.classes.items()},
            "estimated_accuracy": found.accuracy,
            "estimate": asdict(found),
            "agreement": self.alphas[question.id],
            "split": dispute and asdict(dispute),
            "doubts": doubts and asdict(doubts),
            "confusions": question.kind.confusions(labels.label, labels.items, subproblems[0])[:_MOST_CONFUSIONS],
        }
