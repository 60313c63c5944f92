"""The rule for the names of labelers, classes and questions."""

import unicodedata

from crewlabel.errors import InputError

_LONGEST_NAME = 200


def checked_name(name: str, kind: str) -> str:
    """Return the name without outer spaces, or raise InputError if it cannot name this `kind` of thing."""
    name = name.strip()
    if not 0 < len(name) <= _LONGEST_NAME or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise InputError(
            f"{name[:50]!r} cannot name a {kind}. Use 1 to {_LONGEST_NAME} characters of ordinary text on one line."
        )
    return name
