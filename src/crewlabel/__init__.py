"""Get a large pile of items labelled by many imperfect people, for a fraction of the usual votes.

The names in `__all__` are the public interface. The submodules are not, and may change in any version.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from crewlabel.errors import CrewlabelError, InputError, NotFound, NotReady, Unavailable, Unconfirmed

if TYPE_CHECKING:
    from crewlabel.client.project import Project
    from crewlabel.library.aggregation import Aggregation, aggregate
    from crewlabel.library.certificates import Certificate
    from crewlabel.library.disputes import Split
    from crewlabel.library.estimators import CalClassifier, PooledClassifier
    from crewlabel.library.evidence import Evidence
    from crewlabel.library.learner import Learner
    from crewlabel.library.model import Model, load_model
    from crewlabel.models.stats.estimates import Estimate

__all__ = [
    "Aggregation",
    "CalClassifier",
    "Certificate",
    "CrewlabelError",
    "Estimate",
    "Evidence",
    "InputError",
    "Learner",
    "Model",
    "NotFound",
    "NotReady",
    "PooledClassifier",
    "Project",
    "Split",
    "Unavailable",
    "Unconfirmed",
    "aggregate",
    "load_model",
]

# Loaded on first use, so that the command starts without NumPy.
_HOMES = {
    "Project": "client.project",
    "Aggregation": "library.aggregation",
    "aggregate": "library.aggregation",
    "CalClassifier": "library.estimators",
    "PooledClassifier": "library.estimators",
    "Certificate": "library.certificates",
    "Evidence": "library.evidence",
    "Estimate": "models.stats.estimates",
    "Split": "library.disputes",
    "Learner": "library.learner",
    "Model": "library.model",
    "load_model": "library.model",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("crewlabel")
    if name not in _HOMES:
        raise AttributeError(f"module 'crewlabel' has no attribute {name!r}")
    return getattr(import_module(f"crewlabel.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
