"""The methods of a study, as users name them: `cal`, `cal:ensemble=sum`, `pooled:machine`, or `mine.py:Mine`."""

import hashlib
import importlib
import inspect
import runpy
from collections.abc import Hashable
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from crewlabel.errors import InputError
from crewlabel.library.learner import Learner
from crewlabel.strategies import STRATEGIES, check_uses_machines, make_strategy, options_of
from crewlabel.study.replay import Method
from crewlabel.study.tasks import Task

_MACHINE = "machine"  # the option that gives a strategy the data's predictions


class Contender(Method, Protocol):
    """A method that a study can compare. It is built as `Contender(features, classes, labelers, seed)`."""

    def probabilities(self, features: pd.DataFrame | None = None) -> pd.DataFrame:
        """Return the probabilities, a column per class, of the pool or of new items with these `features`."""


def fingerprint(spec: str) -> str:
    """Return a text that identifies a method, and changes with the source of a user's own.

    Raise `InputError` if the spec names no method.
    """
    name, options = _parsed(spec)
    if name in STRATEGIES or ":" not in spec:
        has_machine = options.pop(_MACHINE, None) is not None
        strategy = make_strategy(name, np.zeros((1, 1)), 2, 0, **options)
        if has_machine:
            check_uses_machines(strategy)
        return spec
    own = _load_user_method(spec)
    source = Path(name if name.endswith(".py") else inspect.getfile(own))
    return spec + hashlib.sha256(source.read_bytes()).hexdigest()


def make_method(spec: str, task: Task, labelers: list[Hashable], seed: int, careless: str) -> Contender:
    """Build the method that `spec` names for one task."""
    name, options = _parsed(spec)
    if name not in STRATEGIES:
        own: Contender = _load_user_method(spec)(task.features, task.classes, labelers, seed)
        return own
    if task.answers and set(task.answers) == set(labelers) and "shares" in options_of(name):
        options["shares"] = task.answers
    has_machine = options.pop(_MACHINE, None) is not None
    learner = Learner(task.features, task.classes, labelers, name, seed, careless, **options)
    if has_machine:
        if task.predictions is None:
            raise InputError(f"The method {spec!r} needs a machine. Put its predictions.csv in the data's folder.")
        learner.add_machine(_MACHINE, task.predictions)
    return learner


def _parsed(spec: str) -> tuple[str, dict[str, Any]]:
    """Return the strategy's name and options, or for a user's own method its file or module and no options."""
    name, *options = spec.split(":")
    if name not in STRATEGIES:
        return spec.rpartition(":")[0] or spec, {}
    return name, {key: _value(text) for key, _, text in (option.partition("=") for option in options)}


def _value(text: str) -> object:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def _load_user_method(spec: str) -> Any:
    home, _, name = spec.rpartition(":")
    try:
        names = runpy.run_path(home) if home.endswith(".py") else vars(importlib.import_module(home))
    except (OSError, ImportError, ValueError) as error:
        raise InputError(
            f"Cannot load the method {spec!r}: {error}. Write it as file.py:Name or module:Name."
        ) from None
    if not callable(names.get(name)):
        raise InputError(f"{home} has no class or function {name!r}. Write the method as file.py:Name.")
    return names[name]
