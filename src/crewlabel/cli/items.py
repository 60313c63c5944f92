"""The `init`, `add` and `remove` commands, which create a project and change its items."""

import shlex
from typing import Annotated

from typer import Argument, Option

from crewlabel.cli.opening import opened
from crewlabel.cli.options import (
    ITEMS_HELP,
    ClusterAddress,
    Columns,
    Decimal,
    Encode,
    Encoding,
    Features,
    Folder,
    Items,
    Raw,
    Sheet,
    given,
    pairs,
    read_options,
)
from crewlabel.cli.terminal import counted, progress_bars, say

_CAL = "Options of the strategy cal"


def init(
    folder: Folder,
    items: Annotated[str, Option(help=ITEMS_HELP)],
    classes: Annotated[str | None, Option(help="The possible answers, separated by commas.")] = None,
    question: Annotated[list[str] | None, Option(metavar="NAME=A,B", help="A further single-choice question.")] = None,
    multi_label: Annotated[
        list[str] | None, Option(metavar="NAME=A,B", help="A question with any number of answers.")
    ] = None,
    features: Features = None,
    strategy: Annotated[
        str | None, Option(help="pooled, random, cal, or a baseline of the paper.", show_default="pooled")
    ] = None,
    budget: Annotated[int | None, Option(help="The most votes to spend.")] = None,
    cap: Annotated[int | None, Option(help="The most votes on one item.", show_default="the strategy's")] = None,
    database: Annotated[str | None, Option(help="An empty PostgreSQL database's URL, instead of SQLite.")] = None,
    encode: Encode = True,
    cluster: ClusterAddress = None,
    encoder: Annotated[
        str | None, Option(help="dinov2, siglip2, minilm, hog-lcc, hog-lcc:WORDS or none.", show_default="by the items")
    ] = None,
    precision: Annotated[str, Option(help="The encoder's weights: float32, or the faster int8.")] = "float32",
    lease_seconds: Annotated[float, Option(help="How long an item is held for a silent labeler.")] = 300,
    seed: Annotated[int, Option(help="Decides the strategy's random choices.")] = 0,
    settings: Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="See `settings`.")] = None,
    overlap: Annotated[int | None, Option(help="Shares per item.", show_default="5", rich_help_panel=_CAL)] = None,
    kernel: Annotated[str | None, Option(help="rbf or linear.", show_default="rbf", rich_help_panel=_CAL)] = None,
    ensemble: Annotated[
        str | None,
        Option(help="For new items: nearest or sum.", show_default="nearest", rich_help_panel=_CAL),
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    columns: Columns = None,
    raw: Raw = False,
) -> None:
    """Create a project from items and the classes to label them with."""
    from crewlabel.client.local import LocalProject
    from crewlabel.formats.locations import location
    from crewlabel.project.folder.creating import Plan, QuestionPlan
    from crewlabel.strategies import DEFAULT_STRATEGY

    asked = [
        QuestionPlan(name, answers.split(","), kind)
        for texts, kind in ((question, "single_choice"), (multi_label, "multi_label"))
        for name, answers in pairs(texts, "weather=sun,rain")
    ]
    plan = Plan(
        location(items),
        [] if classes is None else classes.split(","),
        features,
        strategy or DEFAULT_STRATEGY,
        given(overlap=overlap, kernel=kernel, ensemble=ensemble),
        database=database,
        precision=precision,
        lease_seconds=lease_seconds,
        seed=seed,
        encoder=encoder,
        reading=read_options(sheet, encoding, decimal, columns, raw),
        questions=asked,
        settings=dict(pairs(settings, "target=0.95")) | given(budget=budget, cap=cap),
    )
    with progress_bars() as progress, LocalProject.from_plan(folder, plan, progress, say) as project:
        where = shlex.quote(str(folder))
        say(f"Made {folder} with {counted(project.status().items, 'item')}. Next:")
        say(f"  crewlabel invite {where} NAME...\n  crewlabel serve {where}")
        if encode and project.storage.setup.encoder:
            say("You need not wait for the encoder: run these in another terminal, or press Ctrl-C first.")
            project.worker.encode(cluster)


def add(
    folder: Folder,
    items: Items,
    features: Features = None,
    encode: Encode = True,
    cluster: ClusterAddress = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    columns: Columns = None,
    raw: Raw = False,
) -> None:
    """Add items to the project. Items that it already has are skipped."""
    reading = vars(read_options(sheet, encoding, decimal, columns, raw))
    with opened(folder) as project:
        added = project.add(items, features, **reading)
        say(f"Added {counted(added.new, 'item')}; the project had {added.known:,} of these already.")
        if encode and project.storage.setup.encoder:
            project.worker.encode(cluster)


def remove(
    folder: Folder,
    names: Annotated[list[str], Argument(metavar="ITEM...", help="The items' ids.")],
    undo: Annotated[bool, Option("--undo", help="Put them back.")] = False,
) -> None:
    """Remove items from labeling and from the labels. Their files and votes are kept."""
    with opened(folder) as project:
        change = project.put_back if undo else project.remove
        change(names)
    say(f"{'Put back' if undo else 'Removed'} {counted(len(set(names)), 'item')}.")
