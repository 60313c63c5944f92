"""The aggregation of votes that were already collected into labels."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.library.evidence import Evidence, evidence_on
from crewlabel.library.machines import MachineReport, Predictions, machines_table, output_of, reports_on
from crewlabel.library.model import Model
from crewlabel.library.splits import Split, split_of
from crewlabel.library.tables import (
    confidence_where_known,
    labelers_table,
    labels_table,
)
from crewlabel.library.vote_frames import (
    feature_rows,
    joined,
    last_votes,
    numbered,
    numbered_classes,
    prediction_tables,
    trusted_columns,
    vote_columns,
    warn_of_strangers,
    with_predicted_classes,
    with_predicted_items,
)
from crewlabel.models.features import checked_features, warn_of_answers
from crewlabel.models.record import VoteRecord
from crewlabel.models.stats.estimates import Estimate, estimate_of_likeliest
from crewlabel.models.votes import Choice, Gold, Votes
from crewlabel.strategies import make_strategy, with_machines
from crewlabel.strategies.careless.assessment import Assessment
from crewlabel.strategies.careless.policy import Policy


@dataclass(frozen=True, eq=False)
class Aggregation:
    """The result of `aggregate`: the labels and labelers tables, and each item's probabilities by class.

    `caveat` says why the labelers cannot be tested against each other, or is None if they can. `estimate` is the
    labels' estimated accuracy with its range. `split` is None unless a minority consistently contradicts the rest.
    """

    labels: pd.DataFrame
    labelers: pd.DataFrame
    probabilities: pd.DataFrame
    caveat: str | None
    estimate: Estimate
    split: Split | None
    _assessment: Assessment = field(repr=False)
    _question: str = field(repr=False)
    _columns: Sequence[Hashable] | None = field(repr=False)
    _machines: Sequence[str] = field(repr=False)

    def machines(self) -> pd.DataFrame:
        """Return each machine's estimated accuracy, its weak classes and any flaw."""
        return machines_table(machine_reports(self))

    def model(self) -> Model:
        """Return the classifier for new items. This needs `aggregate` to have been given features."""
        classes = self.probabilities.columns.tolist()
        return Model(self._assessment.fit.classifier(), classes, self._question, columns=self._columns)

    def evidence(self, labeler: Hashable) -> Evidence:
        """Return one labeler's estimated accuracy and test result, with the votes that they rest on."""
        names = self.labelers["labeler"].tolist()
        if labeler not in names:
            raise InputError(f"There is no labeler {labeler!r}. The labelers are {listing(names)}.")
        chances = self.probabilities
        return evidence_on(names.index(labeler), self._assessment.findings(), chances.index, chances.columns.tolist())


def machine_reports(result: Aggregation) -> list[MachineReport]:
    """Return a report on each machine whose predictions were aggregated."""
    classes = [*result.probabilities.columns, None]  # a single class is fitted beside an unnamed other
    return reports_on(result._assessment.fit, result._machines, classes, result._question)


def aggregate(
    votes: pd.DataFrame,
    features: pd.DataFrame | None = None,
    trusted: pd.DataFrame | None = None,
    predictions: Predictions | Mapping[str, Predictions] | None = None,
    *,
    picked: bool = False,
    sampled: bool = False,
    seed: int = 0,
    false_alarm: float = 0.01,
    min_accuracy: float | None = None,
) -> Aggregation:
    """Turn `votes`, a row each with item, labeler and label, into labels by the pooled model.

    `features`, indexed by item, makes the labels better and gives one to items without votes too. Items keep
    its order, or else the order in which they first get a vote. Careless labelers get the status `flagged`; the
    rows' order is taken as that of time, to find those who got worse.

    `trusted`, with the columns item and label, holds the owner's own labels. They are final, and correct the others.
    Say how you chose their items: `sampled` if at random, or `picked` if while seeing their labels, as for corrections.
    `predictions` is a machine's table as for `Learner.add_machine`, or several by name. They label their items too.
    """
    (item_names, labeler_names, label_names), question = vote_columns(votes)
    n_votes = len(item_names)
    if trusted is not None:  # their items and classes are numbered along with the votes'
        own_items, own_labels = trusted_columns(trusted, question)
        item_names, label_names = joined(item_names, own_items), joined(label_names, own_labels)
    rows, items = numbered(item_names)
    if features is not None:
        rows = feature_rows(items, features)[rows]
        items = features.index
        warn_of_answers(features)
    numbers, labelers = numbered(labeler_names)
    labels, classes = numbered_classes(label_names)
    live = last_votes(Votes(rows[:n_votes], numbers, labels[:n_votes]), len(labelers))
    gold = Gold(
        rows[n_votes:], labels[n_votes:], np.full(len(rows) - n_votes, Choice.stated(picked=picked, sampled=sampled))
    )
    tables = prediction_tables(predictions, question, classes)
    if tables:
        classes = with_predicted_classes(classes, tables)
        items = with_predicted_items(items, tables) if features is None else items
    warn_of_strangers(live, gold, items, classes, has_features=features is not None)

    policy = Policy("flag", false_alarm, min_accuracy)
    policy.check(max(2, len(classes)))
    values = np.zeros((len(items), 0)) if features is None else checked_features(features, allow_none=True)
    strategy = with_machines(make_strategy("pooled", values, max(2, len(classes)), seed))
    machines = strategy.machine_prior([output_of(table, items, classes.tolist()) for table in tables.values()])
    fit = strategy.refit(live, np.ones(len(labelers), bool), gold, machines)
    chances = fit.probabilities()[:, : len(classes)]
    record = VoteRecord(live, fresh=np.ones(len(live), bool), paused=np.zeros(len(labelers), bool), gold=gold)
    assessment = Assessment(fit, record, policy)
    status = [assessment.new_standing(number, "active") or "active" for number in range(len(labelers))]
    per_item = np.bincount(live.item, minlength=len(items))
    answered = (np.bincount(rows, minlength=len(items)) > 0) | (machines.covered() if machines else False)
    confidence = confidence_where_known(chances.max(axis=1), answered, values.shape[1] > 0)
    return Aggregation(
        labels_table(items, classes.tolist(), chances.argmax(axis=1), confidence, per_item, question, gold.item),
        labelers_table(labelers, assessment.n_votes, status, assessment.estimates()),
        pd.DataFrame(chances, index=items, columns=classes),
        assessment.caveat,
        estimate_of_likeliest(chances, confidence, gold.item, classes.tolist(), fit.sample_size, len(live), fit.leeway),
        split_of(assessment, labelers, items),
        assessment,
        question,
        None if features is None else features.columns.tolist(),
        list(tables),
    )
