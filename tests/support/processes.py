"""The installed command, in processes of its own."""

import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path

import psutil

from crewlabel.cli import main

COMMAND = Path(sys.executable).with_name("crewlabel")

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["crewlabel.cli", "crewlabel.web.server", "scipy.optimize", "scipy.stats"])
# Starting a process reads the exit codes of those that have ended. If two threads read one at once, it becomes 255.
_reading_exit_codes = threading.Lock()


def run_forked(folder, *arguments):
    """The command in a process that has the libraries loaded already, which saves two seconds each time."""
    with tempfile.TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("out", "err")]
        code = wait_for_exit(start_forked(_main, dict(os.environ), folder, list(map(str, arguments)), streams))
        return subprocess.CompletedProcess(arguments, code, *(path.read_text() for path in streams))


def start_forked(function, *arguments):
    with _reading_exit_codes:
        (process := _forks.Process(target=function, args=arguments)).start()
    return process


def wait_for_exit(process):
    """Returns the exit code of a forked process."""
    wait([process.sentinel])
    with _reading_exit_codes:
        return process.exitcode


def _enter(environment, folder):
    """The fork server has the environment and the folder of the test which first used it."""
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)


def _main(environment, folder, arguments, streams):
    _enter(environment, folder)
    for descriptor, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv[1:] = arguments
    main()


def living_children(pid=None, naming=""):
    """The children of a process, by default this one, that have this text in their command line."""
    found = []
    for child in psutil.Process(pid).children():
        with suppress(psutil.NoSuchProcess):  # it has ended since it was listed
            if child.status() != psutil.STATUS_ZOMBIE and naming in " ".join(child.cmdline()):
                found.append(child)
    return found


class Server:
    """`crewlabel serve`, which can be killed and comes back on the same port. No `folder` means a workspace."""

    def __init__(self, folder, port, launcher=(), options=()):
        self.url = f"http://127.0.0.1:{port}"
        self._command = [*launcher, COMMAND, "serve", *filter(None, [folder]), "--port", str(port), *options]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def wait_until_up(self):
        assert "/join/" in self.process.stdout.readline(), self.process.stderr.read()

    def workers(self):
        return living_children(self.process.pid)

    def kill(self):
        """Returns what it has logged."""
        self.process.kill()
        return self.process.communicate()[1]


class ForkedServer(Server):
    """A server that has its libraries loaded already, for tests that restart it hundreds of times."""

    def start(self):
        reader, writer = _forks.Pipe(duplex=False)
        with reader, writer:
            arguments = list(map(str, self._command[1:]))
            self.process = start_forked(_main_with, dict(os.environ), Path.cwd(), arguments, writer)
            self._output, self._log = os.fdopen(os.dup(reader.fileno())), ""

    def wait_until_up(self):
        """Returns the link that it prints first."""
        while not (
            link := re.search(r"^(?:Owner's link|Make the first account): (\S+)", line := self._output.readline())
        ):
            assert line, self._log
            self._log += line
        return link[1]

    def stop(self):
        """As at Ctrl-C, so that it ends its worker and gives up its locks."""
        self.process.terminate()
        wait_for_exit(self.process)
        self._output.close()

    def kill(self):
        self.process.kill()
        wait_for_exit(self.process)
        with self._output:
            return self._log + self._output.read()


def _main_with(environment, folder, arguments, output):
    _enter(environment, folder)
    for descriptor in (1, 2):
        os.dup2(output.fileno(), descriptor)
    sys.argv[1:] = arguments
    main()
