"""The `demo` command, which serves a temporary project to a simulated crowd."""

import itertools
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from crewlabel.cli.commands import command
from crewlabel.cli.machines import machine_lines
from crewlabel.cli.terminal import print_labelers, progress_bars, say

if TYPE_CHECKING:
    from crewlabel.client.project import Project

_VOTES_EACH = 70
_MAX_LAG = 100  # votes that the crowd may be ahead of the worker
_MAX_WAIT_SECONDS = 2  # per vote, so that neither a dead worker nor Ctrl-C leaves the demo hanging


@command("Setting up")
def demo(port: Annotated[int, Option(help="0 takes any free port.")] = 0) -> None:
    """Watch a machine and a simulated crowd label handwritten digits, and join in.

    It needs no download. In a terminal it prints links to watch and to join in, and stays up until Ctrl-C.
    """
    from crewlabel.client.project import Project
    from crewlabel.study.digits import create_digits_project
    from crewlabel.study.scoring import accuracy
    from crewlabel.web.server import serving

    interactive = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    with tempfile.TemporaryDirectory(prefix="crewlabel-demo-") as scratch:
        say("Making a project of scikit-learn's handwritten digits.")
        folder, truth = create_digits_project(Path(scratch))
        project = Project.open(folder, on_warning=say)
        first = accuracy(project.labels(), truth)
        say(f"A machine has compared them with printed digits. With no vote, {first:.1%} of the labels are right.")
        with project, serving(project.storage, port=port) as server:
            if interactive:
                print(f"Watch:   {project.owner_link()}\nJoin in: {project.invite('you')['link'][0]}")
            _run_crowd(project, server.url, truth, pause=0.4 if interactive else 0.15)
            _print_outcome(project, truth)
            if interactive:
                with suppress(KeyboardInterrupt):
                    say("\nThe links above still work. Press Ctrl-C to stop, which deletes the demo's project.")
                    server.wait()


def _run_crowd(project: "Project", url: str, truth: dict[str, str], pause: float) -> None:
    """Let the simulated labelers vote through the server, with a progress bar."""
    from crewlabel.study.clients import invited_crowd
    from crewlabel.study.digits import CROWD

    careless = len([member for member in CROWD if member.careless])
    say(f"{len(CROWD)} simulated labelers are voting; {careless} of them click at random.")
    crowd = invited_crowd(project, url, CROWD, truth, pause, _VOTES_EACH)
    votes = itertools.count(1)
    total = _VOTES_EACH * len(CROWD)
    with progress_bars() as progress:

        def after_vote() -> None:
            progress("Votes", next(votes), total)
            _wait_for_worker(project)

        progress("Votes", 0, total)
        crowd.work(on_vote=after_vote)
        cast = next(votes) - 1  # fewer, if somebody was paused
        progress("Votes", cast, cast)


def _wait_for_worker(project: "Project") -> None:
    """Wait briefly if the worker has fallen far behind the votes.

    The worker yields to other programs, so on a busy machine the crowd could finish before it has learned anything.
    """
    from crewlabel.project.status import worker_lag

    deadline = time.monotonic() + _MAX_WAIT_SECONDS
    while worker_lag(project.storage) > _MAX_LAG and time.monotonic() < deadline:
        time.sleep(0.25)


def _print_outcome(project: "Project", truth: dict[str, str]) -> None:
    """Print the votes spent, the labels' true accuracy and the labelers' quality."""
    from crewlabel.study.scoring import accuracy

    right = accuracy(project.labels(), truth)
    status = project.status()
    print(f"\nVotes spent: {status.votes:,} on {status.items:,} items ({status.votes / status.items:.2f} per item)")
    print(f"True accuracy of the labels: {right:.1%}", *machine_lines(status.machines), sep="\n")
    print("\nLabelers, best first:")
    print_labelers(sorted(status.labelers, key=lambda person: (person.quality is None, -(person.quality or 0))))
