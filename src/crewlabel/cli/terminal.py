"""Messages, prompts and progress bars for the terminal. Results go to standard output, all else to standard error."""

import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TimeRemainingColumn
from rich.progress import Progress as Bars
from rich.table import Table
from rich.text import Text

from crewlabel.progress import Progress

if TYPE_CHECKING:
    from crewlabel.project.status import LabelerStatus


def say(message: str) -> None:
    """Print a message to standard error."""
    print(message, file=sys.stderr, flush=True)


def can_ask() -> bool:
    """Return whether standard input is a terminal, so that a person can answer a prompt."""
    return sys.stdin is not None and sys.stdin.isatty()


def confirm(question: str, *, yes: bool) -> None:
    """Ask for confirmation, and abort the command on a no. With `yes`, or without a terminal, do not ask."""
    if can_ask() and not yes:
        typer.confirm(question, abort=True, err=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Yield a progress callback that draws a bar per task. A bar is only live while its task runs."""
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    bars: dict[str, Bars] = {}
    drawing = threading.Lock()

    def report(task: str, done: int, total: int) -> None:
        with drawing:
            if task not in bars:
                stop_all()
                bars[task] = Bars(*columns, console=Console(stderr=True), redirect_stdout=False)
                bars[task].add_task(task, total=total, completed=done)
                bars[task].start()
            bars[task].update(bars[task].task_ids[0], completed=done, total=total)
            if done >= total:
                stop_all()

    def stop_all() -> None:
        for bar in bars.values():
            if bar.live.is_started:
                bar.stop()

    try:
        yield report
    finally:
        stop_all()


def say_left_out(reasons: Mapping[str, str], warnings: Sequence[str] = ()) -> None:
    """Print why each input was left out, and then the warnings, to standard error."""
    for name, reason in reasons.items():
        say(f"Left out {name}: {reason}.")
    for warning in warnings:
        say(warning)


def print_labelers(labelers: Sequence["LabelerStatus"]) -> None:
    """Print a table of the labelers' votes, estimated accuracy, quality and status."""
    table = Table("labeler", box=None, pad_edge=False)
    for heading in ("votes", "est. accuracy", "95% interval", "quality Q"):
        table.add_column(heading, justify="right")
    table.add_column("status")
    for person in labelers:
        accuracy = "no evidence" if person.accuracy is None else f"{person.accuracy:.0%}"
        interval = "" if person.accuracy is None else f"{person.accuracy_low:.0%} to {person.accuracy_high:.0%}"
        quality = "" if person.quality is None else f"{person.quality:.2f}"
        table.add_row(Text(person.labeler), f"{person.votes:,}", accuracy, interval, quality, person.status)
    Console().print(table)
