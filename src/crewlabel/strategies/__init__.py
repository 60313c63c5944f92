"""The strategies, which decide who is asked about what. They use no I/O, no clock and no global randomness."""

import inspect
from collections.abc import Callable
from functools import partial
from numbers import Integral

from crewlabel.errors import InputError, listing
from crewlabel.models.arrays import Rows
from crewlabel.models.ensemble.expertise import Bernoulli, Gaussian
from crewlabel.models.ensemble.losses import HINGE, LOGISTIC
from crewlabel.strategies.base import Fit, Strategy
from crewlabel.strategies.cal import Cal, Recipe
from crewlabel.strategies.dealer import Dealer
from crewlabel.strategies.majority import Majority
from crewlabel.strategies.pooled import Pooled, Random
from crewlabel.strategies.yan import Yan

__all__ = [
    "DEFAULT_STRATEGY",
    "STRATEGIES",
    "Dealer",
    "Fit",
    "Strategy",
    "check_uses_machines",
    "make_strategy",
    "options_of",
]

STRATEGIES: dict[str, Callable[..., Strategy]] = {
    "pooled": Pooled,
    "random": Random,
    "cal": partial(Cal, Recipe()),
    "cal-hinge": partial(Cal, Recipe(HINGE)),
    "crl": partial(Cal, Recipe(active=False)),
    "mial": partial(Cal, Recipe(shared=False)),
    "mirl": partial(Cal, Recipe(shared=False, active=False)),
    "svm-mial": partial(Cal, Recipe(HINGE, shared=False)),
    "svm-mirl": partial(Cal, Recipe(HINGE, shared=False, active=False)),
    "mval": partial(Majority, LOGISTIC),
    "svm-mval": partial(Majority, HINGE),
    "ml-bernoulli": partial(Yan, Bernoulli()),
    "ml-gaussian": partial(Yan, Gaussian()),
}
DEFAULT_STRATEGY = "pooled"


def options_of(name: str) -> list[str]:
    """Return the names of the options that the named strategy takes."""
    if name not in STRATEGIES:
        raise InputError(f"There is no strategy {name!r}. Choose one of: {', '.join(STRATEGIES)}.")
    parameters = inspect.signature(STRATEGIES[name]).parameters.values()
    return [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]


def make_strategy(name: str, features: Rows, n_classes: int, seed: int, **options: object) -> Strategy:
    """Return the named strategy for this pool, or raise `InputError` for a bad name, option or seed."""
    known = options_of(name)
    if unknown := [option for option in options if option not in known]:
        raise InputError(
            f"Strategy {name!r} has no option {listing(unknown)}. Its options are: {', '.join(known) or 'none'}."
        )
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number of 0 or more, but it is {seed!r}.")
    return STRATEGIES[name](features, n_classes, seed, **options)


def check_uses_machines(strategy: Strategy) -> None:
    """Raise `InputError` if the strategy cannot use machines."""
    if not strategy.uses_machines:
        raise InputError("Only the strategies 'pooled' and 'random' can use machines. Choose one of those.")
