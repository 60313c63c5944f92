"""The `crewlabel` command, which parses arguments, calls the project and prints the result.

Each command imports what it needs inside its function, so that --help is quick.
"""

import gc
import signal
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import get_args

import typer

from crewlabel.cli.commands import Group, app
from crewlabel.cli.terminal import say
from crewlabel.errors import CrewlabelError

__all__ = ["app", "main"]

for _module in iter_modules(__path__):  # each registers its commands
    import_module(f"{__name__}.{_module.name}")
app.registered_commands.sort(key=lambda each: get_args(Group).index(each.rich_help_panel))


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
