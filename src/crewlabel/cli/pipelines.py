"""The `webhooks` and `changed-labels` commands, by which other programs follow a project."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from crewlabel.cli.commands import command
from crewlabel.cli.delivery import deliver_table, table_format
from crewlabel.cli.opening import opened
from crewlabel.cli.options import Format, Json, Output, Place, Raw
from crewlabel.cli.terminal import say
from crewlabel.errors import InputError, counted, listing

if TYPE_CHECKING:
    from crewlabel.client.project import Project


@command("Hosting")
def webhooks(
    place: Place,
    add: Annotated[
        str | None, Option(metavar="RECEIVER", help="Send events to this declared receiver, and print the secret.")
    ] = None,
    event: Annotated[
        list[str] | None, Option(metavar="TYPE", help="With --add: an event to send.", show_default="all")
    ] = None,
    test: Annotated[str | None, Option(metavar="RECEIVER", help="Send a test event now.")] = None,
    remove: Annotated[str | None, Option(metavar="RECEIVER", help="Send this receiver nothing more.")] = None,
    as_json: Json = False,
) -> None:
    """List the webhooks with their last delivery and failures, or add, test or remove one."""
    if sum(name is not None for name in (add, test, remove)) + as_json > 1:
        raise InputError("--add, --test, --remove and --json each do something else. Give one of them.")
    if event and add is None:
        raise InputError("--event says what a webhook sends. Give --add with it, also to change one.")
    with opened(place) as project:
        if add is not None:
            print(project.add_webhook(add, event or None))
            say(f"Events go to {add} while a server runs. Give it this secret, to verify them.")
        elif test is not None:
            project.test_webhook(test)
            say(f"{test} took the test event.")
        elif remove is not None:
            project.remove_webhook(remove)
            say(f"Removed the webhook to {remove}.")
        else:
            _print_webhooks(project, as_json=as_json)


def _print_webhooks(project: "Project", *, as_json: bool) -> None:
    from crewlabel.operations.pipelines import ReadReceivers, ReadWebhooks

    found = project.call(ReadWebhooks)
    if as_json:
        print(json.dumps(list(map(asdict, found)), indent=2))
        return
    for own in found:
        print(f"{own.receiver} gets {', '.join(own.events or ['all events'])}.")
        print(f"  Last delivery: {own.last_delivery or 'none'}")
        if own.problem:
            print(f"  {counted(own.failures, 'failure')} since. {own.problem}" if own.failures else f"  {own.problem}")
        if own.waiting:
            print(f"  Waiting: {counted(own.waiting, 'event')}, to be tried from {own.next_try}")
        if own.given_up:
            print(f"  Given up: {counted(own.given_up, 'event')}")
    if not found and (declared := project.call(ReadReceivers)):
        say(f"There are no webhooks. Add one with --add; the receivers are {listing(declared)}.")
    elif not found:
        say("There are no webhooks. Declare a receiver with CREWLABEL_RECEIVERS=NAME=URL, and then give --add NAME.")


@command("Results")
def changed_labels(
    place: Place,
    cursor_file: Annotated[Path, Option(help="The file that keeps the cursor. Without it there, all labels come.")],
    format_name: Format = None,
    output: Output = None,
    raw: Raw = False,
) -> None:
    """Write the labels that have changed since the last run with this cursor file, and then renew that file."""
    from crewlabel.formats.files import replacing

    chosen = table_format(format_name, output, cursor_file)
    if output and output.resolve() == cursor_file.resolve():
        raise InputError(f"{output} cannot hold both the labels and the cursor. Name two files.")
    cursor = cursor_file.read_text("utf-8-sig", "replace").strip() if cursor_file.exists() else None
    with opened(place, output=output) as project, replacing(cursor_file) as file:
        try:
            table, cursor = project.changed_labels(cursor)
        except InputError as error:
            if error.code != "unknown_cursor":
                raise
            raise InputError(f"{error} To do so, name a cursor file that is not there yet.") from None
        deliver_table(table, output, chosen, raw=raw)
        file.write(f"{cursor}\n".encode())
