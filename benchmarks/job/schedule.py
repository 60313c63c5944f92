"""When the refits come, for us and for the peers."""

from collections.abc import Collection

from crewlabel.study.replay import refit_period

_FEWEST = 10  # answers between two refits


def next_refit(spent: int, n_items: int, budgets: Collection[int] = ()) -> int:
    """The number of answers at the refit that follows the one at `spent`. There is one at each of the `budgets`.

    That is after N/40 more answers, but sooner while there are few. Long jobs are refitted after every 5% more.
    """
    step = max(_FEWEST, min(spent // 2, refit_period(n_items)), spent // 20)
    return min([spent + step, *(budget for budget in budgets if budget > spent)])
