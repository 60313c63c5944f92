"""Which encoders may join a project's first one, and what they cost."""

from collections.abc import Sequence
from typing import NamedTuple

from crewlabel.encoders.languages import has_foreign_run

_MEGABYTES_A_SECOND = 10  # of a download
_SHORT_TEXT = 120  # characters, as in a sentence
_LONG_TEXT = 2000  # characters, beyond which a text costs no more


class _Cost(NamedTuple):
    seconds: float  # of one core, for a photo or a short text
    megabytes: int  # to download


_FOLLOWERS = {"minilm": ["e5-base", "mpnet"], "multilingual": ["multilingual-large"], "dinov2": ["siglip2"]}
_COSTS = {  # in int8
    "minilm": _Cost(0.002, 90),
    "e5-base": _Cost(0.01, 440),
    "mpnet": _Cost(0.01, 440),
    "multilingual": _Cost(0.004, 480),
    "multilingual-large": _Cost(0.01, 1100),
    "dinov2": _Cost(0.05, 90),
    "siglip2": _Cost(0.1, 1500),
}


def followers_of(first: str | None) -> list[str]:
    """Return the encoders that may join one that a project starts with, in that order."""
    return _FOLLOWERS.get(first or "", [])


def joins_by_itself(name: str) -> bool:
    """Return whether this encoder may come to a project without being named."""
    return name in _COSTS


def wanted_encoders(first: str, texts: Sequence[str]) -> list[str]:
    """Return the encoders for items that `first` suits as a whole, itself included, the most needed first.

    `texts` are those of a sample of the items, in the order in which they were added.
    """
    for_foreign = ["multilingual"] if first == "minilm" and has_foreign_run(texts) else []
    return [first, *for_foreign, *followers_of(first)]


def estimated_seconds(name: str, texts: Sequence[str], n_items: int) -> float:
    """Return how long one core takes to download an encoder and encode a pool, of which `texts` are a sample.

    It is the same on every computer, whatever has been downloaded, so that a project grows alike everywhere.
    """
    length = sum(min(len(text), _LONG_TEXT) for text in texts) / len(texts)
    cost = _COSTS[name]
    return cost.megabytes / _MEGABYTES_A_SECOND + n_items * cost.seconds * max(1, length / _SHORT_TEXT)
