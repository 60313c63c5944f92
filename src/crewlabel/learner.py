"""A labeling job in memory, for notebooks and studies."""

import operator
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from crewlabel.errors import InputError, listing
from crewlabel.model import Model
from crewlabel.models.arrays import Ints
from crewlabel.models.features import checked_features
from crewlabel.models.votes import Votes
from crewlabel.strategies import DEFAULT_STRATEGY, Dealer, Fit, make_strategy
from crewlabel.tables import check_classes, labelers_table, labels_table


class Learner:
    """Choose what to ask whom about one question, and turn the votes into labels.

    `features` has a row per item; a DataFrame's index names the items. Someone who is not among `labelers`
    joins with their first `ask` or `tell`. `options` go to the strategy; `shares` is given by name.
    """

    def __init__(
        self,
        features: ArrayLike | pd.DataFrame,
        classes: Iterable[Hashable],
        labelers: Iterable[Hashable] | None = None,
        strategy: str = DEFAULT_STRATEGY,
        seed: int = 0,
        careless: str = "off",
        **options: Any,
    ) -> None:
        if careless != "off":
            raise InputError(f"careless={careless!r} is not available. Use 'off', and judge by labelers().")
        self._features = checked_features(features, allow_none=True)
        self._items = list(features.index if isinstance(features, pd.DataFrame) else range(len(self._features)))
        self._columns = list(features.columns) if isinstance(features, pd.DataFrame) else None
        self._classes = _as_list(classes, "classes")
        check_classes(self._classes)
        self._numbers: dict[Hashable, int] = {}
        self._present: list[bool] = []
        self._votes: list[dict[int, int]] = []  # per labeler: row -> class number
        self._fit: Fit | None = None  # None when somebody has joined or left since
        for name in [] if labelers is None else _as_list(labelers, "labelers"):
            if name in self._numbers:
                raise InputError(f"The labeler {name!r} is named twice. Give each name once.")
            self._number(name)
        if options.get("shares") is not None:
            options["shares"] = self._numbered_shares(options["shares"])
        self._strategy = make_strategy(strategy, self._features, len(self._classes), seed, **options)
        self._asked: dict[int, set[int]] = {}  # since the last refit, per labeler
        self._dealer: Dealer | None = None  # made on the first ask, since labels alone need none
        self._out: list[int] = []  # rows that the dealer has yet to hear of
        self._behind = True

    def ask(self, labeler: Hashable, among: Iterable[int] | None = None) -> int | None:
        """The row that `labeler` should vote on next, or None when nothing is left for them."""
        allowed = None if among is None else self._rows(among)
        number = self._number(labeler)
        if not self._present[number]:
            return None
        fit = self._fit or self._current()
        rows = fit.candidates(number) if allowed is None else allowed
        seen = self._asked.setdefault(number, set())
        self._dealer = self._dealer or fit.dealer()
        while self._out:
            self._dealer.mark_out(self._out.pop())
        row = next(self._dealer.offers(number, rows[~np.isin(rows, [*self._votes[number], *seen])]), None)
        if row is not None:
            seen.add(row)
        return row

    def tell(self, labeler: Hashable, row: int, label: Hashable | None) -> None:
        """Record a vote. It replaces the labeler's earlier vote on that row; None withdraws it."""
        row = int(self._rows([row])[0])
        if label is pd.NA or (label is not None and label not in self._classes):
            raise InputError(f"There is no class {label!r}. The classes are {listing(self._classes, 20)}.")
        votes = self._votes[self._number(labeler)]
        if label is None:
            votes.pop(row, None)
        else:
            votes[row] = self._classes.index(label)
        self._out.append(row)
        self._behind = True

    def leave(self, labeler: Hashable) -> None:
        """Ask `labeler` nothing more. Their votes stay, and the rest of their share goes to the others."""
        if labeler not in self._numbers:
            raise InputError(f"There is no labeler {labeler!r}. The labelers are {listing(self._numbers)}.")
        self._present[self._numbers[labeler]] = False
        self._fit = None

    def refit(self) -> None:
        """Learn from all votes so far. Rows that were handed out but got no vote can be asked again."""
        self._asked, self._behind = {}, True
        self._current()

    def labels(self) -> pd.DataFrame:
        """The labels table, in item order. Like the other results, it refits first if votes are waiting."""
        chances = self._current().probabilities()
        votes = np.bincount(self._all_votes().item, minlength=len(self._items))
        return labels_table(self._items, self._classes, chances.argmax(axis=1), chances.max(axis=1), votes)

    def labelers(self) -> pd.DataFrame:
        """The labelers table, in order of joining."""
        fit = self._current()
        votes = np.array([len(votes) for votes in self._votes], dtype=np.intp)
        status = ["active" if present else "revoked" for present in self._present]
        return labelers_table(list(self._numbers), votes, fit.accuracy(), status, fit.quality())

    def probabilities(self, features: ArrayLike | pd.DataFrame | None = None) -> pd.DataFrame:
        """A column of probabilities per class: for the pool, or for new items with these `features`."""
        if features is None:
            return pd.DataFrame(self._current().probabilities(), index=self._items, columns=self._classes)
        index = features.index if isinstance(features, pd.DataFrame) else None
        return pd.DataFrame(self.model().predict_proba(features), index=index, columns=self._classes)

    def model(self) -> Model:
        """The classifier for new items, as it is now."""
        return Model(self._current().classifier(), self._classes, columns=self._columns)

    def _current(self) -> Fit:
        if self._fit is None or self._behind:
            self._fit = self._strategy.refit(self._all_votes(), np.array(self._present, dtype=bool))
            self._dealer, self._out = None, [row for rows in self._asked.values() for row in rows]
            self._behind = False
        return self._fit

    def _all_votes(self) -> Votes:
        return Votes.of(
            (row, labeler, label) for labeler, votes in enumerate(self._votes) for row, label in votes.items()
        )

    def _number(self, name: Hashable) -> int:
        if name not in self._numbers:
            self._numbers[name] = len(self._numbers)
            self._present.append(True)
            self._votes.append({})
            self._fit = None
        return self._numbers[name]

    def _rows(self, values: Iterable[int]) -> Ints:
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
        for name in shares:
            self._number(name)
        if missing := [name for name in self._numbers if name not in shares]:
            raise InputError(f"`shares` lacks the labelers {listing(missing)}. Give every labeler a share.")
        return [self._rows(shares[name]) for name in self._numbers]


def _as_list(values: Iterable[Hashable], name: str) -> list[Hashable]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"`{name}` must be a list of names, but it is {values!r}.")
    return [value.item() if isinstance(value, np.generic) else value for value in values]
