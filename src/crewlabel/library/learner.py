"""A labeling job in memory, for notebooks and studies."""

import operator
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crewlabel.engine.conditions import with_implied_decisions
from crewlabel.engine.disputes import Split
from crewlabel.engine.fitter import Fitter, Machine
from crewlabel.engine.job import Job, Pool
from crewlabel.engine.job_fit import JobFit
from crewlabel.engine.pausing import fit_and_pause
from crewlabel.engine.proof import delivered_labels
from crewlabel.engine.question import Decision, Decisions
from crewlabel.engine.stopping import is_settled
from crewlabel.errors import InputError, listing
from crewlabel.formats.tables.table import cell_text
from crewlabel.formats.votes.predictions import PredictionTable
from crewlabel.library.certificates import Certificate, certificate_of
from crewlabel.library.evidence import Evidence
from crewlabel.library.finishing import OwnerQueue
from crewlabel.library.machines import Predictions, machine_of, machines_table, reports_on, table_of_model, tables_in
from crewlabel.library.model import Model
from crewlabel.library.questions import (
    Conditions,
    as_list,
    declared_questions,
    ids_of,
    only_follows,
    question_number,
    questions_of,
)
from crewlabel.library.results import NamedResults
from crewlabel.library.roster import Member, Roster
from crewlabel.models.arrays import Ints
from crewlabel.models.features import checked_features, warn_of_answers
from crewlabel.models.stats.estimates import Estimate
from crewlabel.models.votes import Choice
from crewlabel.strategies import DEFAULT_STRATEGY, Dealer, check_uses_machines, make_strategy
from crewlabel.strategies.careless.policy import Policy
from crewlabel.strategies.stopping import window_of


