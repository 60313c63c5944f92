"""The commands that edit the questions, their classes, and the examples that labelers see."""

from typing import Annotated

from typer import Argument, Option

from crewlabel.cli.commands import command
from crewlabel.cli.delivery import deliver_table, table_format
from crewlabel.cli.opening import opened
from crewlabel.cli.options import Format, Output, Place, Question, Yes, given, pairs
from crewlabel.cli.terminal import confirm, say
from crewlabel.errors import InputError

Pair = tuple[str, str] | None


@command("Setting up")
def classes(
    place: Place,
    add: Annotated[str | None, Option(metavar="NAME", help="A new class, or a former one to bring back.")] = None,
    rename: Annotated[Pair, Option(metavar="OLD NEW", help="Give a class another name.")] = None,
    merge: Annotated[Pair, Option(metavar="NAME INTO", help="Count one class as another.")] = None,
    question: Question = None,
    yes: Yes = False,
    split: Annotated[Pair, Option(metavar="NAME A,B", help="Replace a class by several.")] = None,
    retire: Annotated[str | None, Option(metavar="NAME", help="Stop offering a class. Items keep it.")] = None,
    delete: Annotated[str | None, Option(metavar="NAME", help="Take a class out, and ask its items again.")] = None,
    describe: Annotated[Pair, Option(metavar="NAME TEXT", help="What labelers read beside a class.")] = None,
    group: Annotated[Pair, Option(metavar="NAME GROUP", help="Put a class in a group.")] = None,
    none_of_these: Annotated[bool, Option("--none-of-these", help="Offer that answer, with a note.")] = False,
    from_cluster: Annotated[int | None, Option(metavar="NUMBER", help="With --add: its items get the class.")] = None,
) -> None:
    """Change a class, and show them all. No vote is lost."""
    changes = [change for change in (add, rename, merge, split, retire, delete) if change is not None]
    if len(changes) > 1:
        raise InputError("That is several changes. Give one of --add, --rename, --merge and the like at a time.")
    if from_cluster is not None and add is None:
        raise InputError("--from-cluster needs the new class's name. Give it with --add.")
    with opened(place) as project:
        if add is not None:
            items = (
                []
                if from_cluster is None
                else project.clusters(question).query("cluster == @from_cluster")["item"].tolist()
            )
            if from_cluster is not None and not items:
                raise InputError(f"There is no cluster {from_cluster}. Take a number from `crewlabel clusters`.")
            project.add_class(add, question, items=items)
            if "," in add:
                say(f"Added {add!r} as one class. If you meant several, --rename it, and add the others one by one.")
        if rename:
            project.rename_class(*rename, question)
        if merge:
            confirm(f"Count every vote and label for {merge[0]!r} as {merge[1]!r}? Audits no longer stand.", yes=yes)
            project.merge_class(*merge, question)
        if split:
            confirm(f"Split {split[0]!r}, and ask about its items again? Audits no longer stand.", yes=yes)
            project.split_class(split[0], split[1].split(","), question)
        if retire is not None:
            project.retire_class(retire, question)
        if delete is not None:
            confirm(f"Delete {delete!r}, and ask about its items again? Audits no longer stand.", yes=yes)
            project.delete_class(delete, question)
        if describe:
            project.describe_class(*describe, question)
        if group:
            project.describe_class(group[0], question=question, group=group[1])
        if none_of_these:
            project.allow_none_of_these(question)
        from crewlabel.questions import QUESTION_KINDS

        rows = project.classes()
        for asked in project.status().questions:
            print(f"{asked.question} ({QUESTION_KINDS[asked.kind].hint}): {', '.join(asked.classes)}")
            for row in rows[rows["question"] == asked.question].to_dict("records"):
                about = [
                    row["state"] == "retired" and "retired",
                    row["group"] and f"in {row['group']}",
                    row["description"],
                ]
                if any(about):
                    print(f"  {row['name']}: {'; '.join(filter(None, about))}")


@command("Setting up")
def question(
    place: Place,
    name: Annotated[str, Argument(help="The new question's name.")],
    classes: Annotated[str, Argument(metavar="[A,B]", help="Its classes; a rating's from lowest to highest.")] = "",
    kind: Annotated[str | None, Option(help="Its kind, such as multi_label, rating or written.")] = None,
    only_if: Annotated[str | None, Option(metavar="QUESTION=A,B", help="Ask it only after these answers.")] = None,
    required: Annotated[bool, Option("--required", help="A vote needs a text, if it is written.")] = False,
) -> None:
    """Ask a further question from now on."""
    condition = {earlier: answers.split(",") for earlier, answers in pairs([only_if], "label=dog")} if only_if else None
    with opened(place) as project:
        options = given(kind=kind and kind.replace("-", "_"), only_if=condition)
        project.add_question(name, classes.split(",") if classes else [], required=required, **options)
    say(f"Added the question {name}.")


@command("Items")
def clusters(place: Place, question: Question = None, format_name: Format = None, output: Output = None) -> None:
    """List groups of items that got "none of these" or fit no class well. Each may be a missing class."""
    chosen = table_format(format_name, output)
    with opened(place, output=output) as project:
        deliver_table(project.clusters(question), output, chosen)


@command("Setting up")
def examples(
    place: Place,
    label: Annotated[str | None, Argument(metavar="[CLASS]", help="The class that the items show.")] = None,
    names: Annotated[list[str] | None, Argument(metavar="[ITEM]...", help="The items' ids.")] = None,
    undo: Annotated[bool, Option("--undo", help="Stop showing them.")] = False,
    question: Question = None,
) -> None:
    """Show labelers these items as examples of a class, and list all examples."""
    if label is not None and not names:
        raise InputError(f"No items were named for {label!r}. Give their ids after the class.")
    with opened(place) as project:
        if label is not None and names:
            change = project.hide_examples if undo else project.show_examples
            change(label, names, question=question)
        found = project.examples()
    lines = [f"{example.question}: {example.label}: {example.item}" for example in found.itertuples()]
    print("\n".join(lines) or "No examples yet. Give a class, and the ids of items that show it.")
