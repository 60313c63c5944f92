"""`invite` and `revoke`."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from crewlabel.cli.options import Folder, Json, Names
from crewlabel.cli.terminal import say
from crewlabel.errors import InputError


def invite(folder: Folder, names: Names, as_json: Json = False) -> None:
    """Print a link per labeler. A known name gets a new link, which ends the old one."""
    from crewlabel.project import people
    from crewlabel.project.folder import Project

    for name in names:
        if "," in name:
            say(f"{name!r} is one labeler. To invite several, put spaces between their names.")
    with Project(folder) as project:
        invitations = people.invite(project, names)
    if as_json:
        print(json.dumps([asdict(invitation) for invitation in invitations], indent=2))
        return
    width = max(len(invitation.labeler) for invitation in invitations)
    for invitation in invitations:
        print(f"{invitation.labeler:<{width}}  {invitation.link}")
    if "//127.0.0.1:" in invitations[0].link:
        say("These links work on this machine only. For others, first run `serve` with --host and --public-url.")


def revoke(
    folder: Folder,
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="The labelers who leave.")] = None,
    owner: Annotated[bool, Option("--owner", help="End all of the owner's links.")] = False,
) -> None:
    """End people's links. Their votes stay, and their items go to the others."""
    from crewlabel.project import people
    from crewlabel.project.folder import Project

    if not names and not owner:
        raise InputError("Nobody was named. Give labelers' names, or --owner.")
    with Project(folder) as project:
        if names:
            people.revoke(project, names)
            say(f"Revoked {', '.join(names)}. `crewlabel invite` lets them back in.")
        if owner:
            people.revoke_owner_links(project)
            say("Ended the owner's links. `crewlabel serve` prints a new one.")
