"""The `written` command, which shows the written answers in groups, and makes a class of one."""

from typing import Annotated

from typer import Option

from crewlabel.cli.commands import command
from crewlabel.cli.delivery import deliver_table, table_format
from crewlabel.cli.opening import opened
from crewlabel.cli.options import Format, Output, Place, Yes
from crewlabel.cli.terminal import confirm, say
from crewlabel.errors import InputError, counted


@command("Items")
def written(
    place: Place,
    question: Annotated[str | None, Option(help="Only the answers to this written question.")] = None,
    search: Annotated[str, Option(help="Words that must all be in the text, in any case.")] = "",
    make_class: Annotated[
        tuple[int, str] | None, Option(metavar="GROUP NAME", help="Give a group's items this class, as your label.")
    ] = None,
    into: Annotated[
        str | None, Option(help="The question for that class, which may be new.", show_default="kind of QUESTION")
    ] = None,
    yes: Yes = False,
    format_name: Format = None,
    output: Output = None,
) -> None:
    """List the written answers in groups of alike ones, the largest first, or make a class of a group."""
    chosen = table_format(format_name, output)
    with opened(place, output=output) as project:
        table = project.written_groups(question, search)
        if make_class is None:
            return deliver_table(table, output, chosen)
        if (group := table[table["group"] == make_class[0]]).empty:
            raise InputError(f"There is no group {make_class[0]}. Take a number from `crewlabel written`.")
        count = counted(group["item"].nunique(), "item")
        confirm(f"Give {count} with answers like {group['text'].iloc[0][:80]!r} the class {make_class[1]!r}?", yes=yes)
        asked = project.class_from_group(group, make_class[1], into)
    return say(f"Gave {count} the class {make_class[1]}, on the question {asked}.")
