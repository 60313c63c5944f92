"""Who is asked about what. Strategies do no I/O, and use neither a clock nor global randomness."""

import inspect
from collections.abc import Callable
from numbers import Integral

from crewlabel.errors import InputError, listing
from crewlabel.models.arrays import Floats
from crewlabel.strategies.base import Fit, Strategy
from crewlabel.strategies.cal import Cal
from crewlabel.strategies.dealer import Dealer
from crewlabel.strategies.pooled import Pooled, Random

__all__ = ["DEFAULT_STRATEGY", "STRATEGIES", "Dealer", "Fit", "Strategy", "make_strategy"]

STRATEGIES: dict[str, Callable[..., Strategy]] = {"pooled": Pooled, "random": Random, "cal": Cal}
DEFAULT_STRATEGY = "pooled"


def make_strategy(name: str, features: Floats, n_classes: int, seed: int, **options: object) -> Strategy:
    if name not in STRATEGIES:
        raise InputError(f"There is no strategy {name!r}. Choose one of: {', '.join(STRATEGIES)}.")
    parameters = inspect.signature(STRATEGIES[name]).parameters.values()
    known = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
    if unknown := [option for option in options if option not in known]:
        raise InputError(
            f"Strategy {name!r} has no option {listing(unknown)}. Its options are: {', '.join(known) or 'none'}."
        )
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number of 0 or more, but it is {seed!r}.")
    return STRATEGIES[name](features, n_classes, seed, **options)
