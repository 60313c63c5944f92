"""A data set as a user would bring it, and the people who answer: recorded, simulated, or the owner."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from crewlabel.study.crowds import careful_crowd
from crewlabel.study.replay import recorded_answers

Answers = dict[str, dict[int, str]]  # by labeler and row: what they answer if they are asked
_SIMULATED = 20  # labelers


@dataclass(frozen=True)
class Pool:
    """A data set's folder. Its true labels reach only the simulated people and `accuracy`."""

    folder: Path
    errors: tuple[float, float] = (0.15, 0.15)  # of the best and the worst simulated labeler

    @cached_property
    def table(self) -> pd.DataFrame:
        """The items' ids, and their texts if they have any."""
        items = self._read("items.csv")
        return self.votes[["item"]].drop_duplicates(ignore_index=True) if items is None else items

    @cached_property
    def items(self) -> pd.Index:
        return pd.Index(self.table["item"])

    @cached_property
    def votes(self) -> pd.DataFrame | None:
        votes = self._read("votes.csv")
        return None if votes is None else votes.drop_duplicates(["item", "labeler"], keep="last")

    @cached_property
    def truth(self) -> pd.Series:
        truth = self._read("truth.csv").set_index("item")["label"]
        return truth[truth.index.isin(self.items)]

    @cached_property
    def classes(self) -> list[str]:
        return sorted({*self.truth, *([] if self.votes is None else self.votes["label"])})

    @property
    def has_photos(self) -> bool:
        return (self.folder / "images").is_dir()

    def budgets(self, shares: Iterable[float]) -> list[int]:
        """The numbers of answers for these numbers per item."""
        return [round(share * len(self.items)) for share in shares]

    def raw_items(self) -> dict[str, object]:
        """The arguments of `Project.create`: photos or texts, or else features, or else ids alone."""
        if self.has_photos:
            return {"items": self.folder / "images", "classes": self.classes}
        if "text" in self.table or not (self.folder / "features.npy").exists():
            return {"items": self.table, "classes": self.classes}
        return {"items": self.table, "classes": self.classes, "features": self.folder / "features.npy"}

    def crowd(self, seed: int) -> Answers:
        """The recorded votes, or without any, those of simulated labelers on every item."""
        if self.votes is not None:
            return recorded_answers(self.votes, self.items)
        rng, truth = np.random.default_rng([seed, 2]), self.truth[self.items].tolist()
        return {
            person.name: {row: person.answer(label, self.classes, rng) for row, label in enumerate(truth)}
            for person in careful_crowd(_SIMULATED, *self.errors)
        }

    def owner(self) -> Answers:
        """The answers of a simulated owner, who is always right."""
        return {"owner": dict(enumerate(self.truth[self.items]))}

    def accuracy(self, labels: pd.Series) -> float:
        """The share of right ones among labels by item, of those with a true label. An empty one is wrong."""
        truth = self.truth[self.truth.index.isin(labels.index)]
        return float((labels[truth.index] == truth).mean())

    def _read(self, name: str) -> pd.DataFrame | None:
        path = self.folder / name
        return pd.read_csv(path, dtype=str, keep_default_na=False) if path.exists() else None


def one_vote_each(pool: Pool, share: float, seed: int) -> pd.DataFrame:
    """One vote of the crowd's, drawn at random, on a random share of the items."""
    cast = [(row, labeler, label) for labeler, own in pool.crowd(seed).items() for row, label in own.items()]
    votes = pd.DataFrame(cast, columns=["item", "labeler", "label"]).sample(frac=1, random_state=seed)
    votes = votes.drop_duplicates("item").sample(*pool.budgets([share]), random_state=seed)
    return votes.assign(item=pool.items[votes["item"]]).reset_index(drop=True)
