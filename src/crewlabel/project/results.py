"""What a snapshot holds for one question: a file with every item's label, and a summary in the store."""

import secrets
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from crewlabel.formats.files import replacing
from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.votes import Votes
from crewlabel.project.state import State
from crewlabel.strategies import Fit

_FORMAT = 1


@dataclass(frozen=True)
class Results:
    """`label`, `confidence` and `votes` have an entry per item; `accuracy` and `quality` one per labeler."""

    label: Ints
    confidence: Floats
    votes: Ints
    accuracy: Floats
    quality: Floats

    @classmethod
    def of(cls, fit: Fit | None, state: State, votes: Votes, n_classes: int) -> Self:
        """An item without a vector is labelled by its votes alone."""
        voted, counts = votes.tally(n_classes)
        chances = np.full((state.n_items, n_classes), 1 / n_classes)
        chances[voted] = (counts + 1 / n_classes) / (counts.sum(axis=1, keepdims=True) + 1)
        accuracy = quality = np.full(len(state.present), np.nan)
        if fit is not None:
            chances[state.encoded], accuracy, quality = fit.probabilities(), fit.accuracy(), fit.quality()
        per_item = np.bincount(votes.item, minlength=state.n_items)
        return cls(chances.argmax(axis=1), chances.max(axis=1), per_item, accuracy, quality)

    def summary(self, n_classes: int, encoded: int) -> dict[str, Any]:
        """What the owner's page needs, so that it never reads the file."""
        return {
            "encoded": encoded,
            "votes": int(self.votes.sum()),
            "labels": np.bincount(self.label, minlength=n_classes).tolist(),
            "confidence": float(self.confidence.mean()),
            "accuracy": [None if np.isnan(value) else float(value) for value in self.accuracy],
            "quality": [None if np.isnan(value) else float(value) for value in self.quality],
        }

    def save(self, folder: Path, number: int) -> str:
        """Return the new file's name, which starts with the snapshot's number."""
        name = f"{number}-{secrets.token_hex(4)}.npz"
        folder.mkdir(exist_ok=True)
        with replacing(folder / name) as file:
            np.savez(file, format=_FORMAT, **vars(self))
        return name

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """None if the file is gone, damaged or of another format: a refit can always make it again."""
        try:
            with path.open("rb") as file, np.load(file) as arrays:
                if arrays["format"] != _FORMAT:
                    return None
                return cls(**{name: arrays[name] for name in cls.__dataclass_fields__})
        except (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
            return None


def remove_older(folder: Path, number: int) -> None:
    for path in folder.glob("[0-9]*-*.npz"):
        if int(path.name.partition("-")[0]) < number:
            path.unlink(missing_ok=True)
