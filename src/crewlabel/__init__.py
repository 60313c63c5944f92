"""Get a large pile of items labelled by many imperfect people, for a fraction of the usual votes."""

from importlib import import_module
from typing import TYPE_CHECKING

from crewlabel.errors import CrewlabelError, InputError

if TYPE_CHECKING:
    from crewlabel.learner import Learner

__all__ = ["CrewlabelError", "InputError", "Learner"]

# Loaded on first use, so that the command starts without NumPy.
_HOMES = {"Learner": "crewlabel.learner"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'crewlabel' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
