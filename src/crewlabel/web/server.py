"""The server that runs the web application and the workers together."""

import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import uvicorn

from crewlabel.errors import CrewlabelError, InputError
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.urls import sub_path
from crewlabel.web.app import create_app
from crewlabel.web.workspace.single_sign_on import Provider
from crewlabel.workspace.catalogs import catalog_of
from crewlabel.workspace.delivering import delivering
from crewlabel.workspace.storage import Workspace

# A request is lost if it meets a connection as we close it, so clients must give up first.
# httpx does after 5 seconds, nginx after 60 and Caddy after 120.
_IDLE_SECONDS = 130
_OPEN_FILES = 10_240


@dataclass(frozen=True)
class Server:
    """A running server, which this machine reaches at `url`."""

    url: str
    thread: threading.Thread

    def wait(self) -> None:
        """Block until interrupted, and raise CrewlabelError if the server stops by itself."""
        while self.thread.is_alive():
            time.sleep(0.2)  # unlike join(), this can be interrupted on every platform
        raise CrewlabelError("The server has stopped by itself. Start it again; no vote is lost.")


@contextmanager
def serving(
    target: Workspace | ProjectStorage,
    host: str = "127.0.0.1",
    port: int = 0,
    public_url: str | None = None,
    provider: Provider | None = None,
    *,
    worker: bool = True,
) -> Iterator[Server]:
    """Serve a workspace or a lone project until the block ends, and yield the running server.

    Port 0 takes any free port. `provider` is for a workspace's single sign-on. Without `worker`, none is started.
    """
    with _listen(host, port) as listener, ExitStack() as stack:
        url, catalog = _local_url(host, listener.getsockname()[1]), catalog_of(target)
        app = create_app(target, sub_path(catalog.record_address(url, public_url)), provider)
        stack.callback(app.projects.close_all)
        unfinished = catalog.prepare()
        if worker:
            stack.enter_context(app.projects.supervised(unfinished))
        stack.enter_context(delivering(app.projects))
        _allow_many_connections()
        config = uvicorn.Config(  # without an access log, since invitation links hold tokens
            app, log_config=None, access_log=False, timeout_keep_alive=_IDLE_SECONDS, timeout_graceful_shutdown=5
        )
        server = uvicorn.Server(config)
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        try:
            while thread.is_alive() and not server.started:
                time.sleep(0.01)
            yield Server(url, thread)
        finally:
            server.should_exit = True
            thread.join()


def _listen(host: str, port: int) -> socket.socket:
    """Return a socket that listens on this host and port."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0].rstrip(".")
        raise InputError(f"Cannot listen on {host} port {port}: {cause}. Choose another port or host.") from None
    # Connections inherit this. Without it, each reply waits 40 ms for a delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _allow_many_connections() -> None:
    """Raise this process's limit on open files.

    Each browser keeps up to six connections, and a shell often allows only 256 or 1,024 open files.
    """
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            with suppress(ValueError, OSError):  # a system with a lower ceiling still serves fewer people
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _local_url(host: str, port: int) -> str:
    """Return the URL at which this machine reaches a server that listens on `host`."""
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