class Learner:
    """An active learner that chooses what to ask whom, and turns the votes into labels.

    `features` has a row per item; a DataFrame's index names the items. `classes` make the question `label`.
    `questions`, `multi_label` and `ratings` give further questions' classes by name, and `only_if` their conditions,
    such as {'breed': {'label': 'dog'}}. A method's `question` is needed only if there are several.

    Someone who is not among `labelers` joins with their first `ask` or `tell`. Other `options` go to the strategy;
    `shares` is given by name. `target` is the accuracy to certify, and `targets` are further ones, such as
    "recall of spam 0.9".
    """

    def __init__(
        self,
        features: ArrayLike | pd.DataFrame,
        classes: Iterable[Hashable] | None = None,
        labelers: Iterable[Hashable] | None = None,
        strategy: str = DEFAULT_STRATEGY,
        seed: int = 0,
        careless: str = "pause",
        *,
        only_if: Conditions | None = None,
        false_alarm: float = 0.01,
        min_accuracy: float | None = None,
        target: float | None = None,
        targets: str | Iterable[str] | Mapping[str, float] | None = None,
        confidence: float = 0.95,
        **options: Any,
    ) -> None:
        self._features = values = checked_features(features, allow_none=True)
        warn_of_answers(features)
        self._items = list(features.index if isinstance(features, pd.DataFrame) else range(len(self._features)))
        self._columns = list(features.columns) if isinstance(features, pd.DataFrame) else None
        self._pool = Pool.whole(values.__getitem__ if values.shape[1] else None, len(values))
        self._questions = questions_of(declared_questions(classes, options), only_if)
        self._policy = Policy(careless, false_alarm, min_accuracy)
        self._policy.check(min(own.kind.choices(len(own.classes)) for own in self._questions))
        self._roster = Roster()
        self._decided: list[dict[int, Decision]] = [{} for _ in self._questions]
        self._fit: JobFit | None = None  # None when the labelers, the machines or the owner's labels have changed since
        for name in [] if labelers is None else as_list(labelers, "labelers"):
            if name in self._roster:
                raise InputError(f"The labeler {name!r} is named twice. Give each name once.")
            self._roster.add(name)
        if options.get("shares") is not None:
            options["shares"] = self._numbered_shares(options["shares"])
        self._fitter = Fitter(lambda _, n_classes: make_strategy(strategy, values, n_classes, seed, **options), seed)
        self._first_strategy = self._fitter.strategies(self._job(), 0)[0]  # built now, so that a bad option is refused
        self._queue = OwnerQueue(len(self._items), self._questions, target, targets, confidence, seed)
        self._predictions: dict[str, dict[str, PredictionTable]] = {}  # by machine and question
        self._machines: dict[str, Machine] = {}
        self._dealer: Dealer | None = None
        self._out: list[int] = []  # rows that the dealer has yet to hear of
        self._has_new_votes = True

    def ask(self, labeler: Hashable, among: Iterable[int] | None = None) -> int | None:
        """Return the row that `labeler` should vote on next, or None if they are paused or nothing is left for them."""
        allowed = None if among is None else self._rows(among)
        member = self._member(labeler)
        fit = self._fit or self._current()
        if not member.present:
            return None
        self._dealer = self._dealer or fit.dealer()
        while self._out:
            self._dealer.mark_out(self._out.pop())
        rows = fit.fits[0][0].candidates(member.number) if allowed is None else allowed
        rows = rows[np.isin(rows, member.seen(), invert=True, kind="table")]
        undecided = rows[~fit.job.is_decided[rows]]
        if not len(undecided):
            return None
        test = None if self._policy.careless == "off" else fit.assessment
        check = test.check(member.number, member.checks, rows) if test else None
        row = next(self._dealer.offers(member.number, undecided)) if check is None else check
        member.asked.add(row)
        member.checks.append(check is not None)
        return row

    def tell(self, labeler: Hashable, row: int, label: Any, question: str | None = None) -> None:
        """Record a vote: an answer to `question`, or a dict of answers by question.

        An answer replaces the labeler's earlier one on that row, and None withdraws it.
        """
        row, answers = int(self._rows([row])[0]), self._answers(label, question)
        self._roster.record_vote(self._member(labeler), row, answers)
        self._out.append(row)
        self._has_new_votes = True

    def decide(
        self, row: int, label: Any, question: str | None = None, *, picked: bool = False, sampled: bool = False
    ) -> None:
        """Give the owner's own label, or a dict of them by question. It is final, and None takes it back.

        Say how you chose the item: `sampled` if at random, or `picked` if while seeing its label, as for a correction.
        """
        row, answers = int(self._rows([row])[0]), self._answers(label, question)
        choice = Choice.stated(picked=picked, sampled=sampled)
        choice = Choice.BLIND if self._queue.was_queued[row] and not picked else choice
        for number, ids in answers.items():
            if ids is None or only_follows(self._questions[number], ids):
                self._decided[number].pop(row, None)
            else:
                self._decided[number][row] = Decision(ids, 0, choice)
        self._queue.unclear[row], self._fit = False, None

    def owner_queue(self, count: int = 20) -> list[int]:
        """Return up to `count` rows for the owner to `decide`, or none once the targets are certified."""
        if not isinstance(count, int | np.integer) or count < 1:
            raise InputError(f"`count` must be a whole number of 1 or more, but it is {count!r}.")
        return self._queue.next_rows(int(count), self._decisions(), self._current)

    def cant_tell(self, row: int) -> None:
        """Take a row out of the owner's queue without a label. It counts as wrong, until it is decided after all."""
        self._queue.unclear[self._rows([row])] = True

    def certificate(self) -> Certificate | None:
        """Return the certificate of the labels, or None until the targets are certified."""
        if not self._queue.targets or not (proof := self._queue.proof(self._decisions())).is_certified:
            return None
        return certificate_of(proof, self._results().delivered, self._items)

    def add_machine(self, name: str, predictions: Predictions | Model, question: str | None = None) -> None:
        """Add a machine's predictions, in place of any earlier ones under this name on the same questions.

        They are a `Model`, or a table with the column item, and either label (and perhaps confidence) or a p_CLASS
        per class. An item is named as in the features' index, or else by its row. Rows that name no question
        are on `question`.
        """
        check_uses_machines(self._first_strategy)
        asked = self._questions if question is None else [self._questions[question_number(self._questions, question)]]
        given: Predictions | PredictionTable
        if isinstance(predictions, Model):
            chances = predictions.predict_proba(pd.DataFrame(np.asarray(self._features), columns=self._columns))
            given = table_of_model(predictions, list(map(cell_text, self._items)), chances)
        else:
            given = predictions
        name = str(name)
        tables = self._predictions.get(name, {}) | tables_in(given, {own.name: own.classes for own in asked})
        self._machines[name] = machine_of(name, tables, self._items, self._questions, self._pool)
        self._predictions[name], self._fit = tables, None

    def remove_machine(self, name: str) -> None:
        """Remove a machine, as if it had never been added."""
        if self._machines.pop(str(name), None) is None:
            raise InputError(f"There is no machine {name!r}. The machines are {listing(self._machines) or 'none'}.")
        del self._predictions[str(name)]
        self._fit = None

    def pause(self, labeler: Hashable) -> None:
        """Ask `labeler` nothing more, and set their votes aside."""
        member = self._roster[labeler]
        member.standing, member.paused_by_test = "paused", False
        self._fit = None

    def resume(self, labeler: Hashable) -> None:
        """End a pause or a flag. The votes count again, and the test starts anew with the next."""
        member = self._roster[labeler]
        if member.standing != "active":
            member.standing, member.paused_by_test = "active", False
            member.excused = set(member.voted)
            self._fit = None

    def revoke(self, labeler: Hashable) -> None:
        """Ask `labeler` nothing more. Their votes stay, and the rest of their share goes to the others."""
        self._roster[labeler].revoked = True
        self._fit = None

    def refit(self) -> None:
        """Learn from all votes so far. Rows that were handed out but got no vote can be asked again."""
        for member in self._roster:
            member.asked.clear()
        self._has_new_votes = True
        self._current()

    def is_settled(self) -> bool:
        """Return whether more votes no longer help, by the rule that stops a project. It costs a further fit."""
        window, machines = window_of(sum(len(member.voted) for member in self._roster)), list(self._machines.values())
        return is_settled(self._current(), window, lambda job: self._fitter.fit(job, machines))

    def labels(self, question: str | None = None) -> pd.DataFrame:
        """Return the labels table, in item order. Like the other results, it refits first if there are new votes."""
        return self._results().labels(question)

    def estimate(self, question: str | None = None) -> Estimate:
        """Return the estimated accuracy of the labels with its range, overall and per class."""
        return self._results().estimate(question)

    def machines(self) -> pd.DataFrame:
        """Return the estimated accuracy of each machine, its weak classes and any flaw."""
        return machines_table(reports_on(self._current()))

    def split(self, question: str | None = None) -> Split | None:
        """Return the minority or machines that contradict the crowd, and the items that would settle it, or None."""
        return self._results().dispute(question)

    def labelers(self) -> pd.DataFrame:
        """Return the labelers table, in the order of joining."""
        results = self._results()  # first, since a refit may pause somebody
        return results.labelers_table([member.status for member in self._roster])

    def evidence(self, labeler: Hashable) -> Evidence:
        """Return one labeler's estimated accuracy and test result, with the votes that they rest on."""
        return self._results().evidence(labeler)

    def caveat(self) -> str | None:
        """Return the reason why the labelers cannot be tested against each other, or None if they can."""
        return self._results().assessment.caveat

    def probabilities(
        self, features: ArrayLike | pd.DataFrame | None = None, question: str | None = None
    ) -> pd.DataFrame:
        """Return the probabilities, a column per class, of the pool or of new items with these `features`."""
        if features is None:
            return self._results().probabilities(question)
        model, index = self.model(question), features.index if isinstance(features, pd.DataFrame) else None
        return pd.DataFrame(model.predict_proba(features), index=index, columns=list(model.classes))

    def own_probabilities(self, question: str | None = None) -> dict[Hashable, pd.DataFrame]:
        """Return the probabilities of each labeler's own classifier on their share, indexed by row.

        The result is empty unless the strategy gives each labeler a classifier, as `cal` does.
        """
        number, names = question_number(self._questions, question), self._roster.names
        asked, views = self._questions[number], [fit.labeler_probabilities() for fit in self._current().fits[number]]
        return {
            names[labeler]: pd.DataFrame(
                asked.kind.probabilities([own[labeler][1] for own in views]), rows, list(asked.classes)
            )
            for labeler, (rows, _) in views[0].items()
        }

    def model(self, question: str | None = None) -> Model:
        """Return the classifier for new items, as it is now."""
        return self._results().model(question)

    def _results(self) -> NamedResults:
        fit = self._current()
        proof = self._queue.proof(fit.job.decided, fit) if self._queue.targets else None
        return NamedResults(fit, delivered_labels(fit, proof), self._items, self._roster.names, self._columns)

    def _current(self) -> JobFit:
        """Return the latest fit, after a refit if anything has changed."""
        if self._fit is None or self._has_new_votes:
            self._fit = fit_and_pause(
                lambda: self._fitter.fit(self._job(), list(self._machines.values())),
                self._set_standings,
                self._end_pauses,
            )
            self._has_new_votes, self._dealer = False, None
            self._out = [row for member in self._roster if member.present for row in member.asked]
        return self._fit

    def _job(self) -> Job:
        votes = list(map(self._roster.answers, range(len(self._questions))))
        decided = [dict(sorted(own.items())) for own in self._decided]
        standings = [member.standing for member in self._roster]
        return Job(self._pool, self._questions, votes, decided, standings, self._roster.present(), self._policy)

    def _decisions(self) -> list[Decisions]:
        return with_implied_decisions(self._questions, self._decided)

    def _set_standings(self, _: JobFit, standings: dict[int, str]) -> None:
        for member in self._roster:
            if standing := standings.get(member.number):
                member.standing, member.paused_by_test = standing, standing == "paused"

    def _end_pauses(self, fit: JobFit) -> bool:
        by_test = {member.number for member in self._roster if member.paused_by_test}
        ended = by_test.intersection(fit.cleared() if by_test else ())
        self._set_standings(fit, dict.fromkeys(ended, "active"))
        return bool(ended)

    def _member(self, name: Hashable) -> Member:
        """Return the labeler with this name, who joins if they are new."""
        if name not in self._roster:
            self._roster.add(name)
            self._fit = None
        return self._roster[name]

    def _answers(self, label: Any, question: str | None) -> dict[int, list[int] | None]:
        """Return the class ids of an answer or a dict of them, by question. A bare None stands for every question."""
        if label is None and question is None:
            return dict.fromkeys(range(len(self._questions)))
        by_name = label if isinstance(label, Mapping) else {question: label}
        given = {question_number(self._questions, name): answer for name, answer in by_name.items()}
        return {at: None if answer is None else ids_of(self._questions[at], answer) for at, answer in given.items()}

    def _rows(self, values: Iterable[int]) -> Ints:
        """Return the distinct rows among `values`, ascending, or raise `InputError` if any is not a row."""
        try:
            given = list(values)
            if any(isinstance(value, bool) for value in given):
                raise TypeError("got True or False")
            rows = np.unique(np.array([operator.index(value) for value in given], dtype=np.intp))
        except TypeError as error:
            raise InputError(f"Rows must be whole numbers, as ask() returns them ({error}).") from None
        if outside := rows[(rows < 0) | (rows >= len(self._items))].tolist():
            raise InputError(f"There is no row {listing(outside)}. Rows run from 0 to {len(self._items) - 1}.")
        return rows

    def _numbered_shares(self, shares: Mapping[Hashable, Iterable[int]]) -> list[Ints]:
        if not isinstance(shares, Mapping):
            raise InputError(f"`shares` must give each labeler's rows by name, but it is {shares!r}.")
        for name in shares:
            self._member(name)
        if missing := [name for name in self._roster.names if name not in shares]:
            raise InputError(f"`shares` lacks the labelers {listing(missing)}. Give every labeler a share.")
        return [self._rows(shares[name]) for name in self._roster.names]
