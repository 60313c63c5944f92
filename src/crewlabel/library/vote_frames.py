"""Checking and numbering the DataFrames that `aggregate` is given."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.tables.columns import COLUMN_NAMES, VOTE_ROLES
from crewlabel.formats.tables.table import cell_text
from crewlabel.formats.votes.predictions import PredictionTable
from crewlabel.formats.votes.spelling import class_key, first_spellings
from crewlabel.library.machines import table_in
from crewlabel.library.tables import (
    DEFAULT_QUESTION,
    MOST_CLASSES,
)
from crewlabel.models.arrays import Ints
from crewlabel.models.votes import Gold, Votes


def vote_columns(votes: pd.DataFrame) -> tuple[list["pd.Series[Any]"], str]:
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


def trusted_columns(trusted: pd.DataFrame, question: str) -> list["pd.Series[Any]"]:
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


def prediction_tables(predictions: Any, question: str, classes: "pd.Index[Any]") -> dict[str, PredictionTable]:
    """Return each machine's predictions on the question, by name."""
    if predictions is None:
        return {}
    by_name = predictions if isinstance(predictions, Mapping) else {"machine": predictions}
    return {str(name): table_in(own, question, classes) for name, own in by_name.items()}


def with_predicted_classes(classes: "pd.Index[Any]", tables: dict[str, PredictionTable]) -> "pd.Index[Any]":
    """Return the classes followed by those that only machines name, with a warning if there are any."""
    named = [name for own in tables.values() for name in own.names or own.rows["label"].unique().tolist()]
    known = {class_key(cell_text(name)) for name in classes}
    new = list({class_key(name): name for name in named if class_key(name) not in known}.values())
    if known.isdisjoint(map(class_key, named)) or len(classes) + len(new) > MOST_CLASSES:
        raise InputError(
            f"The predictions name the classes {listing(new)}, but the votes {listing(classes)}. Use the same."
        )
    if not new:
        return classes
    warnings.warn(f"The predictions name the classes {listing(new)}, which no vote names.", stacklevel=3)
    return _extended(classes, new)


def with_predicted_items(items: "pd.Index[Any]", tables: dict[str, PredictionTable]) -> "pd.Index[Any]":
    """Return the items followed by those that only machines have answered."""
    known = set(map(cell_text, items))
    # A table with none of the ids is left to be refused.
    matching = [own.rows["item"].tolist() for own in tables.values() if not known.isdisjoint(own.rows["item"])]
    return _extended(items, list(dict.fromkeys(name for names in matching for name in names if name not in known)))


def _extended(known: "pd.Index[Any]", new: list[str]) -> "pd.Index[Any]":
    """Return the known values followed by new ones, which become whole numbers if the known ones are."""
    are_numbers = pd.api.types.is_integer_dtype(known) and all(
        name.isdecimal() and str(int(name)) == name for name in new
    )
    return known.append(pd.Index(list(map(int, new)) if are_numbers else new)) if new else known


def joined(of_votes: "pd.Series[Any]", of_trusted: "pd.Series[Any]") -> "pd.Series[Any]":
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


def numbered(column: "pd.Series[Any]", *, sort: bool = False) -> tuple[Ints, "pd.Index[Any]"]:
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


def feature_rows(item_names: "pd.Index[Any]", features: pd.DataFrame) -> Ints:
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


def numbered_classes(label_names: "pd.Series[Any]") -> tuple[Ints, "pd.Index[Any]"]:
    """Return each vote's class number, and the classes, with different spellings of one class merged.

    The classes are sorted, so that the order of the votes does not decide ties.
    """
    labels, classes = numbered(label_names, sort=True)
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


def warn_of_strangers(
    votes: Votes, gold: Gold, items: "pd.Index[Any]", classes: "pd.Index[Any]", *, has_features: bool
) -> None:
    """Warn of trusted labels whose class, or whose item, no vote has, since that is often a slip."""
    if not len(gold):
        return
    if unvoted := classes[np.setdiff1d(gold.label, votes.label)].tolist():
        warnings.warn(f"The trusted labels name the classes {listing(unvoted)}, which no vote names.", stacklevel=3)
    if not has_features and (unvoted := items[np.setdiff1d(gold.item, votes.item)].tolist()):
        warnings.warn(f"The trusted items {listing(unvoted)} have no votes, so they teach nothing.", stacklevel=3)


def last_votes(votes: Votes, n_labelers: int) -> Votes:
    """Return only each labeler's last vote on each item, and warn if that drops any."""
    repeated = pd.Index(votes.item * n_labelers + votes.labeler).duplicated(keep="last")
    if not repeated.any():
        return votes
    warnings.warn(f"{repeated.sum()} votes give way to a later one by the same labeler on the item.", stacklevel=3)
    return votes.where(~repeated)
