"""The `study` command, which compares methods on data with true labels."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from crewlabel.cli.commands import command
from crewlabel.cli.options import ClusterAddress, EncoderName, given
from crewlabel.cli.terminal import progress_bars, say, say_left_out
from crewlabel.errors import InputError

if TYPE_CHECKING:
    from crewlabel.study.experiments import Experiment

_PRESETS = "clean, noise, crowd, irresponsible, crowd-binary, or paper for all five."


def _crowd_option(meaning: str, default: str) -> Any:
    """Return an option that --help lists under the simulated crowd."""
    return Option(help=meaning, show_default=default, rich_help_panel="A simulated crowd, in place of the usual one")


@command("Without a project")
def study(
    data: Annotated[list[Path] | None, Argument(help="Folders with true labels.", show_default="the digits")] = None,
    preset: Annotated[str | None, Option(help=_PRESETS)] = None,
    methods: Annotated[str | None, Option(help="Such as pooled,cal:ensemble=sum,mine.py:Mine.")] = None,
    classes: Annotated[str | None, Option(help="Keep these classes only, separated by commas.")] = None,
    encoder: EncoderName = None,
    budget: Annotated[int | None, Option(min=1, help="The most votes in one run.")] = None,
    refit_every: Annotated[int | None, Option(min=1, help="Votes between two refits.")] = None,
    careless: Annotated[str, Option(help="pause, flag or off, as in a project.")] = "off",
    seed: Annotated[int, Option(min=0, help="The first seed.")] = 0,
    seeds: Annotated[int | None, Option(min=1, help="Runs per task.", show_default="3 per curve or more")] = None,
    jobs: Annotated[int | None, Option(min=1, help="Runs at a time.", show_default="one per core")] = None,
    cluster: ClusterAddress = None,
    output: Annotated[Path, Option("--output", "-o", help="The folder for the results.")] = Path("study"),
    labelers: Annotated[int | None, _crowd_option("How many.", "20")] = None,
    error: Annotated[str | None, _crowd_option("How often they err: 0.15, or 0.05-0.3.", "0.05-0.3")] = None,
    confusions: Annotated[int | None, _crowd_option("Mistakes go to this many similar classes.", "to any")] = None,
    careless_labelers: Annotated[int | None, _crowd_option("How many of them are careless.", "0")] = None,
    carelessness: Annotated[str | None, _crowd_option("random, constant, wrong or tiring.", "random")] = None,
    unevenness: Annotated[float | None, _crowd_option("The fastest's speed against the slowest's.", "1")] = None,
) -> None:
    """Compare methods on data with true labels. Run it again to continue an interrupted study."""
    from crewlabel.cores import usable_cores
    from crewlabel.formats.files import replacing
    from crewlabel.formats.tables.writing import write_table
    from crewlabel.project.encoding.choosing import parsed_choice
    from crewlabel.project.encoding.cluster import connected
    from crewlabel.strategies.careless.policy import Policy
    from crewlabel.study.material import digits, load_material
    from crewlabel.study.report import report
    from crewlabel.study.running import run_study

    crowd = given(
        size=labelers,
        errors=_error_rates(error),
        confusions=confusions,
        careless=careless_labelers,
        kind=carelessness,
        unevenness=unevenness,
    )
    chosen = None if methods is None else tuple(dict.fromkeys(name.strip() for name in methods.split(",")))
    changes = given(methods=chosen, votes=budget, period=refit_every, seeds=seeds, careless=careless)
    Policy(careless).check(2)
    experiments = _experiments(preset, crowd, changes)
    if parsed_choice(encoder) and not data:
        raise InputError("The digits come with their features. Give a folder of data to use --encoder.")
    runs_folder = output / "runs"
    runs_folder.mkdir(parents=True, exist_ok=True)
    with connected(cluster) as workers, progress_bars() as progress:
        materials = (
            [load_material(folder, encoder, runs_folder, progress, workers) for folder in data] if data else [digits()]
        )
        say_left_out({}, [warning for material in materials for warning in material.warnings])
        if len({material.name for material in materials}) < len(materials):
            raise InputError("Two of the data folders have the same name. Rename one.")
        if classes is not None:
            materials = [material.only([name.strip() for name in classes.split(",")]) for material in materials]
        results = run_study(materials, experiments, seed, runs_folder, workers or jobs or usable_cores(), progress)
    with replacing(output / "results.csv") as file:
        write_table(results, file, "csv")
    with replacing(output / "report.html") as file:
        file.write(report(results, materials, experiments).encode())
    say(f"Wrote {output / 'results.csv'} and {output / 'report.html'}.")


def _experiments(preset: str | None, crowd: dict[str, Any], changes: dict[str, Any]) -> list["Experiment"]:
    """Return the preset's experiments, or else a single one with this crowd, with `changes` applied to each."""
    from crewlabel.study import experiments
    from crewlabel.study.methods import fingerprint

    if preset and crowd:
        raise InputError("A preset has its own crowd. Leave out either --preset or the options for a simulated crowd.")
    for method in changes.get("methods", ()):
        fingerprint(method)  # refuses an invalid method before any data is read
    own = replace(experiments.OWN, crowd=replace(experiments.OWN.crowd, **crowd), recorded=not crowd)
    return [replace(each, **changes) for each in (experiments.preset(preset) if preset else [own])]


def _error_rates(text: str | None) -> tuple[float, float] | None:
    """Parse an error rate, or a range of them, into the lowest and the highest rate."""
    if text is None:
        return None
    try:
        return float(text.partition("-")[0]), float(text.rpartition("-")[2])
    except ValueError:
        raise InputError(f"{text!r} is no error rate. Write 0.15, or a range such as 0.05-0.3.") from None
