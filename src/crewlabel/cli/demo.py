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
    from crewlabel.client.local import LocalProject

_VOTES_EACH = 70
_MOST_LAG = 100  # votes that the crowd may be ahead of the worker
_PATIENCE_SECONDS = 2  # per vote, so that neither a dead worker nor Ctrl-C leaves the demo hanging


def demo(port: Annotated[int, Option(help="0 takes any free port.")] = 0) -> None:
    """Watch a simulated crowd label handwritten digits, and join in."""
    from crewlabel.client.local import LocalProject
    from crewlabel.project.folder.storage import ProjectStorage
    from crewlabel.study.digits import create_digits_project
    from crewlabel.web.server import serving

    watched = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    with tempfile.TemporaryDirectory(prefix="crewlabel-demo-") as scratch:
        say("Making a project of scikit-learn's handwritten digits.")
        folder, truth = create_digits_project(Path(scratch))
        project = LocalProject(ProjectStorage(folder), on_warning=lambda _: None)  # no votes at first is no news
        with project, serving(project.storage, port=port) as server:
            if watched:
                print(f"Watch:   {project.owner_link()}\nJoin in: {project.invite('you')['link'][0]}")
            _run_crowd(project, server.url, truth, pause=0.4 if watched else 0.15)
            _print_outcome(project, truth)
            if watched:
                with suppress(KeyboardInterrupt):
                    say("\nThe links above still work. Press Ctrl-C to stop, which deletes the demo's project.")
                    server.wait()


def _run_crowd(project: "LocalProject", url: str, truth: dict[str, str], pause: float) -> None:
    from crewlabel.study.clients import invited_crowd
    from crewlabel.study.digits import CROWD

    careless = sum(bool(member.careless) for member in CROWD)
    say(f"{len(CROWD)} simulated labelers are voting; {careless} of them click at random.")
    crowd = invited_crowd(project, url, CROWD, truth, pause, _VOTES_EACH)
    votes, total = itertools.count(1), _VOTES_EACH * len(CROWD)
    with progress_bars() as progress:

        def after_vote() -> None:
            progress("Votes", next(votes), total)
            _wait_for_worker(project)

        progress("Votes", 0, total)
        crowd.work(on_vote=after_vote)
        cast = next(votes) - 1  # fewer, if somebody was paused
        progress("Votes", cast, cast)


def _wait_for_worker(project: "LocalProject") -> None:
    """It yields to other programs, so on a busy machine this crowd could be done before it has learned anything."""
    from crewlabel.project.status import worker_lag

    deadline = time.monotonic() + _PATIENCE_SECONDS
    while worker_lag(project.storage) > _MOST_LAG and time.monotonic() < deadline:
        time.sleep(0.25)


def _print_outcome(project: "LocalProject", truth: dict[str, str]) -> None:
    from crewlabel.study.scoring import accuracy

    right = accuracy(project.labels(), truth)
    now = project.status()
    print(f"\nVotes spent: {now.votes:,} on {now.items:,} items ({now.votes / now.items:.2f} per item)")
    print(f"True accuracy of the labels: {right:.1%}\n\nLabelers, best first:")
    print_labelers(sorted(now.labelers, key=lambda person: (person.quality is None, -(person.quality or 0))))
