"""The `encoder` command, which shows, compares and changes a project's encoder."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from crewlabel.cli.commands import command
from crewlabel.cli.opening import opened
from crewlabel.cli.options import ClusterAddress, Encode, Place
from crewlabel.errors import InputError

if TYPE_CHECKING:
    from crewlabel.project.encoding.status import EncoderStatus


@command("Setting up")
def encoder(
    place: Place,
    use: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Change to this encoder, to hf:NAME, or to several, as in minilm+mpnet. "
            "auto lets further ones join the present ones, and fixed ends that. Votes stay.",
        ),
    ] = None,
    compare: Annotated[
        list[str] | None, Option(metavar="NAME", help="Report how well this one predicts the votes; or all.")
    ] = None,
    precision: Annotated[str | None, Option(help="With --use: float32 or int8.", show_default="as it is")] = None,
    encode: Encode = True,
    cluster: ClusterAddress = None,
) -> None:
    """Show the project's encoder, compare it with others, or change it."""
    from crewlabel.operations import encoders

    if use is None and (precision or cluster):
        raise InputError("--precision and --cluster apply to a change of encoder. Add --use NAME.")
    with opened(place, cluster) as project:
        scores = project.compare_encoders(*([] if compare == ["all"] else compare)) if compare else None
        if use is not None:
            grows = project.change_encoder(use, precision).grows
            if encode and grows:
                project.refit()  # which adds those that are due
            elif encode:
                project.call(encoders.Encode)
        now = project.encoder()
    print(encoder_line(now))
    if scores is not None:
        for row in scores.to_dict("records"):
            interval = f"{row['low']:.1%} to {row['high']:.1%}"
            print(
                f"  {row['encoder']} predicts {row['agreement']:.1%} of the votes ({interval}; {row['items']:,} items)"
            )
    elif use is None:
        for name, about in now.choices.items():
            if name not in [*now.parts, *now.further]:
                print(f"  or {name} ({about})")


def encoder_line(status: "EncoderStatus") -> str:
    """Return the line that says which encoder a project has, with lines below it on weights and further encoders."""
    lines = [f"Encoder: {status.name or 'none'} ({status.about})"]
    for question, weights in status.weights.items():
        shares = ", ".join(f"{name} {share:.0%}" for name, share in weights.items())
        lines.append(f"  Weights{f' on {question}' * (len(status.weights) > 1)}, by the answers: {shares}")
    lines += [f"  {name}: {standing}" for name, standing in status.further.items()]
    if status.can_retry:
        lines.append("  To try again now: `crewlabel encoder DIR --use auto`.")
    if status.is_offered:
        lines.append("  Further ones can join it and make more of the same votes: `crewlabel encoder DIR --use auto`.")
    return "\n".join(lines)
