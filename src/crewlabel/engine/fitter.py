"""Fitting a job's subproblems, with what is slow to build kept from one fit to the next."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from crewlabel.engine.job import Job
from crewlabel.engine.job_fit import JobFit
from crewlabel.engine.question import ClassRole
from crewlabel.models.arrays import Ints, Mask
from crewlabel.models.machines.output import MachineOutput
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.questions.base import Subproblem, places_of
from crewlabel.strategies import Fit, Strategy, check_uses_machines


class Machine(NamedTuple):
    """A source of predictions. `outputs` is called only when `version` has changed, since reading them may be slow.

    It takes a question's number and its subproblems' `places`, and returns an output per subproblem, by item number.
    """

    name: str
    version: object
    outputs: Callable[[int, Ints | None], list[MachineOutput]]


class Fitter:
    """The fitter of one job as it goes on. It keeps its strategies and the machines' priors, so that it starts warm.

    `new_strategy` builds a strategy for the items with these numbers, and this many classes.
    """

    def __init__(self, new_strategy: Callable[[Ints, int], Strategy], seed: int) -> None:
        self._new_strategy, self._seed = new_strategy, seed
        # The key is the subproblem's title, or None for a strategy that subproblems share, and the number of classes.
        self._strategies: dict[tuple[str | None, int], Strategy] = {}
        self._built_for: Ints = np.zeros(0, np.intp)
        self._priors: dict[int, tuple[object, list[MachinePrior | None]]] = {}  # by question, with what they came from

    def fit(self, job: Job, machines: Sequence[Machine] = ()) -> JobFit:
        """Fit every subproblem of the job. Nothing is fitted while no item has its vector."""
        fits = [
            self._fits(job, number, machines) if len(job.pool.encoded) else [] for number in range(len(job.questions))
        ]
        strategies = [self.strategies(job, number) if own else [] for number, own in enumerate(fits)]
        without = partial(self._fits_without, job, strategies, fits)
        return JobFit(job, fits, [machine.name for machine in machines], self._seed, without)

    def _fits_without(
        self, job: Job, strategies: list[list[Strategy]], fits: list[list[Fit]], number: int, left_out: Mask
    ) -> list[Fit]:
        """Fit a question again, without what people and machines have said of the encoded items that are `left_out`."""
        found = []
        for strategy, fit, subproblem in zip(strategies[number], fits[number], job.subproblems[number], strict=True):
            if strategy.keeps_state:  # which has learned from those items
                strategy = self._new_strategy(job.pool.encoded, len(subproblem.classes))
            record, prior = subproblem.among(job.pool.encoded), fit.machines
            if prior and (rest := strategy.machine_prior([own.where(~left_out[own.rows]) for own in prior.outputs])):
                is_conditional = job.questions[number].earlier is not None
                prior = rest.without(job.ruled_out(number), prior.not_applicable) if is_conditional else rest
            else:
                prior = None
            votes, gold = (
                record.counted.where(~left_out[record.counted.item]),
                record.gold.where(~left_out[record.gold.item]),
            )
            found.append(strategy.refit(votes, job.present, gold, prior))
        return found

    def strategies(self, job: Job, number: int) -> list[Strategy]:
        """Return the strategy for each of a question's subproblems, and build those that are not kept."""
        if not np.array_equal(job.pool.encoded, self._built_for):
            self._strategies, self._built_for = {}, job.pool.encoded
        return list(map(self._strategy, job.subproblems[number]))

    def _strategy(self, subproblem: Subproblem) -> Strategy:
        n_classes = len(subproblem.classes)
        if known := self._strategies.get((None, n_classes)) or self._strategies.get((subproblem.title, n_classes)):
            return known
        new = self._new_strategy(self._built_for, n_classes)
        self._strategies[subproblem.title if new.keeps_state else None, n_classes] = new
        return new

    def _fits(self, job: Job, number: int, machines: Sequence[Machine]) -> list[Fit]:
        strategies = self.strategies(job, number)
        priors = self._machine_priors(job, number, strategies, machines) if machines else [None] * len(strategies)
        records = (each.among(job.pool.encoded) for each in job.subproblems[number])
        return [
            strategy.refit(record.counted, job.present, record.gold, prior)
            for strategy, record, prior in zip(strategies, records, priors, strict=True)
        ]

    def _machine_priors(
        self, job: Job, number: int, strategies: list[Strategy], machines: Sequence[Machine]
    ) -> Sequence[MachinePrior | None]:
        """Return the prior for each of a question's subproblems, without the items that people have ruled out."""
        check_uses_machines(strategies[0])
        question, subproblems = job.questions[number], job.subproblems[number]
        made_from = (question, [each.places for each in subproblems], strategies, [each.version for each in machines])
        if number not in self._priors or self._priors[number][0] != made_from:
            by_machine = [machine.outputs(number, places_of(subproblems)) for machine in machines]
            priors = [
                strategy.machine_prior([outputs[place].among(job.pool.encoded) for outputs in by_machine])
                for place, strategy in enumerate(strategies)
            ]
            self._priors[number] = made_from, priors
        priors = self._priors[number][1]
        if question.earlier is None or not any(priors):
            return priors
        left_out, label = job.ruled_out(number), question.number_with(ClassRole.NOT_APPLICABLE)
        return [
            prior and prior.without(left_out, label if label is None or own.places is None else own.places[label])
            for prior, own in zip(priors, subproblems, strict=True)
        ]
