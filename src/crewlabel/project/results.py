"""What a snapshot holds for one question: a file with every item's label, and a summary in the store."""

import secrets
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from crewlabel.formats.files import replacing
from crewlabel.models.arrays import Floats, Ints
from crewlabel.project.folder import Project
from crewlabel.project.state import State
from crewlabel.store import snapshots
from crewlabel.strategies.review import Findings, Review

_FORMAT = 1


@dataclass(frozen=True)
class Results:
    """`label`, `confidence` and `votes` have an entry per item. `decided` lists those whose label is the owner's."""

    label: Ints
    confidence: Floats
    votes: Ints
    decided: Ints
    pace: Floats
    findings: Findings

    @classmethod
    def of(cls, review: Review | None, state: State, question: int, n_classes: int) -> Self:
        """An item without a vector is labelled by its votes alone."""
        record = state.records[question]
        voted, counts = record.counted.tally(n_classes)
        chances = np.full((state.n_items, n_classes), 1 / n_classes)
        chances[voted] = (counts + 1 / n_classes) / (counts.sum(axis=1, keepdims=True) + 1)
        if review is None:
            findings = Findings.none(len(state.labelers), state.policy)
        else:
            chances[state.encoded], findings = review.fit.probabilities(), review.findings()
            findings = replace(findings, item=state.encoded[findings.item])
        chances, per_item = record.gold.imposed(chances), np.bincount(record.counted.item, minlength=state.n_items)
        return cls(chances.argmax(axis=1), chances.max(axis=1), per_item, record.gold.item, state.pace, findings)

    def summary(self, n_classes: int, state: State, caveat: str | None) -> dict[str, Any]:
        """What the owner's page needs, so that it never reads the file."""
        found = self.findings
        estimates = {
            "accuracy": found.accuracy,
            "quality": found.quality,
            "accuracy_low": found.low,
            "accuracy_high": found.high,
            "statistic": found.statistic,
            "seconds_per_vote": self.pace,
        }
        return {
            "encoded": len(state.encoded),
            "informed": bool(self.votes.any() or len(self.decided)),
            "labels": np.bincount(self.label, minlength=n_classes).tolist(),
            "confidence": float(self.confidence.mean()),
            "caveat": caveat,
            "labelers": [
                {
                    name: None if np.isnan(values[person.id]) else float(values[person.id])
                    for name, values in estimates.items()
                }
                for person in state.labelers
            ],
        }

    def save(self, folder: Path, number: int) -> str:
        """Return the new file's name, which starts with the snapshot's number."""
        name = f"{number}-{secrets.token_hex(4)}.npz"
        folder.mkdir(exist_ok=True)
        with replacing(folder / name) as file:
            own = {name: values for name, values in vars(self).items() if name != "findings"}
            np.savez(file, format=_FORMAT, **own, **{f"found_{k}": v for k, v in vars(self.findings).items()})
        return name

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """None if the file is gone, damaged or of another format: a refit can always make it again."""
        try:
            with path.open("rb") as file, np.load(file) as arrays:
                if arrays["format"] != _FORMAT:
                    return None
                findings = Findings(**{name: arrays[f"found_{name}"] for name in Findings.__dataclass_fields__})
                own = {name: arrays[name] for name in cls.__dataclass_fields__ if name != "findings"}
                return cls(**own, findings=findings)
        except (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
            return None


def newest_results(project: Project, question: int) -> Results | None:
    """Without a refit, so they may be behind the votes."""
    tried = None
    while True:
        with project.database.reading() as tx:
            snapshot = snapshots.newest(tx, question)
        if snapshot is None or snapshot.file == tried:
            return None
        if found := Results.load(project.folder / "snapshots" / snapshot.file):
            return found
        tried = snapshot.file  # the trainer may just have replaced it


def remove_older(folder: Path, number: int) -> None:
    for path in folder.glob("[0-9]*-*.npz"):
        if int(path.name.partition("-")[0]) < number:
            path.unlink(missing_ok=True)
