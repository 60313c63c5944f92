"""Which labels are the same class."""

import re
from collections.abc import Sequence

import pandas as pd

_WHOLE = re.compile(r"^(-?\d+)[.,]0$")  # as pandas writes whole numbers beside NaN


def class_key(name: str) -> str:
    return _WHOLE.sub(r"\1", name.strip()).casefold()


def spellings(labels: Sequence[str], known: Sequence[str] = ()) -> tuple[dict[str, str], list[str]]:
    """Labels that differ only in case, outer spaces or a zero fraction are one class: the known one, or the first."""
    first: dict[str, str] = {}
    for name in [*known, *(_WHOLE.sub(r"\1", label.strip()) for label in labels)]:
        first.setdefault(class_key(name), name)
    changes = {label: label if label in known else first[class_key(label)] for label in labels}
    return changes, [f"Read the label {old!r} as {new!r}." for old, new in changes.items() if old != new]


def unify_spellings(labels: "pd.Series[str]") -> tuple["pd.Series[str]", list[str]]:
    """To the commonest."""
    changes, warnings = spellings(labels.value_counts().index.tolist())
    return labels.map(changes), warnings
