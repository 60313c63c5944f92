"""The `columns` command, for the other columns of the items' tables."""

from typing import Annotated

from typer import Option

from crewlabel.cli.commands import command
from crewlabel.cli.delivery import deliver_table
from crewlabel.cli.opening import opened
from crewlabel.cli.options import Place, Question
from crewlabel.errors import InputError


@command("Items")
def columns(
    place: Place,
    show: Annotated[list[str] | None, Option(metavar="NAME", help="One that labelers see. Repeat it for more.")] = None,
    show_none: Annotated[bool, Option("--show-none", help="Labelers see no other column.")] = False,
    by: Annotated[str | None, Option(metavar="NAME", help="Print the estimated accuracy by its values.")] = None,
    question: Question = None,
) -> None:
    """List the items' other columns, choose those that labelers see, or estimate the accuracy by one."""
    if show and show_none:
        raise InputError("--show and --show-none contradict each other. Keep one.")
    with opened(place) as project:
        if show or show_none:
            project.show_columns(show or [])
        if by is not None:
            return deliver_table(project.accuracy_by(by, question), None, "csv")
        found = project.columns()
    lines = [f"{name}{' (shown)' * (name in found.shown)}" for name in found.names]
    return print("\n".join(lines) or "The items have no other columns. Add their table again, with some.")
