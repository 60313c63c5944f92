"""Handing a table or a model to the user."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from crewlabel.cli.terminal import counted, say
from crewlabel.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from crewlabel.model import Model


def check_request(
    what: str, tables: Sequence[str], format_name: str | None, output: Path | None, inputs: Sequence[Path | None] = ()
) -> str:
    """Refuse before the work starts what could not be delivered after it. Return a table's format."""
    from crewlabel.formats.output import choose_format

    if what not in (*tables, "model"):
        raise InputError(f"Cannot write {what!r}. Choose one of: {', '.join(tables)}, model.")
    if output and output.resolve() in [path.resolve() for path in inputs if path]:
        raise InputError(f"{output} is one of the inputs, and would be lost. Name another file.")
    if what == "model" and (format_name or output in (None, Path("-"))):
        raise InputError("A model is no table. Give it a file, such as -o model.npz, and no --format.")
    return "" if what == "model" else choose_format(format_name, output)


def deliver_table(table: "pd.DataFrame", output: Path | None, format_name: str) -> None:
    from crewlabel.formats.files import replacing
    from crewlabel.formats.output import write_table

    if output is None or output == Path("-"):
        write_table(table, sys.stdout.buffer, format_name)
        sys.stdout.buffer.flush()
        return
    with replacing(output) as file:
        write_table(table, file, format_name)
    say(f"Wrote {counted(len(table), 'row')} to {output}.")


def deliver_model(model: "Model", output: Path | None) -> None:
    assert output is not None  # check_request has seen to it
    model.save(output)
    say(f"Wrote the model to {output}.")
