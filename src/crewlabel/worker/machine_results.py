"""What a refit's fits say about the machines, per question."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from crewlabel.library.machines import MachineReport, reports_on
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.project.snapshots.labels import Labels
from crewlabel.project.snapshots.results import MachineLabels
from crewlabel.questions.base import places_of
from crewlabel.store.questions import Question
from crewlabel.strategies import Fit
from crewlabel.strategies.pooled import PooledFit
from crewlabel.strategies.updated import UpdatedFit
from crewlabel.worker.conditions import is_asked, ruled_out
from crewlabel.worker.state import State


def prior_of(fit: Fit) -> MachinePrior | None:
    """Return the machines that a fit has used, if any."""
    fit = fit.base.fit if isinstance(fit, UpdatedFit) else fit
    return fit.machines if isinstance(fit, PooledFit) else None


def machine_labels(state: State, question: Question, fits: Sequence[Fit]) -> Iterator[MachineLabels]:
    """Yield each machine's own answers to a question, for the kept items. `fits` has one per subproblem."""
    for number, machine in enumerate(state.machines if fits else []):
        answered = np.zeros(len(state.kept), dtype=bool)
        parts = [np.zeros((len(state.kept), len(each.classes)), np.float32) for each in state.subproblems[question.id]]
        for part, prior in zip(parts, map(prior_of, fits), strict=True):
            if prior:
                rows = state.encoded[prior.outputs[number].rows]
                part[rows], answered[rows] = prior.outputs[number].chances, True
            if not question.kind.multiple:  # the parts of a split class share it evenly where it has no answer on them
                part[~part.any(axis=1)] = 1 / part.shape[1]
        label, confidence = question.kind.likeliest(
            question.kind.probabilities(parts, places_of(state.subproblems[question.id]))[state.kept]
        )
        unknown = Labels.unknown(question, np.flatnonzero(state.kept))
        confidence = np.where(answered[state.kept], confidence, np.nan)
        yield MachineLabels(machine.name, replace(unknown, label=label, confidence=confidence))


def machine_reports(
    state: State, question: Question, fits: Sequence[Fit], labels: Sequence[Labels]
) -> Iterator[MachineReport]:
    """Yield a report on each machine that answers a question, about the items on which it is asked.

    `labels` has every question's.
    """
    asked = None
    if question.only_if:
        earlier = labels[question.only_if.question]
        asked = ~np.isin(state.encoded, earlier.items[earlier.known & ~is_asked(question, earlier)])
        asked &= ~ruled_out(state, question)  # what such an answer implies is no check on the machine
    names = [machine.name for machine in state.machines]
    subproblems = state.subproblems[question.id]
    reports = [
        own
        for fit, each in zip(fits, subproblems, strict=False)
        for own in reports_on(fit, names, each.classes, question.name, asked)
    ]
    for name in names:
        if own := [report for report in reports if report.machine == name and report.items]:
            yield _joined(own)


def _joined(reports: Sequence[MachineReport]) -> MachineReport:
    """Return one report from those on a question's subproblems. Its figures are their means."""

    def mean(values: list[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return sum(known) / len(known) if known else None

    return replace(
        max(reports, key=lambda report: report.items),
        accuracy=mean([report.accuracy for report in reports]),
        accuracy_low=mean([report.accuracy_low for report in reports]),
        accuracy_high=mean([report.accuracy_high for report in reports]),
        weak_classes={name: other for report in reports for name, other in report.weak_classes.items()},
        flaw=reports[0].flaw if all(report.flaw for report in reports) else None,
    )
