"""The `audit` command, which measures the labels' accuracy on a random sample."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from crewlabel.cli.commands import command
from crewlabel.cli.delivery import table_format
from crewlabel.cli.opening import opened
from crewlabel.cli.options import ClusterAddress, Json, Place
from crewlabel.cli.sheets import write_sheet
from crewlabel.cli.terminal import say
from crewlabel.errors import InputError, counted

if TYPE_CHECKING:
    from crewlabel.client.project import Project
    from crewlabel.project.review.audit_scores import Audit, Score
    from crewlabel.project.review.auditing import Advice


@command("Finishing")
def audit(
    place: Place,
    start: Annotated[int | None, Option(metavar="SIZE", help="Freeze the labels, and draw a sample.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write the waiting items, to fill in.")] = None,
    answers: Annotated[Path | None, Option(help="That table, filled in; ? stands for can't tell.")] = None,
    abandon: Annotated[bool, Option("--abandon", help="Give up the open audit.")] = False,
    as_json: Json = False,
    cluster: ClusterAddress = None,
) -> None:
    """Measure the labels' accuracy by labeling a random sample blind.

    Without options, this shows the results so far and suggests a sample size.
    """
    from crewlabel.operations.queue import ReadSheet

    format_name = table_format(None, output, answers)
    with opened(place, cluster, output) as project:
        if abandon:
            project.abandon_audit()
            say("Gave up the open audit.")
        if start is not None:
            project.start_audit(start)
        if answers:
            project.answer_audit(project.call(ReadSheet, [answers]).answers)
        if output:
            _write_sample(project, output, format_name, just_drawn=start is not None)
        status = project.status()
        audits = status.audits
        is_open = bool(audits) and audits[-1].state == "open"
        if not is_open and not status.problems and status.encoded == status.items:
            project.refit()
        advice = None if is_open else project.audit_advice()
    if as_json:
        print(json.dumps({"audits": [asdict(each) for each in audits], "advice": advice and asdict(advice)}, indent=2))
        return
    for each in audits:
        _print_audit(each)
    if is_open:
        say("Answer it on the owner's page, or write the items with -o, fill in the labels, and give --answers.")
    else:
        say(_advice_text(advice))


def _write_sample(project: "Project", output: Path, format_name: str, *, just_drawn: bool) -> None:
    """Write the open audit's unanswered items as a table to fill in."""
    waiting = project.audit_items()
    if not waiting:
        raise InputError("No audit is open. Start one with --start SIZE.")
    write_sheet(project, waiting, output, format_name, overwrite=just_drawn)


def _print_audit(found: "Audit") -> None:
    from crewlabel.library.certificates import as_bound

    print(f"Audit {found.number}, {found.state}: {found.answered:,} of {counted(found.size, 'item')} answered")
    if found.outdated:
        print("  The items or classes have changed since")
    elif found.changed and (found.proves or 0) < min(score.bound for score in found.scores):
        changed, proves = counted(found.changed, "label"), as_bound(found.proves or 0)
        print(f"  With {changed} changed since, it proves {proves} of the present ones")
    for score in found.scores:
        print(f"  {score.question}: {_score_text(score.overall)}")
        if score.bound != score.overall.low:
            confidence = f"{score.confidence * 100:g}% confidence"
            print(f"  At least {score.bound:.1%} with {confidence}, allowing for any earlier tries")
        for name, class_score in score.classes.items():
            print(f"    {name}: precision {_score_text(class_score)}")
        for name, class_score in score.recall.items():
            print(f"    {name}: recall {_score_text(class_score)}")


def _score_text(score: "Score") -> str:
    if score.accuracy is None:
        return "not in the sample"
    return (
        f"{score.accuracy:.1%} right, 95% interval {score.low:.1%} to {score.high:.1%} ({score.right} of {score.size})"
    )


def _advice_text(advice: "Advice | None") -> str:
    if advice is None:
        return "There is nothing to audit: nobody has voted yet, or every item has your own label."
    lines = [f"  {size:,} items give ±{100 * margin:.1f} points" for size, margin in advice.margins.items()]
    if advice.for_target:
        lines.append(f"  {advice.for_target:,} items would confirm the target four times in five")
    assumed = f" At about {advice.assumed_accuracy:.0%} accuracy:" if lines else ""
    return "\n".join([f"For a new audit, --start {advice.size} is a good size.{assumed}", *lines])
