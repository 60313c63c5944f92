"""The aggregation of votes that were already collected into labels."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.tables.columns import COLUMN_NAMES, VOTE_ROLES
from crewlabel.formats.tables.table import cell_text
from crewlabel.formats.votes.spelling import first_spellings
from crewlabel.library.evidence import Evidence, evidence_on
from crewlabel.library.model import Model
from crewlabel.library.splits import Split, split_of
from crewlabel.library.tables import (
    DEFAULT_QUESTION,
    MOST_CLASSES,
    confidence_where_known,
    labelers_table,
    labels_table,
)
from crewlabel.models.arrays import Ints
from crewlabel.models.features import checked_features, warn_of_answers
from crewlabel.models.record import VoteRecord
from crewlabel.models.stats.estimates import Estimate, estimate_of_likeliest
from crewlabel.models.votes import Gold, Votes
from crewlabel.strategies import make_strategy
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


def aggregate(
    votes: pd.DataFrame,
    features: pd.DataFrame | None = None,
    trusted: pd.DataFrame | None = None,
    *,
    seed: int = 0,
    false_alarm: float = 0.01,
    min_accuracy: float | None = None,
) -> Aggregation:
    """Turn `votes`, a row each with item, labeler and label, into labels by the pooled model.

    `features`, indexed by item, makes the labels better and gives one to items without votes too. Items keep
    its order, or else the order in which they first get a vote. Careless labelers get the status `flagged`; the
    rows' order is taken as that of time, to find those who got worse.

    `trusted`, with the columns item and label, holds the owner's own labels. They are final, and correct the others.
    """
    (item_names, labeler_names, label_names), question = _columns(votes)
    n_votes = len(item_names)
    if trusted is not None:  # their items and classes are numbered along with the votes'
        own_items, own_labels = _trusted_columns(trusted, question)
        item_names, label_names = _joined(item_names, own_items), _joined(label_names, own_labels)
    rows, items = _numbered(item_names)
    if features is not None:
        rows = _rows(items, features)[rows]
        items = features.index
        warn_of_answers(features)
    numbers, labelers = _numbered(labeler_names)
    labels, classes = _classes(label_names)
    live = _last_votes(Votes(rows[:n_votes], numbers, labels[:n_votes]), len(labelers))
    gold = Gold(rows[n_votes:], labels[n_votes:])
    _warn_of_strangers(live, gold, items, classes, has_features=features is not None)

    policy = Policy("flag", false_alarm, min_accuracy)
    policy.check(max(2, len(classes)))
    values = np.zeros((len(items), 0)) if features is None else checked_features(features, allow_none=True)
    fit = make_strategy("pooled", values, max(2, len(classes)), seed).refit(live, np.ones(len(labelers), bool), gold)
    chances = fit.probabilities()[:, : len(classes)]
    record = VoteRecord(live, fresh=np.ones(len(live), bool), paused=np.zeros(len(labelers), bool), gold=gold)
    assessment = Assessment(fit, record, policy)
    status = [assessment.new_standing(number, "active") or "active" for number in range(len(labelers))]
    per_item = np.bincount(live.item, minlength=len(items))
    answered = np.bincount(rows, minlength=len(items)) > 0
    confidence = confidence_where_known(chances.max(axis=1), answered, values.shape[1] > 0)
    return Aggregation(
        labels_table(items, classes.tolist(), chances.argmax(axis=1), confidence, per_item, question, gold.item),
        labelers_table(labelers, assessment.n_votes, status, assessment.estimates()),
        pd.DataFrame(chances, index=items, columns=classes),
        assessment.caveat,
        estimate_of_likeliest(chances, confidence, gold.item, classes.tolist(), fit.sample_size),
        split_of(assessment, labelers, items),
        assessment,
        question,
        None if features is None else features.columns.tolist(),
    )


def _columns(votes: pd.DataFrame) -> tuple[list["pd.Series[Any]"], str]:
    """Return the item, labeler and label columns of the votes that count, and the name of their question."""
    wanted = "a DataFrame with a row per vote and the columns item, labeler and label"
    if not isinstance(votes, pd.DataFrame):
        raise InputError(f"`votes` must be {wanted}, but it is a {type(votes).__name__}.")
    if "counted" in votes.columns:  # as a project exports them
        votes = votes[votes["counted"].astype(bool)]
    if "paused" in votes.columns:
        votes = votes[~votes["paused"].isin([True])]
    names = [_column_for(role, votes) for role in VOTE_ROLES]
    if None in names or votes.empty or not votes.columns.is_unique:
        raise InputError(f"`votes` must be {wanted}, but it has {len(votes)} rows of {listing(votes.columns, 8)}.")
    asked = votes["question"].dropna().unique().tolist() if "question" in votes.columns else []
    if len(asked) > 1:
        raise InputError(f"The votes are on the questions {listing(asked)}. Give one at a time.")
    return [votes[name] for name in names], "".join(map(str, asked)) or DEFAULT_QUESTION


def _trusted_columns(trusted: pd.DataFrame, question: str) -> list["pd.Series[Any]"]:
    """Return the item and label columns of the owner's labels on a question, without the rows that have no label."""
    wanted = "a DataFrame with a row per item and the columns item and label"
    if not isinstance(trusted, pd.DataFrame):
        raise InputError(f"`trusted` must be {wanted}, but it is a {type(trusted).__name__}.")
    item, label = (_column_for(role, trusted) for role in ("item", "label"))
    if item is None or label is None or not trusted.columns.is_unique:
        raise InputError(f"`trusted` must be {wanted}, but it has the columns {listing(trusted.columns, 8)}.")
    if "question" in trusted.columns and trusted["question"].nunique() > 1:
        trusted = trusted[trusted["question"] == question]
    rows = trusted.loc[trusted[label].notna() & ~trusted[label].isin([""]), [item, label]].drop_duplicates()
    if repeated := rows[item][rows[item].duplicated()].tolist():
        raise InputError(f"`trusted` gives the items {listing(repeated)} different labels. Keep one for each.")
    return [rows[item], rows[label]]


