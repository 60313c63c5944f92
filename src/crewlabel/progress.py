"""The callback through which a long job reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # what is being done, how many are done, how many there are


def silent(task: str, done: int, total: int) -> None:
    """Ignore a progress report."""
