"""`invite`, `revoke` and `crowd`."""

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


def crowd(folder: Folder, close: Annotated[bool, Option("--close", help="Let nobody else in.")] = False) -> None:
    """Print an open link for a paid crowd, which ends the last. `settings` has the quota and the completion code."""
    from crewlabel.project.configuring import read_rules
    from crewlabel.project.crowd import close_link, open_link
    from crewlabel.project.folder import Project

    with Project(folder) as project:
        if close:
            close_link(project)
            say("Closed the open link. Those who have started can go on.")
            return
        print(open_link(project))
        rules = read_rules(project)
    say(f"The crowd site should add ?{rules.id_parameter}= and the participant's id to it.")
    if not (rules.quota and rules.signups and (rules.completion_code or rules.completion_url)):
        say("Consider `crewlabel settings DIR quota=100 signups=50 completion-code=CODE`.")
