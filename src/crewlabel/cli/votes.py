"""`aggregate`, `import` and `imports`: for votes that are already there."""

import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crewlabel.cli.delivery import deliver_table, output_file, say_written
from crewlabel.cli.opening import opened
from crewlabel.cli.options import (
    ITEMS_HELP,
    Columns,
    Decimal,
    EncoderName,
    Encoding,
    FalseAlarm,
    Features,
    Folder,
    Format,
    Json,
    MinAccuracy,
    Output,
    Probabilities,
    Question,
    Raw,
    Sheet,
    Wide,
    Yes,
    given,
    reading_of,
)
from crewlabel.cli.terminal import can_ask, confirm, counted, progress_bars, say, say_left_out
from crewlabel.errors import Unconfirmed, listing

VotesFile = Annotated[Path, Argument(metavar="VOTES", help="A table of votes, or another tool's export.")]


def aggregate(
    votes: VotesFile,
    items: Annotated[str | None, Option(help=ITEMS_HELP)] = None,
    features: Features = None,
    encoder: EncoderName = None,
    what: Annotated[str, Option(help="labels, labelers or model.")] = "labels",
    format_name: Format = None,
    output: Output = None,
    question: Question = None,
    probabilities: Probabilities = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    columns: Columns = None,
    raw: Raw = False,
    wide: Wide = False,
    false_alarm: FalseAlarm = None,
    min_accuracy: MinAccuracy = None,
) -> None:
    """Turn votes into labels, without a project. Photos or features make them better."""
    from crewlabel.formats.locations import location
    from crewlabel.formats.outputs import check_output
    from crewlabel.library.tables import with_probabilities
    from crewlabel.project.exchange.aggregating import Inputs, aggregate_files

    chosen = check_output(
        what, ["labels", "labelers"], format_name, output_file(output), inputs=[votes, items, features]
    )
    inputs = Inputs(
        votes,
        None if items is None else location(items),
        features,
        encoder,
        question,
        reading_of(sheet, encoding, decimal, columns, raw, wide),
    )
    with progress_bars() as progress:
        found = aggregate_files(inputs, progress, **given(false_alarm=false_alarm, min_accuracy=min_accuracy))
    say_left_out(found.left_out, found.warnings)
    if flagged := found.result.labelers.query("status == 'flagged'")["labeler"].tolist():
        say(f"Flagged as careless: {listing(flagged)}. Their votes weigh little; --what labelers has the figures.")
    if found.result.caveat:
        say(found.result.caveat)
    if what == "model" and output:
        found.model().save(output)
        say_written("the model", output)
        return
    table, chances = found.result.labels, found.result.probabilities
    if probabilities:
        table = with_probabilities(table, chances.columns.tolist(), chances.to_numpy())
    deliver_table(table if what == "labels" else found.result.labelers, output, chosen, raw=raw)


def import_(
    folder: Folder,
    votes: VotesFile,
    trusted: Annotated[bool, Option("--trusted", help="The table has your own labels, which are final.")] = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    columns: Columns = None,
    raw: Raw = False,
    wide: Wide = False,
    yes: Yes = False,
) -> None:
    """Add votes that were cast elsewhere, and continue from them. They use none of the budget."""
    reading = vars(reading_of(sheet, encoding, None, columns, raw, wide))
    with opened(folder) as project:
        try:
            imported = project.import_votes(votes, trusted, confirmed=yes, **reading)
        except Unconfirmed as doubt:
            if not can_ask():
                raise
            confirm(doubt.cause, yes=False)
            imported = project.import_votes(votes, trusted, confirmed=True, **reading)
    new = counted(imported.new, "trusted label" if trusted else "vote")
    say(f"Imported {new}; the project had {imported.known:,} of these already.")
    if imported.number:
        say(f"To take it back: crewlabel imports {shlex.quote(str(folder))} --undo {imported.number}")


def imports(
    folder: Folder,
    undo: Annotated[int | None, Option(metavar="NUMBER", help="Take this import back as a whole.")] = None,
    as_json: Json = False,
) -> None:
    """List the imports so far, or undo one."""
    with opened(folder) as project:
        if undo is not None:
            undone = project.undo_import(undo)
            say(f"Import {undo} is undone: took back {undone.reverted:,} of its changes.")
            if undone.kept:
                say(f"The other {undone.kept:,} have been changed again since, and stay as they are.")
        so_far = project.imports()
    if as_json:
        print(json.dumps([asdict(each) for each in so_far], indent=2))
        return
    for each in so_far:
        what = counted(each.changes, "trusted label" if each.trusted else "vote")
        print(f"{each.number}  {each.time}  {what} from {each.file}{' (undone)' if each.undone else ''}")
    if not so_far:
        print("No imports to undo.")
