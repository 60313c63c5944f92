"""`status`, `export`, `predict` and `check`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from crewlabel.cli.items import finish_encoding
from crewlabel.cli.options import Features, Folder, Format, Items, Json, Output
from crewlabel.cli.terminal import counted, print_labelers, progress_bars, say, say_left_out
from crewlabel.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def status(folder: Folder, as_json: Json = False) -> None:
    """Show the progress, and each labeler's quality."""
    from crewlabel.project.folder import Project
    from crewlabel.project.status import read_status

    with Project(folder) as project:
        now = read_status(project)
    if as_json:
        print(json.dumps(asdict(now), indent=2))
        return
    print(f"{now.project}: {counted(now.items, 'item')}, {now.encoded:,} encoded, {now.voted_items:,} with votes")
    budget = "no budget" if now.budget is None else f"a budget of {now.budget:,}"
    print(
        f"{counted(now.votes, 'vote')} with {budget}; {counted(now.open_leases, 'open lease')}; strategy {now.strategy}"
    )
    for question in now.questions:
        if question.labels:
            print(f"{question.question}: " + ", ".join(f"{name} {n:,}" for name, n in question.labels.items()))
    if now.labelers:
        print()
        print_labelers(now.labelers)
    else:
        print("No labelers yet. Add some with `crewlabel invite`.")
    if now.votes and not now.up_to_date:
        say("The estimates are behind the votes. `serve` or `export` brings them up to date.")


def export(
    folder: Folder,
    what: Annotated[str, Option(help="labels, votes or labelers.")] = "labels",
    format_name: Format = None,
    output: Output = None,
) -> None:
    """Write a table that reflects every stored vote."""
    from crewlabel.formats.output import choose_format
    from crewlabel.project.exporting import TABLES
    from crewlabel.project.folder import Project

    if what not in TABLES:
        raise InputError(f"Cannot export {what!r}. Choose one of: {', '.join(TABLES)}.")
    chosen = choose_format(format_name, output)
    with Project(folder) as project:
        project.check_outside(output)
        if what != "votes":
            finish_encoding(project)
        table = TABLES[what](project)
    if what == "labels" and not table["votes"].any():
        say("Nobody has voted yet, so these labels mean nothing.")
    _deliver(table, output, chosen)


def predict(
    folder: Folder, items: Items, features: Features = None, format_name: Format = None, output: Output = None
) -> None:
    """Label new items with the project's classifier, without adding them."""
    from crewlabel.formats.output import choose_format
    from crewlabel.project import predicting
    from crewlabel.project.folder import Project

    chosen = choose_format(format_name, output)
    with Project(folder) as project:
        project.check_outside(output)
        finish_encoding(project)
        with progress_bars() as progress:
            table, source = predicting.predict(project, items, features, progress)
    say_left_out(source.left_out, source.warnings)
    _deliver(table, output, chosen)


def check(folder: Folder) -> None:
    """Look for damage in the votes, features and photos. Exits with 1 if there is any."""
    from crewlabel.project import checking
    from crewlabel.project.folder import Project

    with Project(folder) as project, progress_bars() as progress:
        findings = checking.check(project, progress)
    for note in findings.notes:
        print(f"Note: {note}")
    for problem in findings.problems:
        print(f"Problem: {problem}")
    if findings.problems:
        raise Exit(1)
    print("No problems found.")


def _deliver(table: "pd.DataFrame", output: Path | None, format_name: str) -> None:
    from crewlabel.formats.files import replacing
    from crewlabel.formats.output import write_table

    if output is None or output == Path("-"):
        write_table(table, sys.stdout.buffer, format_name)
        sys.stdout.buffer.flush()
        return
    with replacing(output) as file:
        write_table(table, file, format_name)
    say(f"Wrote {counted(len(table), 'row')} to {output}.")
