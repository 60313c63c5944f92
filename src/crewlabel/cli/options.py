"""The arguments and options that several commands share, and helpers that parse them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from crewlabel.errors import InputError

if TYPE_CHECKING:
    from crewlabel.formats.tables.table import ReadOptions

ITEMS_HELP = "A folder of photos, also s3://BUCKET/FOLDER, or a table with an `item` column and perhaps `text`."

Folder = Annotated[Path, Argument(metavar="DIR", help="The project's folder.")]
Items = Annotated[str, Argument(metavar="ITEMS", help=ITEMS_HELP)]
Features = Annotated[Path | None, Option(help="A .npy file or a table with a row per item, instead of the encoder.")]
EncoderName = Annotated[
    str | None, Option("--encoder", help="dinov2, minilm, hog-lcc or hog-lcc:WORDS.", show_default="by the items")
]
Output = Annotated[Path | None, Option("--output", "-o", help="The file to write; else standard output.")]
Format = Annotated[str | None, Option("--format", help="csv, jsonl or parquet; else by the file's suffix.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Yes = Annotated[bool, Option("--yes", help="Go ahead without a question.")]
Encode = Annotated[bool, Option(help="Encode the items now. Otherwise `serve` does it while people label.")]
ClusterAddress = Annotated[
    str | None, Option("--cluster", metavar="ADDRESS", help="A Dask scheduler, whose workers do the work.")
]
Names = Annotated[list[str], Argument(metavar="NAME...", help="A name per labeler.")]
Question = Annotated[str | None, Option("--question", help="Which question, if the project has several.")]
Probabilities = Annotated[bool, Option("--probabilities", help="Add a column p_CLASS per class.")]

_TABLES = "Tables"
Sheet = Annotated[str | None, Option(help="The workbook's sheet.", rich_help_panel=_TABLES)]
Encoding = Annotated[
    str | None, Option(help="Of a file that is not UTF-8.", show_default="cp1252", rich_help_panel=_TABLES)
]
Decimal = Annotated[str | None, Option(help="The features' decimal mark, . or ,", rich_help_panel=_TABLES)]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="ROLE=NAME",
        help="Your name for item, labeler, label, question or text.",
        rich_help_panel=_TABLES,
    ),
]
Wide = Annotated[bool, Option("--wide", help="The votes have a column per labeler.", rich_help_panel=_TABLES)]
Raw = Annotated[
    bool, Option("--raw", help="Neither put nor take an apostrophe before formulas in CSV.", rich_help_panel=_TABLES)
]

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
    """Return the options whose value is not None."""
    return {name: value for name, value in options.items() if value is not None}


def pairs(texts: list[str] | None, example: str) -> list[tuple[str, str]]:
    """Split each NAME=VALUE text into its name and value. An error shows `example` as the right form."""
    parsed = []
    for text in texts or []:
        if "=" not in text:
            raise InputError(f"{text!r} has no '='. Write it like {example}.")
        name, _, value = text.partition("=")
        parsed.append((name.strip(), value))
    return parsed


def read_options(
    sheet: str | None,
    encoding: str | None,
    decimal: str | None,
    columns: list[str] | None,
    raw: bool,
    wide: bool = False,
) -> "ReadOptions":
    """Return the `ReadOptions` that a command's table options describe."""
    from crewlabel.formats.tables.table import ReadOptions

    return ReadOptions(sheet, encoding, decimal, dict(pairs(columns, "labeler=Name")), wide, raw)
