"""A labeling job in memory, for notebooks and studies."""

import operator
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crewlabel.errors import InputError, listing
from crewlabel.formats.tables.table import cell_text
from crewlabel.library.certificates import Certificate, certificate_of
from crewlabel.library.evidence import Evidence, evidence_on
from crewlabel.library.finishing import OwnerQueue
from crewlabel.library.machines import Predictions, machines_table, output_of, reports_on, table_in, table_of_model
from crewlabel.library.model import Model
from crewlabel.library.roster import Member, Roster
from crewlabel.library.splits import Split, split_of
from crewlabel.library.tables import (
    DEFAULT_QUESTION,
    check_classes,
    confidence_where_known,
    labelers_table,
    labels_table,
)
from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.features import checked_features, warn_of_answers
from crewlabel.models.machines.output import MachineOutput
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.models.record import VoteRecord
from crewlabel.models.stats.estimates import Estimate, estimate
from crewlabel.models.votes import Choice, Gold
from crewlabel.strategies import DEFAULT_STRATEGY, Dealer, Fit, make_strategy, with_machines
from crewlabel.strategies.careless.assessment import Assessment
from crewlabel.strategies.careless.checks import Checks
from crewlabel.strategies.careless.pausing import fit_and_pause
from crewlabel.strategies.careless.policy import Policy


@dataclass(frozen=True)
class _Round:
    """One refit. Its assessment, dealer and checks are made on first use, since labels alone need none of them."""

    fit: Fit
    record: VoteRecord
    policy: Policy
    seed: int
    standings: list[str]  # per labeler

    def failures(self) -> dict[int, str]:
        if self.policy.careless == "off":
            return {}
        earned = {number: self.assessment.new_standing(number, now) for number, now in enumerate(self.standings)}
        return {number: standing for number, standing in earned.items() if standing}

    @cached_property
    def assessment(self) -> Assessment:
        return Assessment(self.fit, self.record, self.policy)

    @cached_property
    def dealer(self) -> Dealer:
        return self.fit.dealer()

    @cached_property
    def checks(self) -> Checks:
        return Checks(self.assessment, self.seed)


