"""The `evidence`, `pause` and `resume` commands, which deal with careless labelers."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from crewlabel.cli.commands import command
from crewlabel.cli.opening import opened
from crewlabel.cli.options import Json, Names, Place
from crewlabel.cli.terminal import say
from crewlabel.errors import counted

if TYPE_CHECKING:
    from crewlabel.project.labelers.evidence import LabelerEvidence


@command("People")
def evidence(place: Place, name: Annotated[str, Argument(help="The labeler.")], as_json: Json = False) -> None:
    """Show the evidence on one labeler's quality: their accuracy, test result and disagreements.

    The JSON adds their quality Q and the test statistic after each vote.
    """
    with opened(place) as project:
        report = project.evidence(name)
    if as_json:
        print(json.dumps(asdict(report), indent=2))
        return
    print(f"{report.labeler} is {report.status}.")
    for change in report.changes:
        print(f"{change.time}  {change.summary}")
    if report.evidence:
        _print_evidence(report.evidence)
    else:
        print("There are no votes to judge.")


@command("People")
def pause(place: Place, names: Names) -> None:
    """Give these labelers no more work, and set their votes aside."""
    with opened(place) as project:
        changed = project.pause(names)
    for name in names:
        say(f"Paused {name}. `crewlabel resume` undoes it." if name in changed else f"{name} is paused already.")


@command("People")
def resume(place: Place, names: Names) -> None:
    """Resume paused or flagged labelers. Their votes count again, and only new votes are tested."""
    with opened(place) as project:
        changed = project.resume(names)
    for name in names:
        say(f"Resumed {name}." if name in changed else f"{name} is neither paused nor flagged.")


def _print_evidence(found: "LabelerEvidence") -> None:
    interval = f"{found.accuracy_low:.0%} to {found.accuracy_high:.0%}"
    print(f"\nQuestion: {found.about}")
    print(f"Estimated accuracy over {counted(found.votes, 'vote')}: {found.accuracy:.0%} (95% interval: {interval})")
    if found.seconds_per_vote is not None:
        print(f"Median time per vote: {found.seconds_per_vote:.1f} s")
    pattern = f" Best fit: {found.pattern}." if found.pattern else ""
    print(f"Test statistic: {found.statistic:.1f}; the test fails at {found.threshold:.1f}.{pattern}")
    if found.own_view:
        print("Nobody is paused for that. Your own labels on the items below show who is right.")
    if found.confusion:
        print("\nAnswers, by the class that the item has without them:")
    for expected, answers in found.confusion.items():
        print(f"  {expected}: " + ", ".join(f"{label} {count}" for label, count in answers.items()))
    if found.disagreements:
        print("\nClearest disagreements:")
    for each in found.disagreements:
        print(f"  {each.item}: said {each.label}, expected {each.expected} ({each.confidence:.0%})")
