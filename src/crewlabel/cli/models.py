"""The `publish`, `versions` and `predict-tokens` commands, which put the classifier behind its route."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from crewlabel.cli.commands import command
from crewlabel.cli.delivery import say_written
from crewlabel.cli.opening import opened
from crewlabel.cli.options import ClusterAddress, Json, Place
from crewlabel.cli.terminal import say
from crewlabel.errors import InputError, counted

if TYPE_CHECKING:
    from crewlabel.project.classifier.comparing import Score


@command("Results")
def publish(
    place: Place,
    accuracy: Annotated[float | None, Option(help="Abstain where this, such as 0.95, could not be kept.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Measure the classifier, and publish nothing.")] = False,
    as_json: Json = False,
    cluster: ClusterAddress = None,
) -> None:
    """Publish the classifier of all votes so far as a new version, which then answers POST /api/v1/predict."""
    from crewlabel.operations.models import PublishModel

    with opened(place, cluster) as project:
        published = project.call(PublishModel, accuracy=accuracy, dry_run=dry_run)
    if as_json:
        print(json.dumps(asdict(published), indent=2))
        return
    print("Nothing is published." if dry_run else f"Version {published.version} is live.")
    for score in published.scores:
        print(_described(score, accuracy))


@command("Results")
def versions(
    place: Place,
    use: Annotated[int | None, Option(metavar="NUMBER", help="Make this version the live one.")] = None,
    get: Annotated[
        int | None, Option(metavar="NUMBER", help="The version for -o.", show_default="the live one")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write a version to this model file.")] = None,
    as_json: Json = False,
) -> None:
    """Compare the classifier's published versions on the same random answers, go back to one, or write one out."""
    from crewlabel.operations.models import ReadModelVersions

    if get is not None and output is None:
        raise InputError("--get writes a version to a file. Name one with -o, such as model.npz.")
    with opened(place, output=output) as project:
        if use is not None:
            project.use_model(use)
            say(f"Version {use} is live.")
        if output:
            project.published_model(get).save(output)
            say_written("the model", output)
            return
        found = project.call(ReadModelVersions)
    if as_json:
        print(json.dumps(list(map(asdict, found)), indent=2))
        return
    for own in found:
        print(f"Version {own.version}, published {own.time}{' (live)' * own.live}")
        for score in own.scores:
            print(_described(score, own.promised))
    if not found:
        say("No version is published. `crewlabel publish` makes the first.")


@command("Hosting")
def predict_tokens(
    place: Place,
    make: Annotated[str | None, Option(metavar="NAME", help="Print a new token, which is shown only once.")] = None,
    collect: Annotated[
        bool, Option("--collect", help="With that token, items on which the model abstains join the project.")
    ] = False,
    end: Annotated[str | None, Option(metavar="NAME", help="End a token.")] = None,
) -> None:
    """List, make or end the tokens that can call POST /api/v1/predict, and nothing else."""
    from crewlabel.operations.models import ReadPredictTokens

    if collect and make is None:
        raise InputError("--collect is for a new token. Name one with --make.")
    with opened(place) as project:
        if end is not None:
            project.end_predict_token(end)
            say(f"Ended the token {end}.")
        if make is not None:
            print(project.make_predict_token(make, collect=collect))
        if make is None and end is None:
            for own in (found := project.call(ReadPredictTokens)):
                print(f"{own.name}, made {own.time}{', collects' * own.collects}")
            if not found:
                say("There is no predict token. --make NAME prints a new one.")


def _described(score: "Score", promised: float | None) -> str:
    if score.accuracy is None:
        return f"  {score.question}: not measured. {score.note}"
    text = f"  {score.question}: {score.accuracy:.1%} right on new items ({score.low:.1%} to {score.high:.1%})"
    text += f", by {counted(score.answers, 'random answer')}."
    if promised is None:
        return text
    kept = "" if score.answered_accuracy is None else f", and is right on {score.answered_accuracy:.1%} of those"
    return f"{text} To keep {100 * promised:g}%, it answers {score.coverage:.1%}{kept}."
