"""The `crewlabel` command, which parses arguments, calls the project and prints the result.

Each command imports what it needs inside its function, so that --help is quick.
"""

import gc
import os
import signal
import sys
from typing import Any

import typer
from typer.core import TyperCommand

from crewlabel.cli import (
    audit,
    backups,
    browsing,
    classes,
    columns,
    demo,
    encoders,
    finish,
    items,
    labelers,
    machines,
    pausing,
    results,
    serve,
    settings,
    status,
    study,
    votes,
    workspace,
)
from crewlabel.cli.terminal import say
from crewlabel.errors import CrewlabelError, InputError
from crewlabel.remedies import worded_for


class _Command(TyperCommand):
    """A command that checks its raw arguments, and whose errors suggest command-line remedies."""

    def get_params(self, ctx: Any) -> list[Any]:
        """Return the arguments and options, which for `init` include one per kind of question."""
        return [*super().get_params(ctx), *(items.question_options() if self.name == "init" else ())]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parse the arguments, refusing a repeated single-value option and a folder given for an output file.

        Typer would silently drop all but the last value of the option, and the slash that ends the folder's name.
        """
        values, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option in given:
            if given.count(option) > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                raise InputError(f"{option.opts[0]} is given more than once, but takes one value. Keep one.")
        if self.name == "serve" and not isinstance(values.get("folder"), str):
            args = [serve.NO_PROJECT, *args]
        output = values.get("output") or ""
        if output.endswith(("/", os.sep)) and self.name != "study":
            from crewlabel.formats.tools.datasets import FOLDER_FORMATS

            if values.get("format_name") not in FOLDER_FORMATS:
                raise InputError(f"{output} names a folder, but this writes one file. Give the file's name.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """Run the command, with its errors worded for the command line."""
        with worded_for("command"):
            return super().invoke(ctx)


app = typer.Typer(
    help="Get a large pile of photos labelled by many people, for a fraction of the usual votes.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

for command in (
    *(demo.demo, items.init, items.add, items.remove, classes.classes, classes.examples, settings.settings),
    *(machines.machine, labelers.invite, labelers.crowd, labelers.revoke, serve.serve, votes.import_, votes.imports),
    *(status.status, pausing.evidence, pausing.pause, pausing.resume, settings.stop, settings.reopen, audit.audit),
    *(finish.finish, finish.certificate, results.export, results.predict, votes.aggregate, study.study, results.check),
    *(classes.question, classes.clusters, columns.columns),
    *(encoders.encoder, backups.backup, backups.restore, browsing.items, workspace.workspace),
):
    app.command(command.__name__.rstrip("_"), cls=_Command)(command)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"crewlabel {version('crewlabel')}")
        raise typer.Exit


@app.callback()
def _options(
    _: bool = typer.Option(False, "--version", callback=_version, is_eager=True, help="Print the version."),
) -> None:
    pass


def main() -> None:
    """Run the command line, and turn expected errors into a message and exit status 1."""
    # Treat SIGTERM like Ctrl-C, so that init cleans up and the server finishes its requests.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # By default, reading a million rows has the collector scan all of them again and again.
    gc.set_threshold(50_000, 20, 20)
    try:
        app(prog_name="crewlabel")
    except CrewlabelError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        place = "" if error.filename is None else f" ({error.filename})"
        say(f"Error: {error.strerror or error}{place}. Check the path, its rights, and the room on its disk.")
        sys.exit(1)
