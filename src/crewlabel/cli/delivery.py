"""Helpers that write a command's table to a file or to standard output."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from crewlabel.cli.terminal import say
from crewlabel.errors import counted

if TYPE_CHECKING:
    import pandas as pd


def output_file(output: Path | None) -> Path | None:
    """Return the file that the option -o names, or None for standard output."""
    return None if output == Path("-") else output


def target_of(output: Path | None) -> Path | BinaryIO:
    """Return the file that the option -o names, or else standard output."""
    return output_file(output) or sys.stdout.buffer


def table_format(format_name: str | None, output: Path | None, *inputs: Path | str | None) -> str:
    """Return the format of a command's one table, or refuse an output that could not be written or is an input."""
    from crewlabel.formats.outputs import check_output

    return check_output("table", ["table"], format_name, output_file(output), inputs)


def deliver_table(table: "pd.DataFrame", output: Path | None, format_name: str, *, raw: bool = False) -> None:
    """Write a table where the option -o says, and report it."""
    from crewlabel.formats.files import writing_to
    from crewlabel.formats.tables.writing import write_table

    with writing_to(target_of(output)) as file:
        rows, guarded = write_table(table, file, format_name, raw=raw)
    say_written(counted(rows, "row"), output, guarded)


def say_written(content: str, output: Path | None, guarded: int = 0) -> None:
    """Report what was written, and how many of its cells were guarded against running as formulas."""
    sys.stdout.buffer.flush()
    if output_file(output):
        say(f"Wrote {content} to {output}.")
    if guarded:
        say(
            f"Put an apostrophe before {counted(guarded, 'cell')} that a spreadsheet would run as a formula. "
            "crewlabel takes it off again; --raw, jsonl, parquet and xlsx are exact."
        )
