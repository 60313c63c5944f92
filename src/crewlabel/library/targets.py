"""Targets as users write them, such as `recall of spam 90%; macro-F1 in topic 0.8`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from crewlabel.errors import InputError, listing
from crewlabel.formats.votes.spelling import class_key
from crewlabel.strategies.finishing.targets import Measure, Target

_TARGET = re.compile(r"(.*?)[\s=:]+(\d*[.,]?\d+)\s*(%?)")
_MOST_TARGETS = 50  # each takes time at every refit


class NamedQuestion(NamedTuple):
    """A question's name, and its classes' numbers by every name that they go by."""

    name: str
    classes: Mapping[str, int]


def targets_as_text(targets: Any) -> str:
    """Return targets that are given as a text, a list of texts or a dict of levels as one text."""
    if isinstance(targets, Mapping):
        targets = [f"{measure} {level}" for measure, level in targets.items()]
    return "; ".join(map(str, targets)) if isinstance(targets, list | tuple) else str(targets or "")


def parse_targets(accuracy: float | None, text: str | None, questions: Sequence[NamedQuestion]) -> list[Target]:
    """Return the targets: an `accuracy` for every question, and those in the text, which semicolons separate."""
    found = [Target("accuracy", accuracy, number) for number in range(len(questions))] if accuracy else []
    parts = [part.strip() for part in re.split(r"[;\n]", text or "") if part.strip()]
    subjects: dict[str, list[tuple[Measure, int, int]]] = {}
    for words, measure, question, label in _subjects(questions) if parts else ():
        subjects.setdefault(_plain(words), []).append((measure, question, label))
    for part in parts[: _MOST_TARGETS + 1]:
        match = _TARGET.fullmatch(part)
        level = float(Decimal(match[2].replace(",", ".")) / (100 if match[3] else 1)) if match else 0
        if not match or _plain(match[1]) not in subjects or not 0 < level < 1:
            classes = listing([name for question in questions for name in question.classes], 20)
            raise InputError(
                f"{part[:100]!r} is no target. Write `accuracy`, `macro-F1`, `recall of CLASS` or `precision of "
                f"CLASS`, perhaps `in QUESTION`, and a level below 1, such as 0.9 or 90%. The classes are {classes}.",
                code="bad_setting",
                setting="targets",
            )
        found += [Target(measure, level, question, label) for measure, question, label in subjects[_plain(match[1])]]
    if len(parts) > _MOST_TARGETS:
        raise InputError(f"There may be {_MOST_TARGETS} targets at most. For all classes at once, use macro-F1.")
    return list(dict.fromkeys(found))


def _subjects(questions: Sequence[NamedQuestion]) -> Iterator[tuple[str, Measure, int, int]]:
    """Yield each way to name what a target measures. One that names no question stands for all that it fits."""
    overall: tuple[Measure, ...] = ("accuracy", "macro-F1")
    by_class: tuple[Measure, ...] = ("recall", "precision")
    for number, question in enumerate(questions):
        for place in ("", f" in {question.name}"):
            yield from ((f"{measure}{place}", measure, number, -1) for measure in overall)
            for name, label in question.classes.items():
                yield from ((f"{measure} of {name}{place}", measure, number, label) for measure in by_class)


def _plain(words: str) -> str:
    return re.sub(r"^macro[ _]?f1", "macro-f1", " ".join(class_key(words).split()))
