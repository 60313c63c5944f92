"""The `settings`, `stop` and `reopen` commands, which control how and whether labeling runs."""

import textwrap
from pathlib import Path
from typing import Annotated

from rich.console import Console
from rich.table import Table
from rich.text import Text
from typer import Argument, Option

from crewlabel.cli.commands import command
from crewlabel.cli.opening import opened
from crewlabel.cli.options import Place, pairs
from crewlabel.cli.terminal import say
from crewlabel.errors import InputError


@command("Setting up")
def settings(
    place: Place,
    changes: Annotated[list[str] | None, Argument(metavar="[NAME=VALUE]...", help="NAME= alone resets one.")] = None,
    instructions: Annotated[Path | None, Option(help="A text file with the instructions for labelers.")] = None,
) -> None:
    """Change settings, and show them all. This is safe while people label."""
    from crewlabel.project.settings.declarations import SETTINGS

    texts = dict(pairs(changes, "target=0.95"))
    if instructions:
        try:
            texts["instructions"] = instructions.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{instructions} is not plain text in UTF-8. Save it as such.") from None
    with opened(place) as project:
        settings = project.settings(**texts)
    table = Table("setting", "value", "meaning", box=None, pad_edge=False)
    table.columns[0].no_wrap = True
    table.columns[1].overflow = "fold"
    for name, text in settings.as_text().items():
        shown = textwrap.shorten(text, 40, placeholder="…") if name == "instructions" else text
        table.add_row(name, Text(shown), SETTINGS[name].meaning)
    Console().print(table)


@command("Finishing")
def stop(place: Place) -> None:
    """Stop giving out items. Items that labelers already hold can still be answered."""
    with opened(place) as project:
        project.stop()
    say("Stopped the work. `crewlabel reopen` goes on.")


@command("Finishing")
def reopen(place: Place) -> None:
    """Give out items again after the work has stopped."""
    with opened(place) as project:
        project.reopen()
    say("The work is open.")
