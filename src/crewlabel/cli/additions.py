"""The command that lists a project's additions."""

from typing import Annotated

from typer import Option

from crewlabel.cli.commands import command
from crewlabel.cli.delivery import deliver_table, table_format
from crewlabel.cli.opening import opened
from crewlabel.cli.options import Format, Output, Place
from crewlabel.cli.terminal import say


@command("Items")
def additions(
    place: Place,
    dismiss: Annotated[int | None, Option(metavar="NUMBER", help="Say that this one needs no attention.")] = None,
    format_name: Format = None,
    output: Output = None,
) -> None:
    """List what each `add` has brought, with its estimated accuracy and whether it is unlike the earlier items."""
    chosen = table_format(format_name, output)
    with opened(place, output=output) as project:
        if dismiss is not None:
            project.dismiss_addition(dismiss)
        deliver_table(project.additions(), output, chosen)
        for notice in project.status().notices:
            say(f"{notice}.{' `crewlabel clusters` shows the groups.' if notice.question else ''}")
