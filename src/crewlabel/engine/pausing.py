"""The loop that fits, pauses whoever fails the test, and fits again."""

from collections.abc import Callable
from typing import Protocol, TypeVar


class Tested(Protocol):
    """A fit whose labelers can be tested."""

    def failures(self) -> dict[int, str]:
        """Return the new standing of each labeler, by number, who fails the test and does not have it yet."""


Fitted = TypeVar("Fitted", bound=Tested)


def fit_and_pause(
    fit: Callable[[], Fitted],
    set_standings: Callable[[Fitted, dict[int, str]], None],
    end_pauses: Callable[[Fitted], bool] | None = None,
) -> Fitted:
    """Return the first fit in which nobody newly fails the test. A pause sets votes aside, so it needs a new fit.

    First, `end_pauses` ends the test's pauses that have lost their grounds, and returns whether there were any.
    """
    fitted = fit()
    if end_pauses and end_pauses(fitted):
        fitted = fit()
    while failures := fitted.failures():
        set_standings(fitted, failures)
        fitted = fit()
    return fitted
