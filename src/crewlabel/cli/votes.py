"""`aggregate` and `import`: for votes that are already there."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crewlabel.cli.delivery import check_request, deliver_model, deliver_table
from crewlabel.cli.options import ITEMS_HELP, Features, Folder, Format, Output
from crewlabel.cli.terminal import counted, progress_bars, say, say_left_out

VotesFile = Annotated[Path, Argument(metavar="VOTES", help="A table with the columns item, labeler and label.")]


def aggregate(
    votes: VotesFile,
    items: Annotated[Path | None, Option(help=ITEMS_HELP)] = None,
    features: Features = None,
    what: Annotated[str, Option(help="labels, labelers or model.")] = "labels",
    format_name: Format = None,
    output: Output = None,
) -> None:
    """Turn votes into labels, without a project. Photos or features make them better."""
    from crewlabel.project.aggregating import aggregate_files

    chosen = check_request(what, ["labels", "labelers"], format_name, output, inputs=[votes, items, features])
    with progress_bars() as progress:
        found = aggregate_files(votes, items, features, progress)
    say_left_out(found.left_out, found.warnings)
    if what == "model":
        deliver_model(found.model(), output)
    else:
        deliver_table(found.result.labels if what == "labels" else found.result.labelers, output, chosen)


def import_(folder: Folder, votes: VotesFile) -> None:
    """Add votes that were cast elsewhere, and continue from them. They use none of the budget."""
    from crewlabel.project.folder import Project
    from crewlabel.project.importing import import_votes

    with Project(folder) as project:
        imported = import_votes(project, votes)
    say_left_out({}, imported.warnings)
    say(f"Imported {counted(imported.new, 'vote')}; the project had {imported.known:,} of these already.")
