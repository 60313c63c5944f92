"""The `serve` command, which runs the web server and the workers, for one project or for a workspace."""

import gc
import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crewlabel.cli.commands import command
from crewlabel.cli.opening import opened
from crewlabel.cli.options import ClusterAddress
from crewlabel.cli.terminal import say
from crewlabel.cli.workspace import WorkspaceFolder, default_folder
from crewlabel.errors import InputError

_WORKSPACE = "Workspace"
_SECRET_VARIABLE = "CREWLABEL_OIDC_SECRET"


@command("Setting up")
def serve(
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="A project's folder; else a workspace.")] = None,
    host: Annotated[str, Option(help="The address to listen on; 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, Option(help="0 takes any free port.")] = 8000,
    public_url: Annotated[str | None, Option(help="The address in links, from now on; '' unsets it.")] = None,
    endpoint: Annotated[
        list[str] | None,
        Option(metavar="NAME=URL[,KEY_VARIABLE]", help="A server that language models may be asked at."),
    ] = None,
    receiver: Annotated[
        list[str] | None, Option(metavar="NAME=URL", help="An address that webhooks may be sent to.")
    ] = None,
    workspace: WorkspaceFolder = None,
    database: Annotated[
        str | None, Option(help="For a new workspace: a PostgreSQL URL, instead of SQLite.", rich_help_panel=_WORKSPACE)
    ] = None,
    readable: Annotated[
        list[Path] | None,
        Option(
            "--readable", help="A folder whose projects and photos admins may bring in.", rich_help_panel=_WORKSPACE
        ),
    ] = None,
    oidc_issuer: Annotated[
        str | None, Option(metavar="URL", help="A provider of single sign-on.", rich_help_panel=_WORKSPACE)
    ] = None,
    oidc_client_id: Annotated[
        str | None,
        Option(help=f"This server's id there. Its secret is in {_SECRET_VARIABLE}.", rich_help_panel=_WORKSPACE),
    ] = None,
    encoder: Annotated[
        list[str] | None, Option(metavar="hf:NAME", help="A model of the hub, or a folder, that owners may choose.")
    ] = None,
    cluster: ClusterAddress = None,
) -> None:
    """Run a workspace with many projects and accounts, or with DIR the server of that one project."""
    from crewlabel.encoders import declared
    from crewlabel.machines.endpoints import VARIABLE, declared_endpoints
    from crewlabel.project.pipelines import receivers
    from crewlabel.web.server import serving
    from crewlabel.web.workspace.single_sign_on import CALLBACK, Provider
    from crewlabel.workspace.signing_in import first_link
    from crewlabel.workspace.storage import open_or_create

    os.environ[VARIABLE] = " ".join([os.environ.get(VARIABLE, ""), *(endpoint or [])])  # the worker inherits it
    declared_endpoints()  # refuses a bad one at once
    os.environ[receivers.VARIABLE] = " ".join([os.environ.get(receivers.VARIABLE, ""), *(receiver or [])])
    receivers.declared_receivers()
    os.environ[declared.VARIABLE] = ",".join([*declared.declared_encoders(), *map(declared.full_name, encoder or [])])
    _use_cluster(cluster)
    if folder and (workspace or database or readable or oidc_issuer or oidc_client_id):
        raise InputError("A project is named, so the options of a workspace do not apply. Leave out DIR, or them.")
    if bool(oidc_issuer) != bool(oidc_client_id) or not (oidc_issuer or "http://").startswith(("http://", "https://")):
        raise InputError("Single sign-on needs --oidc-issuer, as in https://login.example.org, and --oidc-client-id.")
    if missing := [str(each) for each in readable or [] if not each.is_dir()]:
        raise InputError(f"There is no folder {missing[0]}. Correct --readable.")
    provider = Provider(oidc_issuer, oidc_client_id or "", os.environ.get(_SECRET_VARIABLE)) if oidc_issuer else None
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        if folder:
            project = stack.enter_context(opened(folder))
            server = stack.enter_context(serving(project.storage, host, port, public_url))
            what, way_in = project.storage.name, f"Owner's link: {project.owner_link()}"
        else:
            space = stack.enter_context(open_or_create(workspace or default_folder(), database, readable or []))
            server = stack.enter_context(serving(space, host, port, public_url, provider))
            what, link = f"the workspace in {space.folder}", first_link(space)
            way_in = f"Make the first account: {link}" if link else f"Sign in: {space.links().workspace()}"
        print(way_in, flush=True)
        if provider:
            say(f"The provider of single sign-on must allow the redirect to {space.links().workspace(CALLBACK)}")
        say(f"Serving {what} at {server.url}. Press Ctrl-C to stop.")
        gc.freeze()  # or each full garbage collection would stall requests while it scans the libraries' objects
        server.wait()


def _use_cluster(cluster: str | None) -> None:
    """Refuse a cluster that does not answer, and leave its address where the workers inherit it."""
    from crewlabel.project.encoding.cluster import VARIABLE, connected

    with connected(cluster):
        os.environ[VARIABLE] = cluster or ""
