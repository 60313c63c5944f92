"""The machines' predictions in the form that a refit takes, kept from one refit to the next while nothing changes."""

import logging
from collections.abc import Sequence
from itertools import compress

import numpy as np

from crewlabel.encoders import EncoderSpec
from crewlabel.errors import CrewlabelError
from crewlabel.machines import MachineKind
from crewlabel.machines.zero_shot import DEFAULT_NAME, chances_of, class_vectors, tell_apart
from crewlabel.models.arrays import Floats, Ints, Mask, blocks
from crewlabel.models.machines.output import MachineOutput
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.machines.status import zero_shot_vectors
from crewlabel.questions.base import places_of
from crewlabel.store import predictions
from crewlabel.store.machines import Machine
from crewlabel.store.questions import ClassRole, Question
from crewlabel.strategies import Strategy, with_machines
from crewlabel.worker.conditions import ruled_out
from crewlabel.worker.state import State

_log = logging.getLogger("crewlabel.worker")
_SAMPLE = 5000  # items on which class names are judged


class MachinePriors:
    """The priors of one project's machines."""

    def __init__(self, project: ProjectStorage) -> None:
        self._project = project
        self._kept: dict[int, tuple[object, list[MachinePrior | None]]] = {}  # by question, with what it was made from

    def of(self, state: State, question: Question, strategies: Sequence[Strategy]) -> list[MachinePrior | None]:
        """Return the prior for each of a question's subproblems, which have these strategies."""
        if not state.machines:
            return [None] * len(strategies)
        made_from = (
            question,
            [each.places for each in state.subproblems[question.id]],
            list(strategies),
            [self._version(state, machine) for machine in state.machines],
        )
        if question.id not in self._kept or self._kept[question.id][0] != made_from:
            by_machine = [self._outputs(state, question, machine) for machine in state.machines]
            by_subproblem = zip(strategies, zip(*by_machine, strict=True), strict=True)
            priors = [with_machines(strategy).machine_prior(outputs) for strategy, outputs in by_subproblem]
            self._kept[question.id] = made_from, priors
        priors = self._kept[question.id][1]
        return _where_asked(state, question, priors) if question.only_if and any(priors) else priors

    def _version(self, state: State, machine: Machine) -> tuple[int, int, int]:
        is_zero_shot = machine.kind == MachineKind.ZERO_SHOT
        n_vectors = zero_shot_vectors(self._project, machine)[1].ready(len(state.kept)).sum() if is_zero_shot else 0
        return machine.id, machine.revision, int(n_vectors)

    def _outputs(self, state: State, question: Question, machine: Machine) -> list[MachineOutput]:
        places = places_of(state.subproblems[question.id])
        if machine.kind == MachineKind.ZERO_SHOT and not question.kind.multiple:
            outputs = self._by_class_names(state, question, machine, places)
        else:
            with self._project.database.reading() as tx:
                outputs = question.kind.machine_outputs(*predictions.read(tx, machine.id, question), places)
        return [output.among(state.encoded) for output in outputs]

    def _by_class_names(
        self, state: State, question: Question, machine: Machine, places: Ints | None
    ) -> list[MachineOutput]:
        """Return the output for each subproblem. It is empty where the names do not tell the items apart."""
        spec, vectors = zero_shot_vectors(self._project, machine)
        rows = np.flatnonzero(vectors.ready(len(state.kept)) & state.kept)
        scores = np.full((len(rows), len(question.classes)), np.nan, dtype=np.float32)
        # "None of these" and "not applicable" have no meaning that an encoder could find in an item.
        named = np.array([own.role is None for own in question.details])
        choices = [named] if places is None else places >= 0  # the classes that each subproblem is about
        speaks = [False] * len(choices)
        try:
            if len(rows):
                names = class_vectors(spec, list(compress(question.classes, named)), machine.descriptions(question))
                sample = vectors.read(np.sort(np.random.default_rng(0).permutation(rows)[:_SAMPLE]))
                speaks = [_tell_apart_within(spec, sample, names, own[named]) for own in choices]
            for part in blocks(len(rows), spec.width) if any(speaks) else []:
                own = vectors.read(rows[part])
                scores[part, named] = np.where(own.any(axis=1, keepdims=True), chances_of(spec, own, names), np.nan)
        except CrewlabelError as error:  # the votes still give labels
            _log.warning("The machine %r is left out. %s", machine.name, error)
        is_default = machine.name == DEFAULT_NAME and not machine.options["descriptions"]
        return [
            MachineOutput(own.rows, own.chances, is_default) if has_answers else own.among(rows[:0])
            for own, has_answers in zip(question.kind.machine_outputs(rows, scores, places), speaks, strict=True)
        ]


def _where_asked(state: State, question: Question, priors: list[MachinePrior | None]) -> list[MachinePrior | None]:
    """Return the priors of a question with a condition, without the items that people have ruled out."""
    left_out, number = ruled_out(state, question), question.number_with(ClassRole.NOT_APPLICABLE)
    return [
        prior and prior.without(left_out, number if number is None or own.places is None else own.places[number])
        for prior, own in zip(priors, state.subproblems[question.id], strict=True)
    ]


def _tell_apart_within(spec: EncoderSpec, items: Floats, names: Floats, chosen: Mask) -> bool:
    """Return whether the `chosen` names tell apart the items that are closest to one of them."""
    is_theirs = items.any(axis=1) & chosen[(items @ names.T).argmax(axis=1)]
    return tell_apart(spec, items[is_theirs], names[chosen])
