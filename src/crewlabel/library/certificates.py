"""Certificates: what a proof has shown about a set of labels, in a form that can be handed on with them."""

import hashlib
import json
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crewlabel.engine.labels import Labels
from crewlabel.errors import InputError
from crewlabel.formats.files import replacing
from crewlabel.formats.tables.table import cell_text
from crewlabel.library.tables import labels_table
from crewlabel.models.stats.unseen_errors import unseen_interval
from crewlabel.strategies.finishing.proof import Proof
from crewlabel.strategies.finishing.targets import has_class

FORMAT = 1
METHOD = (
    "The owner's answers count as the truth. Each label that is not the owner's own was frozen before a random draw "
    "decided whether the owner would check it. Any label that went through no such draw counts as wrong, as does any "
    "item that the owner could not tell. The errors that the checks found bound those that they missed, by the "
    "negative binomial distribution. The bound assumes nothing about the models or the labelers, and holds whenever "
    "the work is stopped."
)


@dataclass(frozen=True)
class Claim:
    """One target, and the lower `bound` that is proved. `label` is the class of a recall or a precision."""

    question: str
    measure: str
    label: str | None
    target: float
    bound: float

    @property
    def subject(self) -> str:
        """What is measured, in words."""
        return self.measure if self.label is None else f"{self.measure} of {self.label}"


@dataclass(frozen=True)
class ClassQuality:
    """The estimated precision and recall of the `items` with one class, each with a 95% interval of its own."""

    question: str
    label: str
    items: int
    precision: float | None
    precision_low: float
    precision_high: float
    recall: float | None
    recall_low: float
    recall_high: float


@dataclass(frozen=True)
class Confusion:
    """How many sampled items had one frozen `label`, and got one `answer` from the owner."""

    question: str
    label: str
    answer: str
    items: int


@dataclass(frozen=True)
class Certificate:
    """The proof that the labels with this `digest` meet all `claims`, at this `confidence`.

    `sources` counts the labels by where they come from. Of the `items`, the owner has labelled `answered`, `sampled` of
    them in the random sample, and could not tell `unclear`. `number` and `issued` are a project's.
    """

    claims: list[Claim]
    confidence: float
    items: int
    answered: int
    sampled: int
    unclear: int
    sources: dict[str, int]
    classes: list[ClassQuality]
    confusion: list[Confusion]
    digest: str
    method: str = METHOD
    number: int | None = None
    issued: str | None = None

    def __str__(self) -> str:
        several = len({claim.question for claim in self.claims}) > 1
        claims = [
            f"{each.subject}{f' in {each.question}' * several} at least {as_bound(each.bound)}" for each in self.claims
        ]
        return (
            f"At {self.confidence * 100:g}% confidence, the labels of {self.items:,} items have {' and '.join(claims)}."
        )

    def to_json(self) -> str:
        """Return the certificate as JSON."""
        return json.dumps({"crewlabel_certificate": FORMAT, **asdict(self)}, indent=2, ensure_ascii=False) + "\n"

    def to_html(self) -> str:
        """Return the certificate as one page that needs no other file."""
        from jinja2 import Environment

        template = Path(__file__).with_name("certificate.html").read_text(encoding="utf-8")
        return Environment(autoescape=True).from_string(template).render(it=self, as_bound=as_bound)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the certificate to a file that ends in .html or .json."""
        forms = {".html": self.to_html, ".json": self.to_json}
        if Path(path).suffix.lower() not in forms:
            raise InputError(f"A certificate is written as a page or as JSON. End {path} in .html or .json.")
        with replacing(Path(path)) as file:
            file.write(forms[Path(path).suffix.lower()]().encode())

    def matches(self, labels: pd.DataFrame) -> bool:
        """Return whether a labels table, in any order, holds exactly the labels that are certified."""
        return digest_of(zip(labels["question"], labels["item"], labels["label"], strict=True)) == self.digest


def as_bound(share: float) -> str:
    """Return a lower bound as a percentage, rounded down."""
    return f"{np.floor(share * 1000 + 1e-6) / 10:.1f}%"


def digest_of(labels: Iterable[tuple[Any, Any, Any]]) -> str:
    """Return the SHA-256 of (question, item, label) rows: of their sorted lines of JSON, with each cell as text."""
    rows = ([cell_text(None if cell is pd.NA else cell) for cell in row] for row in labels)
    lines = sorted(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def claims_of(proof: Proof, questions: Sequence[str], classes: Sequence[Sequence[Hashable]]) -> list[Claim]:
    """Return each target with the bound that is proved so far."""
    return [
        Claim(
            questions[each.question],
            each.measure,
            None if each.label < 0 else cell_text(classes[each.question][each.label]),
            each.level,
            bound,
        )
        for each, bound in zip(proof.targets, proof.bounds, strict=True)
    ]


def certificate_of(proof: Proof, labels: Sequence[Labels], items: Sequence[Hashable]) -> Certificate:
    """Return the certificate of a complete proof, for every question's `labels` of the items with these names."""
    questions, names = [own.question for own in labels], [list(map(cell_text, own.classes)) for own in labels]
    tables = [labels_table(items, own) for own in labels]
    asked = sorted({target.question for target in proof.targets})
    return Certificate(
        claims=claims_of(proof, questions, names),
        confidence=proof.confidence,
        items=int(proof.pool.present.sum()),
        answered=int((proof.answered & proof.pool.present).sum()),
        sampled=sum(int(walk.sampled[: walk.n_proved].sum()) for walk in proof.walks),
        unclear=proof.n_unclear,
        sources=dict(Counter(source for table in tables for source in table["source"].tolist())),
        classes=[own for at in asked for own in _qualities(proof, at, questions[at], names[at])],
        confusion=[own for at in asked for own in _confusions(proof, at, questions[at], names[at])],
        digest=digest_of(row for own in tables for row in zip(own["question"], own["item"], own["label"], strict=True)),
    )


