"""The `invite`, `revoke` and `crowd` commands, which manage the links that give access to a project."""

import json
from typing import Annotated

from typer import Argument, Option

from crewlabel.cli.commands import command
from crewlabel.cli.opening import opened
from crewlabel.cli.options import Json, Names, Place, Yes
from crewlabel.cli.terminal import confirm, say
from crewlabel.errors import InputError


@command("People")
def invite(
    place: Place,
    names: Names,
    as_json: Json = False,
    only_new: Annotated[bool, Option("--only-new", help="Pass over those who have a link, or were revoked.")] = False,
    yes: Yes = False,
) -> None:
    """Print an invitation link for each labeler. A known name gets a new link, which replaces the old one.

    With --json it prints a list of objects with `labeler`, `token` and `link`.
    """
    from crewlabel.operations.labelers import FindInvited

    for name in names:
        if "," in name:
            say(f"{name!r} is one labeler. To invite several, put spaces between their names.")
    with opened(place) as project:
        known = project.call(FindInvited, labelers=names)
        for person in known:
            was = "was revoked" if person.revoked else "has a link already"
            effect = "lets them back in" if person.revoked else "ends the old one"
            say(f"{person.labeler} {was}. " + ("Nothing changes for them." if only_new else f"A new link {effect}."))
        if known and not only_new:
            confirm("Make new links for them?", yes=yes)
        invited = project.invite(names, only_new=only_new).to_dict("records")
    if as_json:
        print(json.dumps(invited, indent=2))
        return
    width = max((len(invitation["labeler"]) for invitation in invited), default=0)
    for invitation in invited:
        print(f"{invitation['labeler']:<{width}}  {invitation['link']}")
    if invited and "//127.0.0.1:" in invited[0]["link"]:
        say("These links work on this machine only. For others, first run `serve` with --host and --public-url.")


@command("People")
def revoke(
    place: Place,
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="The labelers who leave.")] = None,
    owner: Annotated[bool, Option("--owner", help="End all of the owner's links.")] = False,
) -> None:
    """Revoke labelers' or the owner's links. A revoked labeler's votes are kept, and their items go to others."""
    if not names and not owner:
        raise InputError("Nobody was named. Give labelers' names, or --owner.")
    with opened(place) as project:
        if names:
            project.revoke(names)
            say(f"Revoked {', '.join(names)}. `crewlabel invite` lets them back in.")
        if owner:
            project.revoke_owner_links()
            say("Ended the owner's links. `crewlabel serve` prints a new one.")


@command("People")
def crowd(
    place: Place, close: Annotated[bool, Option("--close", help="Let nobody else in.")] = False, yes: Yes = False
) -> None:
    """Print an open link for a paid crowd, which replaces the previous one.

    Set the quota and the completion code with `settings`.
    """
    from crewlabel.operations.labelers import ReadCrowd

    with opened(place) as project:
        if close:
            project.close_crowd_link()
            say("Closed the open link. Those who have started can go on.")
            return
        if project.call(ReadCrowd).is_open:
            say("There is an open link already. A new one ends it.")
            confirm("Make a new link?", yes=yes)
        print(project.open_crowd_link())
        settings = project.settings()
    say(f"The crowd site should add ?{settings.id_parameter}= and the participant's id to it.")
    if not (settings.quota and settings.signups and (settings.completion_code or settings.completion_url)):
        say("Consider `crewlabel settings DIR quota=100 signups=50 completion-code=CODE`.")
