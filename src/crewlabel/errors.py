"""The errors that users are meant to read. Each message names a cause and a remedy."""

from collections.abc import Iterable


class CrewlabelError(Exception):
    """Something that the user can put right. The command prints it without a traceback."""


class InputError(CrewlabelError, ValueError):
    """An argument or a file is not what it has to be."""


class NotFound(InputError):
    """The thing does not exist, or is not the caller's to see."""


class Unavailable(CrewlabelError):
    """The database or the disk failed. Nothing was changed, and trying again later may work."""


class Busy(Unavailable):
    """Another transaction held a lock for too long. Nothing was changed."""


class NotReady(CrewlabelError):
    """The result would be wrong, since features are missing or are still being computed."""


class Unconfirmed(InputError):
    """The request may be a mistake. `question` asks whether it was meant, and the caller can then confirm it."""

    def __init__(self, question: str) -> None:
        super().__init__(question)
        self.question = question


def missing_extra(need: str, extra: str) -> CrewlabelError:
    return CrewlabelError(f"{need} needs packages that are not installed. Run: pip install 'crewlabel[{extra}]'")


def listing(values: Iterable[object], most: int = 5) -> str:
    """Quote the first few offending values for a message, and count the rest."""
    quoted = [repr(value) for value in values]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
