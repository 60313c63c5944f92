"""`export`, `predict` and `check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from crewlabel.cli.delivery import HANDOVERS, check_request, deliver_model, deliver_table, hand_over
from crewlabel.cli.items import prepare_results
from crewlabel.cli.options import (
    Columns,
    Decimal,
    Encoding,
    Features,
    Folder,
    Format,
    Items,
    Output,
    Probabilities,
    Question,
    Raw,
    Sheet,
    reading_of,
)
from crewlabel.cli.terminal import progress_bars, say_left_out
from crewlabel.errors import InputError

_FORMATS_HELP = "csv, jsonl or parquet; for labels also imagefolder, folders or label-studio."


def export(
    folder: Folder,
    what: Annotated[str, Option(help="labels, votes, labelers, pay or model.")] = "labels",
    format_name: Annotated[str | None, Option("--format", help=_FORMATS_HELP)] = None,
    output: Output = None,
    question: Question = None,
    audit: Annotated[int | None, Option(help="The labels as the audit with this number scored them.")] = None,
    probabilities: Probabilities = False,
    raw: Raw = False,
    url_prefix: Annotated[str | None, Option(help="For label-studio: what comes before a photo's id.")] = None,
) -> None:
    """Write a table, or the classifier. Each reflects every stored vote."""
    from crewlabel.project.exchange.exporting import TABLES, parts_of
    from crewlabel.project.exchange.predicting import project_model
    from crewlabel.project.folder.storage import Project

    chosen = check_request(what, TABLES, format_name, output, others=HANDOVERS * (what == "labels"))
    if probabilities and (chosen in HANDOVERS or what == "model"):
        raise InputError("--probabilities is for a table of labels. Choose csv, jsonl or parquet, or leave it out.")
    with Project(folder) as project:
        project.check_outside(output)
        if what not in ("votes", "pay") and audit is None:
            prepare_results(project)
        if what == "model" and audit is None:
            deliver_model(project_model(project, question), output)
            return
        if chosen in HANDOVERS:
            hand_over(project, chosen, output, question, audit, url_prefix)
            return
        table = parts_of(project, what, question, audit, probabilities=probabilities)
        say_left_out({}, table.warnings)
        deliver_table(table, output, chosen, raw=raw)


def predict(
    source: Annotated[Path, Argument(metavar="DIR|MODEL", help="A project's folder, or a model file.")],
    items: Items,
    features: Features = None,
    format_name: Format = None,
    output: Output = None,
    probabilities: Probabilities = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    columns: Columns = None,
    raw: Raw = False,
) -> None:
    """Label new items, without adding them."""
    from crewlabel.formats.locations import location
    from crewlabel.library.model import load_model
    from crewlabel.project.exchange import predicting
    from crewlabel.project.folder.storage import Project

    chosen = check_request("labels", ["labels"], format_name, output, inputs=[source, items, features])
    if source.is_dir():
        with Project(source) as project:
            project.check_outside(output)
            prepare_results(project)
            models = predicting.project_models(project)
            idle = {question.name for question in project.questions} - {model.question for model in models}
            say_left_out({f"the question {name!r}": "nobody has answered it yet" for name in sorted(idle)})
    else:
        models = [load_model(source)]
    with progress_bars() as progress:
        table, read = predicting.predict(
            models,
            location(items),
            features,
            progress,
            reading_of(sheet, encoding, decimal, columns, raw),
            probabilities=probabilities,
        )
    say_left_out(read.left_out, read.warnings)
    deliver_table(table, output, chosen, raw=raw)


def check(folder: Folder) -> None:
    """Look for damage in the votes, features and photos. Exits with 1 if there is any."""
    from crewlabel.project.folder import checking
    from crewlabel.project.folder.storage import Project

    with Project(folder) as project, progress_bars() as progress:
        findings = checking.check(project, progress)
    for note in findings.notes:
        print(f"Note: {note}")
    for problem in findings.problems:
        print(f"Problem: {problem}")
    if findings.problems:
        raise Exit(1)
    print("No problems found.")
