"""`demo`."""

import itertools
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from crewlabel.cli.terminal import print_labelers, progress_bars, say

if TYPE_CHECKING:
    from crewlabel.project.folder.storage import Project

_VOTES_EACH = 70
_MOST_LAG = 100  # votes that the crowd may be ahead of the trainer
_PATIENCE_SECONDS = 2  # per vote, so that neither a dead trainer nor Ctrl-C leaves the demo hanging


def demo(port: Annotated[int, Option(help="0 takes any free port.")] = 0) -> None:
    """Watch a simulated crowd label handwritten digits, and join in."""
    from crewlabel.project.folder.storage import Project
    from crewlabel.project.labelers.invitations import invite, owner_link
    from crewlabel.study.digits import create_digits_project
    from crewlabel.web.server import serving

    watched = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    with tempfile.TemporaryDirectory(prefix="crewlabel-demo-") as scratch:
        say("Making a project of scikit-learn's handwritten digits.")
        folder, truth = create_digits_project(Path(scratch))
        with Project(folder) as project, serving(project, port=port) as server:
            if watched:
                print(f"Watch:   {owner_link(project)}\nJoin in: {invite(project, ['you'])[0].link}")
            _run_crowd(project, server.url, truth, pause=0.4 if watched else 0.15)
            _print_outcome(project, truth)
            if watched:
                with suppress(KeyboardInterrupt):
                    say("\nThe links above still work. Press Ctrl-C to stop, which deletes the demo's project.")
                    server.wait()


def _run_crowd(project: "Project", url: str, truth: dict[str, str], pause: float) -> None:
    from crewlabel.study.clients import invited_crowd
    from crewlabel.study.digits import CROWD

    careless = sum(bool(member.careless) for member in CROWD)
    say(f"{len(CROWD)} simulated labelers are voting; {careless} of them click at random.")
    crowd = invited_crowd(project, url, CROWD, truth, pause, _VOTES_EACH)
    votes, total = itertools.count(1), _VOTES_EACH * len(CROWD)
    with progress_bars() as progress:

        def after_vote() -> None:
            progress("Votes", next(votes), total)
            _wait_for_trainer(project)

        progress("Votes", 0, total)
        crowd.work(on_vote=after_vote)
        cast = next(votes) - 1  # fewer, if somebody was paused
        progress("Votes", cast, cast)


def _wait_for_trainer(project: "Project") -> None:
    """It yields to other programs, so on a busy machine this crowd could be done before it has learned anything."""
    from crewlabel.project.status import trainer_lag

    deadline = time.monotonic() + _PATIENCE_SECONDS
    while trainer_lag(project) > _MOST_LAG and time.monotonic() < deadline:
        time.sleep(0.25)


def _print_outcome(project: "Project", truth: dict[str, str]) -> None:
    from crewlabel.project.exchange.exporting import labels
    from crewlabel.project.status import read_status
    from crewlabel.study.scoring import accuracy

    right = accuracy(labels(project), truth)
    now = read_status(project)
    print(f"\nVotes spent: {now.votes:,} on {now.items:,} items ({now.votes / now.items:.2f} per item)")
    print(f"True accuracy of the labels: {right:.1%}\n\nLabelers, best first:")
    print_labelers(sorted(now.labelers, key=lambda person: (person.quality is None, -(person.quality or 0))))