def _joined(of_votes: "pd.Series[Any]", of_trusted: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return a column of the votes followed by that of the owner's labels, where 1 and "1" are the same value."""
    known = {cell_text(value): value for value in of_votes.drop_duplicates().tolist()}
    own = pd.Series([known.get(cell_text(value), value) for value in of_trusted.tolist()], of_trusted.index)
    return pd.concat([of_votes, own]).rename(of_votes.name) if len(own) else of_votes


def _column_for(role: str, votes: pd.DataFrame) -> str | None:
    """Return the name of the column that has this role, or None.

    Where several fit, a plain name such as `worker` is preferred to one such as `labeler_id`.
    """
    present = [name for name in COLUMN_NAMES[role] if name in votes.columns]
    return min(present, key=lambda name: name.endswith(("id", "_name")), default=None)


def _numbered(column: "pd.Series[Any]", *, sort: bool = False) -> tuple[Ints, "pd.Index[Any]"]:
    """Return a number for each value of the column, and the distinct values. Refuse missing ones."""
    # pandas numbers text that it keeps in Python objects twice as fast when it is handed them bare.
    bare = getattr(column.dtype, "storage", None) == "python"
    try:
        numbers, names = pd.factorize(np.asarray(column) if bare else column, sort=sort)
    except TypeError as error:
        raise InputError(f"Each vote's {column.name} must be one text or number ({error}). Correct it.") from None
    lacking = np.append(pd.Index(names).isin([""]), True)[numbers]  # a missing value's number is -1
    if lacking.any():
        rows = listing(column.index[lacking].tolist())
        raise InputError(f"The votes in rows {rows} have no {column.name}. Fill it in, or drop those rows.")
    return numbers, pd.Index(names)


def _rows(item_names: "pd.Index[Any]", features: pd.DataFrame) -> Ints:
    """Return the row of `features` for each of these items."""
    if not isinstance(features, pd.DataFrame):
        raise InputError("`features` must be a DataFrame indexed by item: pandas.DataFrame(array, index=items).")
    if not features.index.is_unique:
        repeated = features.index[features.index.duplicated()].tolist()
        raise InputError(f"The features list the items {listing(repeated)} more than once. Keep one row of each.")
    rows = features.index.get_indexer(item_names)
    if (rows < 0).any():
        raise InputError(
            f"There are votes on the items {listing(item_names[rows < 0].tolist())}, but the known items are "
            f"{listing(features.index.tolist(), 3)}. Use the same ids in both, and add what is missing."
        )
    return rows


def _classes(label_names: "pd.Series[Any]") -> tuple[Ints, "pd.Index[Any]"]:
    """Return each vote's class number, and the classes, with different spellings of one class merged.

    The classes are sorted, so that the order of the votes does not decide ties.
    """
    labels, classes = _numbered(label_names, sort=True)
    if len(classes) > MOST_CLASSES:
        raise InputError(f"The votes name {len(classes):,} classes; the limit is {MOST_CLASSES:,}. Is `label` right?")
    commonest_first = np.argsort(-np.bincount(labels), kind="stable").tolist()
    same = first_spellings([str(classes[number]) for number in commonest_first])
    kept = {number: commonest_first[place] for number, place in zip(commonest_first, same, strict=True)}
    for number, read_as in kept.items():
        if read_as != number:
            warnings.warn(f"Read the label {classes[number]!r} as {classes[read_as]!r}.", stacklevel=3)
    numbers, places = np.unique([kept[number] for number in range(len(classes))], return_inverse=True)
    return places[labels], classes[numbers]


def _warn_of_strangers(
    votes: Votes, gold: Gold, items: "pd.Index[Any]", classes: "pd.Index[Any]", *, has_features: bool
) -> None:
    """Warn of trusted labels whose class, or whose item, no vote has, since that is often a slip."""
    if not len(gold):
        return
    if unvoted := classes[np.setdiff1d(gold.label, votes.label)].tolist():
        warnings.warn(f"The trusted labels name the classes {listing(unvoted)}, which no vote names.", stacklevel=3)
    if not has_features and (unvoted := items[np.setdiff1d(gold.item, votes.item)].tolist()):
        warnings.warn(f"The trusted items {listing(unvoted)} have no votes, so they teach nothing.", stacklevel=3)


def _last_votes(votes: Votes, n_labelers: int) -> Votes:
    """Return only each labeler's last vote on each item, and warn if that drops any."""
    repeated = pd.Index(votes.item * n_labelers + votes.labeler).duplicated(keep="last")
    if not repeated.any():
        return votes
    warnings.warn(f"{repeated.sum()} votes give way to a later one by the same labeler on the item.", stacklevel=3)
    return votes.where(~repeated)
