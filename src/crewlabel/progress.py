"""How a long job reports where it stands."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # what is being done, how many are done, how many there are


def silent(task: str, done: int, total: int) -> None:
    """Report to nobody."""
