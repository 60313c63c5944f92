"""The `backup` and `restore` commands, which write a project to one file and read it back."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crewlabel.cli.commands import command
from crewlabel.cli.opening import is_address, opened
from crewlabel.cli.options import Place, StoreAddress
from crewlabel.cli.terminal import say, say_left_out


@command("Hosting")
def backup(place: Place, output: Annotated[Path, Option("--output", "-o", help="The zip file to write.")]) -> None:
    """Back up the project to one zip file. This is safe while people label."""
    from crewlabel.project.folder.backups import back_up_folder

    if is_address(place):
        with opened(place) as project:
            warnings = project.backup(output)
    else:  # this also works on a disk that is too full to open the project
        warnings = back_up_folder(Path(place), output)
    say(f"Wrote the backup to {output}.")
    say_left_out({}, warnings)


@command("Hosting")
def restore(
    file: Annotated[Path, Argument(help="What `backup` wrote.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="A new folder for the project.")],
    database: Annotated[str | None, Option(help="An empty PostgreSQL database's URL, instead of SQLite.")] = None,
    votes: Annotated[bool, Option(help="Without them it is a fresh copy, with nobody in it.")] = True,
    store: StoreAddress = None,
) -> None:
    """Make a project from a backup, on either kind of database."""
    from crewlabel.client.project import Project

    Project.restore(file, folder, database=database, store=store, votes=votes).close()
    people = "Its links work as before" if votes else "Nobody is invited yet"
    say(f"Restored {folder}. {people}; `crewlabel check` tells whether its photos are in place.")
