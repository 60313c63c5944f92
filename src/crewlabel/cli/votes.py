"""`aggregate` and `import`: for votes that are already there."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crewlabel.cli.delivery import check_request, deliver_model, deliver_table
from crewlabel.cli.options import (
    ITEMS_HELP,
    EncoderName,
    FalseAlarm,
    Features,
    Folder,
    Format,
    MinAccuracy,
    Output,
    given,
)
from crewlabel.cli.terminal import counted, progress_bars, say, say_left_out
from crewlabel.errors import listing

VotesFile = Annotated[Path, Argument(metavar="VOTES", help="A table with the columns item, labeler and label.")]


def aggregate(
    votes: VotesFile,
    items: Annotated[Path | None, Option(help=ITEMS_HELP)] = None,
    features: Features = None,
    encoder: EncoderName = None,
    what: Annotated[str, Option(help="labels, labelers or model.")] = "labels",
    format_name: Format = None,
    output: Output = None,
    false_alarm: FalseAlarm = None,
    min_accuracy: MinAccuracy = None,
) -> None:
    """Turn votes into labels, without a project. Photos or features make them better."""
    from crewlabel.project.aggregating import aggregate_files

    chosen = check_request(what, ["labels", "labelers"], format_name, output, inputs=[votes, items, features])
    with progress_bars() as progress:
        found = aggregate_files(
            votes, items, features, progress, encoder, **given(false_alarm=false_alarm, min_accuracy=min_accuracy)
        )
    say_left_out(found.left_out, found.warnings)
    if flagged := found.result.labelers.query("status == 'flagged'")["labeler"].tolist():
        say(f"Flagged as careless: {listing(flagged)}. Their votes weigh little; --what labelers has the figures.")
    if found.result.caveat:
        say(found.result.caveat)
    if what == "model":
        deliver_model(found.model(), output)
    else:
        deliver_table(found.result.labels if what == "labels" else found.result.labelers, output, chosen)


def import_(
    folder: Folder,
    votes: VotesFile,
    trusted: Annotated[bool, Option("--trusted", help="The table has your own labels, which are final.")] = False,
) -> None:
    """Add votes that were cast elsewhere, and continue from them. They use none of the budget."""
    from crewlabel.project.folder import Project
    from crewlabel.project.importing import import_labels, import_votes

    with Project(folder) as project:
        imported = (import_labels if trusted else import_votes)(project, votes)
    say_left_out({}, imported.warnings)
    new = counted(imported.new, "trusted label" if trusted else "vote")
    say(f"Imported {new}; the project had {imported.known:,} of these already.")
