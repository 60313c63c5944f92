"""`status`, `export`, `predict` and `check`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from crewlabel.cli.delivery import check_request, deliver_model, deliver_table
from crewlabel.cli.items import finish_encoding
from crewlabel.cli.options import Features, Folder, Format, Items, Json, Output
from crewlabel.cli.terminal import counted, print_labelers, progress_bars, say, say_left_out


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
    if now.imported:
        print(f"{now.imported:,} of the votes were imported, and use none of the budget")
    for question in now.questions:
        if question.labels:
            print(f"{question.question}: " + ", ".join(f"{name} {n:,}" for name, n in question.labels.items()))
    if now.labelers:
        print()
        print_labelers(now.labelers)
    else:
        print("No labelers yet. Add some with `crewlabel invite`.")
    if now.caveat:
        print(f"\n{now.caveat}")
    if now.votes and not now.up_to_date:
        say("The estimates are behind the votes. `serve` or `export` brings them up to date.")


def export(
    folder: Folder,
    what: Annotated[str, Option(help="labels, votes, labelers or model.")] = "labels",
    format_name: Format = None,
    output: Output = None,
) -> None:
    """Write a table, or the classifier. Each reflects every stored vote."""
    from crewlabel.project.exporting import TABLES
    from crewlabel.project.folder import Project
    from crewlabel.project.predicting import project_model

    chosen = check_request(what, list(TABLES), format_name, output)
    with Project(folder) as project:
        project.check_outside(output)
        if what != "votes":
            finish_encoding(project)
        if what == "model":
            deliver_model(project_model(project), output)
            return
        table = TABLES[what](project)
    if what == "labels" and (table["source"] == "model").all():
        say("Nobody has voted yet, so these labels mean nothing.")
    deliver_table(table, output, chosen)


def predict(
    source: Annotated[Path, Argument(metavar="DIR|MODEL", help="A project's folder, or a model file.")],
    items: Items,
    features: Features = None,
    format_name: Format = None,
    output: Output = None,
) -> None:
    """Label new items, without adding them."""
    from crewlabel.model import load_model
    from crewlabel.project import predicting
    from crewlabel.project.folder import Project

    chosen = check_request("labels", ["labels"], format_name, output, inputs=[source, items, features])
    if source.is_dir():
        with Project(source) as project:
            project.check_outside(output)
            finish_encoding(project)
            model = predicting.project_model(project)
    else:
        model = load_model(source)
    with progress_bars() as progress:
        table, read = predicting.predict(model, items, features, progress)
    say_left_out(read.left_out, read.warnings)
    deliver_table(table, output, chosen)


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
