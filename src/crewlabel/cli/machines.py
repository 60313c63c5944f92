"""The `machine` command, which adds, runs, removes and lists a project's machines."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from crewlabel.cli.commands import command
from crewlabel.cli.opening import opened
from crewlabel.cli.options import (
    ClusterAddress,
    DryRun,
    Place,
    Question,
    Reading,
    Yes,
    pairs,
)
from crewlabel.cli.terminal import confirm, say, say_left_out
from crewlabel.errors import InputError, counted

if TYPE_CHECKING:
    from crewlabel.client.project import Project
    from crewlabel.library.machines import MachineReport
    from crewlabel.project.machines.status import MachineStatus

_ACTIONS = ("list", "add", "run", "remove")
_WEAK_CLASSES_SHOWN = 5


@command("Setting up", reads="sheet encoding columns raw")
def machine(
    reading: Reading,
    place: Place,
    action: Annotated[str, Argument(help="list, add, run or remove.")] = "list",
    name: Annotated[str | None, Argument(help="The machine's name.")] = None,
    predictions: Annotated[Path | None, Option(help="A table of predictions, or a model file.")] = None,
    zero_shot: Annotated[bool, Option("--zero-shot", help="Label by the names of the classes.")] = False,
    llm: Annotated[str | None, Option(metavar="MODEL", help="Ask this language or vision model.")] = None,
    endpoint: Annotated[str | None, Option(metavar="NAME", help="The declared endpoint that serves it.")] = None,
    limit: Annotated[int | None, Option(help="The most items to ask it about, in all.", show_default="20")] = None,
    prices: Annotated[tuple[float, float] | None, Option(metavar="IN OUT", help="Of a million tokens.")] = None,
    describe: Annotated[list[str] | None, Option(metavar="CLASS=TEXT", help="Explain a class to it.")] = None,
    question: Question = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    cluster: ClusterAddress = None,
) -> None:
    """Let a machine label first, or list the machines.

    `add` and `run` wait until the machine has done its work, and exit with status 1 if it has stopped.
    """
    options: dict[str, Any] = {"predictions": predictions, "zero_shot": zero_shot, "llm": llm, "endpoint": endpoint}
    options |= {"prices": prices, "descriptions": dict(pairs(describe, "cat='a house cat'")), "question": question}
    if action not in _ACTIONS or (action == "list") != (name is None):
        raise InputError("After the folder, give `list`, or `add`, `run` or `remove` and the machine's name.")
    if action != "add" and (any(options.values()) or (limit is not None and action != "run")):
        raise InputError(f"`{action}` does not take these options. They go with `add`, and --limit also with `run`.")
    with opened(place, cluster) as project:
        if dry_run:
            _dry_run(project, predictions, question, reading)
            return
        outcome = None
        if name and action == "add":
            if llm and endpoint:
                confirm(f"Send items, your instructions and your examples to the endpoint {endpoint!r}?", yes=yes)
            outcome = project.add_machine(name, limit=limit, **options, **reading)
            if outcome.usage:
                _print_trial(project, name)
        elif name and action == "run":
            outcome = project.run_machine(name, limit)
        elif name:
            project.remove_machine(name)
        project.refit()
        lines = list(machine_lines(project.status().machines))
    print("\n".join(lines) or "No machines yet. Add one with --predictions, --zero-shot or --llm.")
    if outcome and outcome.problem:
        say("Once that is put right, `run` goes on from here.")
        raise Exit(1)
    if outcome and outcome.usage and limit is None:
        say("To ask about more items, use `run` with --limit.")


def _dry_run(project: "Project", table: Path | None, question: str | None, reading: Reading) -> None:
    from crewlabel.operations.uploads import AddPredictions

    if table is None:
        raise InputError("--dry-run reads a table of predictions. Name one with --predictions.")
    found = project.call(AddPredictions, [table], name="", question=question, dry_run=True, **reading)
    print(found.understood)
    say_left_out({}, found.warnings)


def machine_lines(machines: Sequence["MachineStatus"]) -> Iterator[str]:
    """Yield the lines that describe these machines."""
    for each in machines:
        usage = each.usage
        source = {"predictions": "your predictions", "zero_shot": "by the class names"}.get(each.kind)
        if usage:
            source = f"{usage.model} at {usage.endpoint}, asked about {usage.asked:,} of {counted(usage.limit, 'item')}"
        yield f"Machine {each.machine}: {source}" + (f"; {each.waiting:,} to go" if each.waiting else "")
        if each.problem:
            yield f"  Stopped. {each.problem}"
        if usage and usage.tokens_per_thousand:
            cost = "" if usage.cost is None else f", which cost {usage.cost_per_thousand:,.2f}; {usage.cost:,.2f} spent"
            yield f"  {usage.tokens_per_thousand:,} tokens per thousand items{cost}"
        if each.kind == "zero_shot" and not (each.reports or each.waiting or each.problem):
            yield "  No answers. It gives none while the names do not tell the items apart; descriptions may help."
        yield from (f"  {report.question}: {report_line(report)}" for report in each.reports)


def report_line(report: "MachineReport") -> str:
    """Return how well a machine answers one question, in words."""
    parts = [counted(report.items, "answer")]
    if report.accuracy is None:
        parts.append("not checked by people yet")
    else:
        parts.append(
            f"estimated accuracy {report.accuracy:.0%} (likely {report.accuracy_low:.0%} to {report.accuracy_high:.0%})"
        )
    if report.flaw:
        parts.append(f"it {report.flaw}")
    parts += [f"takes {name} for {other}" for name, other in list(report.weak_classes.items())[:_WEAK_CLASSES_SHOWN]]
    return "; ".join(parts)


def _print_trial(project: "Project", name: str) -> None:
    trial = project.machine_trial(name)
    for item, label, confidence in zip(trial["item"], trial["label"], trial["confidence"].fillna(-1), strict=True):
        print(f"{item}: " + ("no answer" if confidence < 0 else f"{label} ({confidence:.0%})"))
