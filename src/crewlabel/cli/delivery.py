"""Handing a table or a model to the user."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from crewlabel.cli.terminal import counted, say
from crewlabel.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from crewlabel.model import Model
    from crewlabel.project.folder import Project

HANDOVERS = ("imagefolder", "folders", "label-studio")


def check_request(
    what: str,
    tables: Sequence[str],
    format_name: str | None,
    output: Path | None,
    inputs: Sequence[Path | None] = (),
    others: tuple[str, ...] = (),
) -> str:
    """Refuse before the work starts what could not be delivered after it. Return a table's format."""
    from crewlabel.formats.output import choose_format

    if what not in (*tables, "model"):
        raise InputError(f"Cannot write {what!r}. Choose one of: {', '.join(tables)}, model.")
    if output and output.resolve() in [path.resolve() for path in inputs if path]:
        raise InputError(f"{output} is one of the inputs, and would be lost. Name another file.")
    if what == "model" and (format_name or output in (None, Path("-"))):
        raise InputError("A model is no table. Give it a file, such as -o model.npz, and no --format.")
    return "" if what == "model" else choose_format(format_name, output, others)


def deliver_table(table: "pd.DataFrame", output: Path | None, format_name: str, *, raw: bool = False) -> None:
    from crewlabel.formats.output import write_table

    with _opened(output, counted(len(table), "row")) as file:
        guarded = write_table(table, file, format_name, raw=raw)
    if guarded:
        say(
            f"Put an apostrophe before {counted(guarded, 'cell')} that a spreadsheet would run as a formula. "
            "crewlabel takes it off again; --raw, jsonl and parquet are exact."
        )


def hand_over(
    project: "Project",
    format_name: str,
    output: Path | None,
    question: str | None,
    audit: int | None,
    prefix: str | None,
) -> None:
    from crewlabel.formats import handover
    from crewlabel.project.answers import question_named
    from crewlabel.project.exporting import labelled_items

    if format_name == "folders":
        question = question_named(project.questions, question).name
    items = labelled_items(project, question, audit)
    if format_name == "label-studio":
        with _opened(output, counted(len(items), "task")) as file:
            handover.write_label_studio(items, file, handover.LOCAL_FILES if prefix is None else prefix)
        return
    if output is None or output == Path("-"):
        raise InputError(f"The format {format_name} is a folder. Name a new one with -o.")
    (handover.write_class_folders if format_name == "folders" else handover.write_imagefolder)(items, output)
    say(f"Copied {counted(len(items), 'photo')} to {output}.")


@contextmanager
def _opened(output: Path | None, content: str) -> Iterator[BinaryIO]:
    from crewlabel.formats.files import replacing

    if output is None or output == Path("-"):
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with replacing(output) as file:
        yield file
    say(f"Wrote {content} to {output}.")


def deliver_model(model: "Model", output: Path | None) -> None:
    assert output is not None  # check_request has seen to it
    model.save(output)
    say(f"Wrote the model to {output}.")
