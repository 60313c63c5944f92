"""The `items` command, which finds items and changes many of them at once."""

from typing import Annotated

from typer import Option

from crewlabel.cli.commands import command
from crewlabel.cli.delivery import deliver_table, table_format
from crewlabel.cli.opening import opened
from crewlabel.cli.options import Format, Output, Place, Question, Yes, pairs
from crewlabel.cli.terminal import can_ask, confirm, say
from crewlabel.errors import counted

_SHOWN = "all, crowd, model, owner, none, unsure, broken, later, examples or removed."
_ACTIONS = "label, add-class, drop-class, confirm, take-back, example, dismiss, remove or put-back."


@command("Items")
def items(
    place: Place,
    search: Annotated[str, Option(help="Words that must all be in the id, the text or a column, in any case.")] = "",
    label: Annotated[str | None, Option(help="Only those with this class.")] = None,
    labeler: Annotated[str | None, Option(help="Only those that this labeler has voted on.")] = None,
    show: Annotated[str, Option(help=_SHOWN)] = "all",
    least: Annotated[float, Option(help="The lowest confidence, from 0 to 1.")] = 0,
    most: Annotated[float, Option(help="The highest confidence.")] = 1,
    order: Annotated[str, Option(help="doubtful, sure, votes, name or newest.")] = "doubtful",
    limit: Annotated[int | None, Option(min=0, help="Only the first so many.")] = None,
    question: Question = None,
    action: Annotated[str | None, Option("--do", help=f"Changes them: {_ACTIONS}")] = None,
    to: Annotated[list[str] | None, Option(help="The class for that action. Repeat it for several.")] = None,
    undo: Annotated[int | None, Option(metavar="NUMBER", help="Takes an action back.")] = None,
    yes: Yes = False,
    format_name: Format = None,
    output: Output = None,
    where: Annotated[str | None, Option(metavar="COLUMN=VALUE", help="Only those with this value there.")] = None,
    like: Annotated[str | None, Option(metavar="ITEM", help="Those most like this item come first.")] = None,
) -> None:
    """List the items that match, with their labels as of the last refit, or change them all.

    confirm, add-class and drop-class first list the labels that would become yours, unless you give --yes.
    """
    from crewlabel.project.review.bulk_actions import ADOPTING

    chosen = table_format(format_name, output)
    with opened(place, output=output) as project:
        if undo is not None:
            undone = project.undo_change(undo)
            return say(f"Put back {counted(undone.reverted, 'item')}; {undone.kept:,} had been changed again since.")
        wanted = {"question": question, "label": label, "labeler": labeler, "show": show, "order": order}
        cell = pairs([where], "country=Kenya")[0] if where else None
        table = project.items(search, where=cell, like=like, least=least, most=most, limit=limit, **wanted)  # type: ignore[arg-type]
        if action is None:
            return deliver_table(table, output, chosen)
        if action in ADOPTING and can_ask() and not yes and len(table):  # these are to become the owner's own
            say(table[["item", "label", "confidence", "source"]].to_string(index=False))
        confirm(f"Apply {action} to {counted(len(table), 'item')}?", yes=yes)
        answer = to[0] if to and len(to) == 1 else to or None
        done = project.change_items(action, table["item"], label=answer, question=question)
    return say(f"{done.summary}.{f' --undo {done.number} takes it back.' if done.number else ''}")
