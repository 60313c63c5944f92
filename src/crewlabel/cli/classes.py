"""The `classes` and `examples` commands, which edit the classes and the examples that labelers see."""

from typing import Annotated

from typer import Argument, Option

from crewlabel.cli.opening import opened
from crewlabel.cli.options import Folder, Question, Yes
from crewlabel.cli.terminal import confirm, say
from crewlabel.errors import InputError


def classes(
    folder: Folder,
    add: Annotated[str | None, Option(metavar="NAME", help="A new class, or a merged one to part off again.")] = None,
    rename: Annotated[tuple[str, str] | None, Option(metavar="OLD NEW", help="Give a class another name.")] = None,
    merge: Annotated[tuple[str, str] | None, Option(metavar="NAME INTO", help="Count one class as another.")] = None,
    question: Question = None,
    yes: Yes = False,
) -> None:
    """Add, rename or merge a class, and show them all. No vote is lost."""
    changes = [change for change in (add, rename, merge) if change is not None]
    if len(changes) > 1:
        raise InputError("That is several changes. Give one of --add, --rename and --merge at a time.")
    with opened(folder) as project:
        if add is not None:
            project.add_class(add, question)
            if "," in add:
                say(f"Added {add!r} as one class. If you meant several, --rename it, and add the others one by one.")
        if rename:
            project.rename_class(*rename, question)
        if merge:
            confirm(f"Count every vote and label for {merge[0]!r} as {merge[1]!r}? Audits no longer stand.", yes=yes)
            project.merge_class(*merge, question)
        for asked in project.status().questions:
            print(f"{asked.question}{' (multi-label)' if asked.multiple else ''}: {', '.join(asked.classes)}")


def examples(
    folder: Folder,
    label: Annotated[str | None, Argument(metavar="[CLASS]", help="The class that the items show.")] = None,
    names: Annotated[list[str] | None, Argument(metavar="[ITEM]...", help="The items' ids.")] = None,
    undo: Annotated[bool, Option("--undo", help="Stop showing them.")] = False,
    question: Question = None,
) -> None:
    """Show labelers these items as examples of a class, and list all examples."""
    if label is not None and not names:
        raise InputError(f"No items were named for {label!r}. Give their ids after the class.")
    with opened(folder) as project:
        if label is not None and names:
            change = project.hide_examples if undo else project.show_examples
            change(label, names, question=question)
        found = project.examples()
    lines = [f"{example.question}: {example.label}: {example.item}" for example in found.itertuples()]
    print("\n".join(lines) or "No examples yet. Give a class, and the ids of items that show it.")
