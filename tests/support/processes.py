"""The installed command, in processes of its own."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from crewlabel.cli import main

COMMAND = Path(sys.executable).with_name("crewlabel")

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["crewlabel.cli", "crewlabel.web.server", "scipy.optimize", "scipy.stats"])


def run_forked(folder, *arguments):
    """The command in a process that has the libraries loaded already, which saves two seconds each time."""
    with tempfile.TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("out", "err")]
        (process := _forks.Process(target=_main, args=(folder, list(map(str, arguments)), streams))).start()
        process.join()
        return subprocess.CompletedProcess(arguments, process.exitcode, *(path.read_text() for path in streams))


def _main(folder, arguments, streams):
    os.chdir(folder)
    for descriptor, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv[1:] = arguments
    main()


class Server:
    """`crewlabel serve`, which can be killed and comes back on the same port."""

    def __init__(self, folder, port, launcher=()):
        self.url = f"http://127.0.0.1:{port}"
        self._command = [*launcher, COMMAND, "serve", folder, "--port", str(port)]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def wait_until_up(self):
        assert "/join/" in self.process.stdout.readline(), self.process.stderr.read()

    def workers(self):
        return [each for each in psutil.Process(self.process.pid).children() if each.status() != psutil.STATUS_ZOMBIE]

    def kill(self):
        """Returns what it has logged."""
        self.process.kill()
        return self.process.communicate()[1]
