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
    use: Annotated[str | None, Option(metavar="NAME", help="Change to this encoder, or hf:NAME. Votes stay.")] = None,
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
            project.change_encoder(use, precision)
            if encode:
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
            if name != now.name:
                print(f"  or {name} ({about})")


def encoder_line(status: "EncoderStatus") -> str:
    """Return the line that says which encoder a project has."""
    return f"Encoder: {status.name or 'none'} ({status.about})"