def _samples(proof: Proof, question: int) -> Iterator[tuple[float, Any, Any]]:
    """Yield for each walk its rate, and the frozen labels and the owner's answers on its sample."""
    own = proof.pool.questions[question]
    for walk in proof.walks:
        places = np.flatnonzero((walk.sampled & own.decided[walk.items])[: walk.n_proved])
        yield walk.round.rate, walk.labels[question][places], own.label[walk.items[places]]


def _qualities(proof: Proof, question: int, name: str, classes: Sequence[str]) -> Iterator[ClassQuality]:
    own, samples = proof.labels[question], list(_samples(proof, question))
    undecided = proof.pool.present & ~own.decided
    for number, label in enumerate(classes):
        has = has_class(own.label, number) & ~np.isnan(own.confidence)
        # The low end, the estimate and the high end of the false positives, and of the false negatives.
        extra, missed = np.zeros((2, 3))
        for rate, frozen, truth in samples:
            said, is_true = has_class(frozen, number), has_class(truth, number)
            for total, seen in ((extra, int((said & ~is_true).sum())), (missed, int((is_true & ~said).sum()))):
                low, high = unseen_interval(seen, rate)
                total += (low, min(max(seen * (1 - rate) / rate, low), high), high)
        for total, among in ((extra, undecided & has), (missed, undecided & ~has)):
            total[2] += (among & ~proof.is_proved).sum()
            np.minimum(total, among.sum(), out=total)
        size = int((has & proof.pool.present).sum())
        right = size - extra
        precision, recall = (
            np.divide(right, whole, out=np.array([1.0, np.nan, 0.0]), where=whole > 0)
            for whole in (np.full(3, size), right + missed)
        )
        yield ClassQuality(name, label, size, *_in_order(precision), *_in_order(recall))


def _in_order(shares: Any) -> tuple[float | None, float, float]:
    high, estimate, low = shares.tolist()
    return None if np.isnan(estimate) else estimate, low, high


def _confusions(proof: Proof, question: int, name: str, classes: Sequence[str]) -> list[Confusion]:
    def text(label: Any) -> str:
        return (
            classes[label] if np.ndim(label) == 0 else cell_text([classes[at] for at in np.flatnonzero(label).tolist()])
        )

    pairs = Counter(
        (text(one), text(other)) for _, *both in _samples(proof, question) for one, other in zip(*both, strict=True)
    )
    return [Confusion(name, label, answer, count) for (label, answer), count in sorted(pairs.items())]
