"""The `export`, `predict` and `check` commands, which deliver a project's results and look for damage."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from crewlabel.cli.commands import command
from crewlabel.cli.delivery import deliver_table, say_written, table_format, target_of
from crewlabel.cli.opening import is_address, opened
from crewlabel.cli.options import (
    ClusterAddress,
    Features,
    Format,
    Items,
    Output,
    Place,
    Probabilities,
    Question,
    Raw,
    Reading,
)
from crewlabel.cli.terminal import progress_bars, say_left_out
from crewlabel.errors import InputError, counted

_WHAT_HELP = "labels, votes, written, labelers, pay or model; after `init --labels` also issues, changes or corrected."
_FORMATS_HELP = (
    "csv, jsonl, parquet or xlsx; for labels also trl, imagefolder, folders or label-studio; for pay, prolific; "
    "for issues, html; for the model, onnx, or md for its card."
)


@command("Results")
def export(
    place: Place,
    what: Annotated[str, Option(help=_WHAT_HELP)] = "labels",
    format_name: Annotated[str | None, Option("--format", help=_FORMATS_HELP)] = None,
    output: Output = None,
    question: Question = None,
    audit: Annotated[int | None, Option(help="The labels as the audit with this number scored them.")] = None,
    probabilities: Probabilities = False,
    raw: Raw = False,
    url_prefix: Annotated[str | None, Option(help="For label-studio: what comes before a photo's id.")] = None,
    machines: Annotated[bool, Option("--machines", help="Add a column with each machine's own answer.")] = False,
    wide: Annotated[bool, Option("--wide", help="For votes: a row per item and a column per labeler.")] = False,
    split: Annotated[bool, Option("--split", help="Divide the labels into train and test, after an audit.")] = False,
    cluster: ClusterAddress = None,
) -> None:
    """Export a table or the classifier, up to date with every stored vote.

    Tables and the model have all questions, unless --question names one. A model whose name ends in .onnx runs
    without crewlabel, and gets its tokenizers and its card beside it.
    """
    with opened(place, cluster) as project:
        exported = project.export(
            target_of(output),
            what,
            format_name,
            probabilities=probabilities,
            raw=raw,
            question=question,
            audit=audit,
            url_prefix=url_prefix,
            machines=machines,
            wide=wide,
            split=split,
        )
    say_written(
        f"the {exported.unit}" if what == "model" else counted(exported.count, exported.unit), output, exported.guarded
    )


@command("Results", reads="sheet encoding decimal columns raw")
def predict(
    reading: Reading,
    source: Annotated[str, Argument(metavar="DIR|MODEL", help="A project's folder or address, or a model file.")],
    items: Items,
    features: Features = None,
    format_name: Format = None,
    output: Output = None,
    probabilities: Probabilities = False,
    accuracy: Annotated[float | None, Option(help="Answer only where this accuracy can be kept, such as 0.95.")] = None,
    cluster: ClusterAddress = None,
) -> None:
    """Predict labels for new items, without adding them to the project.

    A question without votes is left out.
    """
    from crewlabel.formats.locations import location
    from crewlabel.formats.tables.table import ReadOptions
    from crewlabel.library.model import load_model
    from crewlabel.project.exchange import predicting

    output_format = table_format(format_name, output, source, items, features)
    is_project = is_address(source) or Path(source).is_dir()
    if cluster and not is_project:
        raise InputError("--cluster is for a project's refit, which a model file does not need. Leave it out.")
    if is_project:
        with opened(source, cluster, output) as project:
            table = project.predict(items, features, probabilities=probabilities, accuracy=accuracy, **reading)
    else:
        with progress_bars() as progress:
            table, read = predicting.predict(
                [load_model(source)],
                location(items),
                features,
                progress,
                ReadOptions(**reading),
                probabilities=probabilities,
                accuracy=accuracy,
            )
        say_left_out(read.left_out, read.warnings)
    deliver_table(table, output, output_format, raw=reading.get("raw", False))


@command("Results")
def leanings(place: Place, format_name: Format = None, output: Output = None) -> None:
    """List how often people and machines choose the side of a pair that they saw first, and the longer one."""
    chosen = table_format(format_name, output)
    with opened(place, output=output) as project:
        deliver_table(project.leanings(), output, chosen)


@command("Results")
def check(
    place: Annotated[
        str, Argument(metavar="DIR|LABELS", help="A project's folder or address, or with --certificate its labels.")
    ],
    certificate: Annotated[Path | None, Option(help="A certificate in JSON, to compare exported labels with.")] = None,
    raw: Raw = False,
) -> None:
    """Look for damage in a project, or check labels against their certificate. Exit with status 1 on a problem.

    It changes nothing. In a project, it also compares certified labels with their digest.
    """
    if certificate:
        from crewlabel.formats.tables.table import ReadOptions
        from crewlabel.project.finishing.verifying import file_matches

        if not file_matches(Path(place), certificate, ReadOptions(raw=raw)):
            print(f"Problem: {place} does not hold the labels that {certificate} certifies.")
            raise Exit(1)
        print(f"{place} holds exactly the labels that {certificate} certifies.")
        return
    with opened(place) as project:
        findings = project.check()
    for note in findings.notes:
        print(f"Note: {note}")
    for problem in findings.problems:
        print(f"Problem: {problem}")
    if findings.problems:
        raise Exit(1)
    print("No problems found.")
