"""The `serve` command, which runs the web server and the worker."""

import gc
import os
from contextlib import suppress
from typing import Annotated

from typer import Option

from crewlabel.cli.opening import opened
from crewlabel.cli.options import Folder
from crewlabel.cli.terminal import say


def serve(
    folder: Folder,
    host: Annotated[str, Option(help="The address to listen on; 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, Option(help="0 takes any free port.")] = 8000,
    public_url: Annotated[str | None, Option(help="The address in links, from now on; '' unsets it.")] = None,
    endpoint: Annotated[
        list[str] | None,
        Option(metavar="NAME=URL[,KEY_VARIABLE]", help="A server that language models may be asked at."),
    ] = None,
) -> None:
    """Run the server and the worker, and print the owner's link."""
    from crewlabel.machines.endpoints import VARIABLE, declared_endpoints
    from crewlabel.web.server import serving

    os.environ[VARIABLE] = " ".join([os.environ.get(VARIABLE, ""), *(endpoint or [])])  # the worker inherits it
    declared_endpoints()  # refuses a bad one at once
    with (
        suppress(KeyboardInterrupt),
        opened(folder) as project,
        serving(project.storage, host, port, public_url) as server,
    ):
        print(f"Owner's link: {project.owner_link()}", flush=True)
        say(f"Serving {project.storage.name} at {server.url}. Press Ctrl-C to stop.")
        # Otherwise each full garbage collection would stall requests while it scans the libraries' objects.
        gc.freeze()
        server.wait()
