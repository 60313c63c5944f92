"""The `status` command, which prints a project's progress and quality."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from crewlabel.cli.commands import command
from crewlabel.cli.encoders import encoder_line
from crewlabel.cli.finish import finishing_lines
from crewlabel.cli.machines import machine_lines
from crewlabel.cli.opening import opened
from crewlabel.cli.options import Json, Place
from crewlabel.cli.terminal import print_labelers, say
from crewlabel.errors import counted

if TYPE_CHECKING:
    from crewlabel.project.status import LabelerStatus, Status

_MOST_LISTED = 100


@command("Finishing")
def status(place: Place, as_json: Json = False) -> None:
    """Show the progress, and each labeler's quality.

    Of more than 100 labelers, it lists the paused, the flagged and the most active. The JSON has all.
    """
    from crewlabel.project.next_step import next_step

    with opened(place) as project:
        now, encoder = project.status(), project.encoder()
    if as_json:
        print(json.dumps(asdict(now), indent=2))
        return
    for problem in now.problems:
        print(f"Problem: {problem.message}")
    own = [encoder_line(encoder)] if encoder.name else []
    print(*_progress_lines(now), *own, *_quality_lines(now), *machine_lines(now.machines), sep="\n")
    if now.labelers:
        print()
        print_labelers(_of_note(now.labelers))
        if len(now.labelers) > _MOST_LISTED:
            print(f"These are {_MOST_LISTED} of {len(now.labelers):,} labelers. --json has all.")
    else:
        print("No labelers yet. Add some with `crewlabel invite`.")
    if now.caveat:
        print(f"\n{now.caveat}")
    if step := next_step(now):
        print(f"\nNext: {step.action}. {step.reason}")
    if now.votes and not (now.up_to_date or now.problems):
        say("The estimates are behind the votes. `serve` or `export` brings them up to date.")


def _progress_lines(now: "Status") -> Iterator[str]:
    """Yield the lines about items, votes and spending."""
    yield f"{now.project}: {counted(now.items, 'item')}, {now.encoded:,} encoded, {now.voted_items:,} with votes"
    budget = "no budget" if now.budget is None else f"a budget of {now.budget:,}"
    leases = counted(now.open_leases, "open lease")
    yield f"{counted(now.votes, 'vote')} with {budget}; {leases}; strategy {now.strategy}"
    if now.imported:
        yield f"{now.imported:,} of the votes were imported, and use none of the budget"
    if now.money_spent is not None:
        yield f"Money spent: {now.money_spent:,.2f} {now.settings.currency or ''}".strip()
    if now.stopped:
        yield f"Stopped. {now.why_stopped}"
    if now.forecast:
        yield f"Forecast: {counted(now.forecast.votes, 'more vote')} until the {now.forecast.until}"
    yield from (f"Needs attention: {notice}; see `crewlabel additions`" for notice in now.notices[:3])
    if now.reported_broken:
        yield f"{counted(now.reported_broken, 'item')} reported as broken; see `crewlabel items DIR --show broken`"


def _quality_lines(now: "Status") -> Iterator[str]:
    """Yield the lines about each question's labels, and about the target accuracy."""
    for question in now.questions:
        if question.labels:
            yield f"{question.question}: " + ", ".join(f"{name} {n:,}" for name, n in question.labels.items())
            estimated = question.estimate or f"{question.estimated_accuracy:.1%}"
            agreement = "undefined" if question.agreement is None else f"{question.agreement:.2f}"
            yield f"  estimated accuracy {estimated}, agreement {agreement}"
            if pairs := [f"{own.voted} for {own.label} ({own.votes:,})" for own in question.confusions[:3]]:
                yield f"  most often voted: {', '.join(pairs)}"
            if question.split:
                yield f"  {question.split}"
    if now.finishing:
        yield from finishing_lines(now.finishing)
    if now.margin:
        yield str(now.margin)
    if now.target and now.settings.target and not (now.finishing and now.finishing.certificate):
        outcome = {
            "open": "is not reached yet",
            "audit": "is reached by the model's estimate. Prove it with `crewlabel finish` or `crewlabel audit`",
            "met": "is met, as an audit shows",
        }
        yield f"The target of {now.settings.target:.1%} {outcome[now.target]}."


def _of_note(labelers: Sequence["LabelerStatus"]) -> Sequence["LabelerStatus"]:
    """Return the labelers if they are few, and otherwise those who are paused or flagged and the most active."""
    if len(labelers) <= _MOST_LISTED:
        return labelers
    return sorted(labelers, key=lambda each: (each.status not in ("paused", "flagged"), -each.votes))[:_MOST_LISTED]
