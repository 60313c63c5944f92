"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from crewlabel.errors import InputError

ITEMS_HELP = "A folder of photos, or a table with an `item` column and perhaps `text`."

Folder = Annotated[Path, Argument(metavar="DIR", help="The project's folder.")]
Items = Annotated[Path, Argument(metavar="ITEMS", help=ITEMS_HELP)]
Features = Annotated[Path | None, Option(help="A .npy file with a row per item, instead of the encoder.")]
EncoderName = Annotated[
    str | None, Option("--encoder", help="dinov2, minilm, hog-lcc or hog-lcc:WORDS.", show_default="by the items")
]
Output = Annotated[Path | None, Option("--output", "-o", help="The file to write; else standard output.")]
Format = Annotated[str | None, Option("--format", help="csv or jsonl; else by the file's suffix.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Encode = Annotated[bool, Option(help="Encode the items now. Otherwise `serve` does it while people label.")]
Names = Annotated[list[str], Argument(metavar="NAME...", help="A name per labeler.")]
Question = Annotated[str | None, Option("--question", help="Which question, if the project has several.")]

_TEST = "Careless labelers"
FalseAlarm = Annotated[
    float | None,
    Option(
        help="The most that an acceptable labeler risks failing the test.", show_default="0.01", rich_help_panel=_TEST
    ),
]
MinAccuracy = Annotated[
    float | None,
    Option(help="The weakest acceptable accuracy.", show_default="by the number of classes", rich_help_panel=_TEST),
]


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def pairs(texts: list[str] | None, example: str) -> list[tuple[str, str]]:
    """Each NAME=VALUE."""
    for text in texts or []:
        if "=" not in text:
            raise InputError(f"{text!r} has no '='. Write it like {example}.")
    return [(name.strip(), value) for name, _, value in (text.partition("=") for text in texts or [])]
