"""`export`, `predict` and `check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from crewlabel.cli.delivery import check_request, deliver_model, deliver_table
from crewlabel.cli.items import finish_encoding
from crewlabel.cli.options import Features, Folder, Format, Items, Output, Question
from crewlabel.cli.terminal import progress_bars, say, say_left_out


def export(
    folder: Folder,
    what: Annotated[str, Option(help="labels, votes, labelers, pay or model.")] = "labels",
    format_name: Format = None,
    output: Output = None,
    question: Question = None,
    audit: Annotated[int | None, Option(help="The labels as the audit with this number scored them.")] = None,
) -> None:
    """Write a table, or the classifier. Each reflects every stored vote."""
    from crewlabel.project.exporting import TABLES, table_of
    from crewlabel.project.folder import Project
    from crewlabel.project.predicting import project_model

    chosen = check_request(what, list(TABLES), format_name, output)
    with Project(folder) as project:
        project.check_outside(output)
        if what not in ("votes", "pay") and audit is None:
            finish_encoding(project)
        if what == "model" and audit is None:
            deliver_model(project_model(project, question), output)
            return
        table = table_of(project, what, question, audit)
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
            models = predicting.project_models(project)
    else:
        models = [load_model(source)]
    with progress_bars() as progress:
        table, read = predicting.predict(models, items, features, progress)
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