class Learner:
    """An active learner that chooses what to ask whom about one question, and turns the votes into labels.

    `features` has a row per item; a DataFrame's index names the items. Someone who is not among `labelers`
    joins with their first `ask` or `tell`. `options` go to the strategy; `shares` is given by name.
    `target` is the accuracy to certify, and `targets` are further ones, such as "recall of spam 0.9".
    """

    def __init__(
        self,
        features: ArrayLike | pd.DataFrame,
        classes: Iterable[Hashable],
        labelers: Iterable[Hashable] | None = None,
        strategy: str = DEFAULT_STRATEGY,
        seed: int = 0,
        careless: str = "pause",
        *,
        false_alarm: float = 0.01,
        min_accuracy: float | None = None,
        target: float | None = None,
        targets: str | Iterable[str] | Mapping[str, float] | None = None,
        confidence: float = 0.95,
        **options: Any,
    ) -> None:
        self._features = checked_features(features, allow_none=True)
        warn_of_answers(features)
        self._items = list(features.index if isinstance(features, pd.DataFrame) else range(len(self._features)))
        self._columns = list(features.columns) if isinstance(features, pd.DataFrame) else None
        self._classes = _as_list(classes, "classes")
        check_classes(self._classes)
        self._policy = Policy(careless, false_alarm, min_accuracy)
        self._policy.check(len(self._classes))
        self._roster = Roster()
        self._seed = seed
        self._gold: dict[int, tuple[int, Choice]] = {}  # by row: the class's number, and how the item was chosen
        self._round: _Round | None = None  # None when the labelers or the owner's labels have changed since
        for name in [] if labelers is None else _as_list(labelers, "labelers"):
            if name in self._roster:
                raise InputError(f"The labeler {name!r} is named twice. Give each name once.")
            self._roster.add(name)
        if options.get("shares") is not None:
            options["shares"] = self._numbered_shares(options["shares"])
        self._strategy = make_strategy(strategy, self._features, len(self._classes), seed, **options)
        self._queue = OwnerQueue(len(self._items), self._classes, target, targets, confidence, seed)
        self._machines: dict[str, MachineOutput] = {}
        self._prior: MachinePrior | None = None
        self._out: list[int] = []  # rows that the dealer has yet to hear of
        self._stale = True

    def ask(self, labeler: Hashable, among: Iterable[int] | None = None) -> int | None:
        """Return the row that `labeler` should vote on next, or None if they are paused or nothing is left for them."""
        allowed = None if among is None else self._rows(among)
        member = self._member(labeler)
        now = self._round or self._current()
        if not member.present:
            return None
        while self._out:
            now.dealer.mark_out(self._out.pop())
        rows = now.fit.candidates(member.number) if allowed is None else allowed
        rows = rows[np.isin(rows, member.seen(), invert=True, kind="table")]
        undecided = rows[np.isin(rows, now.record.gold.item, invert=True)] if self._gold else rows
        if not len(undecided):
            return None
        check = None if self._policy.careless == "off" else now.checks.choose(member.number, member.checks, rows)
        row = next(now.dealer.offers(member.number, undecided)) if check is None else check
        member.asked.add(row)
        member.checks.append(check is not None)
        return row

    def tell(self, labeler: Hashable, row: int, label: Hashable | None) -> None:
        """Record a vote. It replaces the labeler's earlier vote on that row; None withdraws it."""
        row = int(self._rows([row])[0])
        number = self._class_number(label)
        self._member(labeler).record_vote(row, number)
        self._out.append(row)
        self._stale = True

    def decide(self, row: int, label: Hashable | None, *, picked: bool = False, sampled: bool = False) -> None:
        """Give the owner's own label, which is final and serves as gold. None takes it back.

        Say how you chose the item: `sampled` if at random, or `picked` if while seeing its label, as for a correction.
        """
        row = int(self._rows([row])[0])
        number, choice = self._class_number(label), Choice.stated(picked=picked, sampled=sampled)
        if number is None:
            self._gold.pop(row, None)
        else:
            self._gold[row] = number, Choice.BLIND if self._queue.was_queued[row] and not picked else choice
        self._queue.unclear[row], self._round = False, None

    def owner_queue(self, count: int = 20) -> list[int]:
        """Return up to `count` rows for the owner to `decide`, or none once the targets are certified."""
        if not isinstance(count, int | np.integer) or count < 1:
            raise InputError(f"`count` must be a whole number of 1 or more, but it is {count!r}.")
        return self._queue.next_rows(int(count), self._decisions(), self._chances)

    def cant_tell(self, row: int) -> None:
        """Take a row out of the owner's queue without a label. It counts as wrong, until it is decided after all."""
        self._queue.unclear[self._rows([row])] = True

    def certificate(self) -> Certificate | None:
        """Return the certificate of the labels, or None until the targets are certified."""
        if not self._queue.targets or not (proof := self._queue.proof(self._decisions())).is_certified:
            return None
        return certificate_of(proof, [DEFAULT_QUESTION], [self._classes], [self.labels()])

    def add_machine(self, name: str, predictions: Predictions | Model) -> None:
        """Add a machine's predictions, in place of any earlier ones under this name.

        They are a `Model`, or a table with the column item, and either label (and perhaps confidence) or a p_CLASS
        per class. An item is named as in the features' index, or else by its row.
        """
        strategy = with_machines(self._strategy)
        if isinstance(predictions, Model):
            chances = predictions.predict_proba(pd.DataFrame(np.asarray(self._features), columns=self._columns))
            table = table_of_model(predictions, list(map(cell_text, self._items)), chances)
        else:
            table = table_in(predictions, DEFAULT_QUESTION, self._classes)
        self._machines[str(name)] = output_of(table, self._items, self._classes)
        self._prior, self._round = strategy.machine_prior(list(self._machines.values())), None

    def remove_machine(self, name: str) -> None:
        """Remove a machine, as if it had never been added."""
        if self._machines.pop(str(name), None) is None:
            raise InputError(f"There is no machine {name!r}. The machines are {listing(self._machines) or 'none'}.")
        self._prior, self._round = with_machines(self._strategy).machine_prior(list(self._machines.values())), None

    def pause(self, labeler: Hashable) -> None:
        """Ask `labeler` nothing more, and set their votes aside."""
        member = self._roster[labeler]
        member.standing, member.paused_by_test = "paused", False
        self._round = None

    def resume(self, labeler: Hashable) -> None:
        """End a pause or a flag. The votes count again, and the test starts anew with the next."""
        member = self._roster[labeler]
        if member.standing != "active":
            member.standing, member.paused_by_test = "active", False
            member.excused = set(member.votes)
            self._round = None

    def revoke(self, labeler: Hashable) -> None:
        """Ask `labeler` nothing more. Their votes stay, and the rest of their share goes to the others."""
        self._roster[labeler].revoked = True
        self._round = None

    def refit(self) -> None:
        """Learn from all votes so far. Rows that were handed out but got no vote can be asked again."""
        for member in self._roster:
            member.asked.clear()
        self._stale = True
        self._current()

    def labels(self) -> pd.DataFrame:
        """Return the labels table, in item order. Like the other results, it refits first if there are new votes."""
        now = self._current()
        _, label, confidence = self._delivered()
        votes = np.bincount(now.record.counted.item, minlength=len(self._items))
        return labels_table(self._items, self._classes, label, confidence, votes, decided=now.record.gold.item)

    def estimate(self) -> Estimate:
        """Return the estimated accuracy of the labels with its range, overall and per class."""
        now = self._current()
        chances, label, confidence = self._delivered()
        named = [(label == number) & ~np.isnan(confidence) for number in range(len(self._classes))]
        decided, n_votes = np.isin(np.arange(len(label)), now.record.gold.item), len(now.record.counted)
        return estimate(
            confidence, decided, chances, named, self._classes, now.fit.sample_size, n_votes, now.fit.leeway
        )

    def machines(self) -> pd.DataFrame:
        """Return the estimated accuracy of each machine, its weak classes and any flaw."""
        return machines_table(reports_on(self._current().fit, list(self._machines), self._classes, DEFAULT_QUESTION))

    def split(self) -> Split | None:
        """Return the minority that contradicts the rest of the crowd, and the items that would settle it, or None."""
        return split_of(self._current().assessment, self._roster.names, self._items)

    def labelers(self) -> pd.DataFrame:
        """Return the labelers table, in the order of joining."""
        assessment = self._current().assessment
        return labelers_table(
            self._roster.names, assessment.n_votes, [member.status for member in self._roster], assessment.estimates()
        )

    def evidence(self, labeler: Hashable) -> Evidence:
        """Return one labeler's estimated accuracy and test result, with the votes that they rest on."""
        return evidence_on(
            self._roster[labeler].number, self._current().assessment.findings(), self._items, self._classes
        )

    def caveat(self) -> str | None:
        """Return the reason why the labelers cannot be tested against each other, or None if they can."""
        return self._current().assessment.caveat

    def probabilities(self, features: ArrayLike | pd.DataFrame | None = None) -> pd.DataFrame:
        """Return the probabilities, a column per class, of the pool or of new items with these `features`."""
        if features is None:
            return pd.DataFrame(self._current().fit.probabilities(), index=self._items, columns=self._classes)
        index = features.index if isinstance(features, pd.DataFrame) else None
        return pd.DataFrame(self.model().predict_proba(features), index=index, columns=self._classes)

    def own_probabilities(self) -> dict[Hashable, pd.DataFrame]:
        """Return the probabilities of each labeler's own classifier on their share, indexed by row.

        The result is empty unless the strategy gives each labeler a classifier, as `cal` does.
        """
        views = self._current().fit.labeler_probabilities()
        names = self._roster.names
        return {names[i]: pd.DataFrame(chances, rows, self._classes) for i, (rows, chances) in views.items()}

    def model(self) -> Model:
        """Return the classifier for new items, as it is now."""
        return Model(self._current().fit.classifier(), self._classes, columns=self._columns)

    def _current(self) -> _Round:
        """Return the latest round, after a refit if anything has changed."""
        if self._round is None or self._stale:
            self._round = fit_and_pause(self._fit, self._set_standings, self._end_pauses)
            self._stale = False
            self._out = [row for member in self._roster if member.present for row in member.asked]
        return self._round

    def _chances(self) -> tuple[Floats, Floats]:
        """Return the pool's probabilities, and each label's confidence, which is NaN where nothing is known."""
        now = self._current()
        chances = now.fit.probabilities()
        answered = self._prior.covered() if self._prior else np.zeros(len(chances), dtype=bool)
        answered[now.record.counted.item] = answered[now.record.gold.item] = True
        return chances, confidence_where_known(chances.max(axis=1), answered, self._features.shape[1] > 0)

    def _delivered(self) -> tuple[Floats, Ints, Floats]:
        """Return the pool's probabilities, the labels with those that the proof has frozen, and their confidences."""
        chances, confidence = self._chances()
        if not self._queue.targets:
            return chances, chances.argmax(axis=1), confidence
        (frozen,) = self._queue.proof(self._decisions(), (chances, confidence)).labels
        as_now = chances[np.arange(len(chances)), frozen.label]  # later votes may speak against a frozen label
        return chances, frozen.label, np.where(frozen.decided | np.isnan(confidence), frozen.confidence, as_now)

    def _decisions(self) -> Gold:
        labels, choices = np.array(list(self._gold.values()), dtype=np.intp).reshape(-1, 2).T
        return Gold(np.fromiter(self._gold, np.intp), labels, choices)

    def _fit(self) -> _Round:
        record = self._roster.record(self._decisions())
        evidence = (record.counted, self._roster.present(), record.gold)
        fit = (
            with_machines(self._strategy).refit(*evidence, self._prior)
            if self._prior
            else self._strategy.refit(*evidence)
        )
        return _Round(fit, record, self._policy, self._seed, [member.standing for member in self._roster])

    def _set_standings(self, _: _Round, standings: dict[int, str]) -> None:
        for member in self._roster:
            if standing := standings.get(member.number):
                member.standing, member.paused_by_test = standing, standing == "paused"

    def _end_pauses(self, now: _Round) -> bool:
        ended = {
            own.number: "active" for own in self._roster if own.paused_by_test and now.assessment.ends_pause(own.number)
        }
        self._set_standings(now, ended)
        return bool(ended)

    def _member(self, name: Hashable) -> Member:
        """Return the labeler with this name, who joins if they are new."""
        if name not in self._roster:
            self._roster.add(name)
            self._round = None
        return self._roster[name]

    def _class_number(self, label: Hashable | None) -> int | None:
        if label is pd.NA or (label is not None and label not in self._classes):
            raise InputError(f"There is no class {label!r}. The classes are {listing(self._classes, 20)}.")
        return None if label is None else self._classes.index(label)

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


def _as_list(values: Iterable[Hashable], name: str) -> list[Hashable]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"`{name}` must be a list of names, but it is {values!r}.")
    return [value.item() if isinstance(value, np.generic) else value for value in values]
