"""Handing a table or a model to the user."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from crewlabel.cli.terminal import counted, say, say_left_out
from crewlabel.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from crewlabel.formats.tables.writing import Parts
    from crewlabel.library.model import Model
    from crewlabel.project.folder.storage import Project

FOLDERS = ("imagefolder", "folders")
HANDOVERS = (*FOLDERS, "label-studio")


def check_request(
    what: str,
    tables: Sequence[str],
    format_name: str | None,
    output: Path | None,
    inputs: Sequence[Path | str | None] = (),
    others: tuple[str, ...] = (),
) -> str:
    """Refuse before the work starts what could not be delivered after it. Return a table's format."""
    from crewlabel.formats.tables.writing import check_model_name, choose_format

    if what not in (*tables, "model"):
        raise InputError(f"Cannot write {what!r}. Choose one of: {', '.join(tables)}, model.")
    if output and output.resolve() in [Path(path).resolve() for path in inputs if path]:
        raise InputError(f"{output} is one of the inputs, and would be lost. Name another file.")
    if what == "model" and (format_name or output in (None, Path("-"))):
        raise InputError("A model is no table. Give it a file, such as -o model.npz, and no --format.")
    if output and what == "model":
        check_model_name(output)
    if output and format_name not in FOLDERS and not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: there is no folder {output.parent}. Name a file in one that exists.")
    return "" if what == "model" else choose_format(format_name, output, others)


def deliver_table(table: "pd.DataFrame | Parts", output: Path | None, format_name: str, *, raw: bool = False) -> None:
    from crewlabel.formats.tables.writing import write_table

    with _opened(output) as file:
        rows, guarded = write_table(table, file, format_name, raw=raw)
    _say_written(counted(rows, "row"), output)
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
    from crewlabel.formats.tools import datasets
    from crewlabel.project.answers import question_named
    from crewlabel.project.exchange.exporting import labelled_items

    if format_name == "folders":
        question = question_named(project.questions, question).name
    items, warnings = labelled_items(project, question, audit)
    say_left_out({}, warnings)
    if format_name == "label-studio":
        with _opened(output) as file:
            count = datasets.write_label_studio(items, file, datasets.LOCAL_FILES if prefix is None else prefix)
        _say_written(counted(count, "task"), output)
        return
    if output is None or output == Path("-"):
        raise InputError(f"The format {format_name} is a folder. Name a new one with -o.")
    write = datasets.write_class_folders if format_name == "folders" else datasets.write_imagefolder
    write(photos := list(items), output)
    say(f"Copied {counted(len(photos), 'photo')} to {output}.")


@contextmanager
def _opened(output: Path | None) -> Iterator[BinaryIO]:
    from crewlabel.formats.files import replacing

    if output is None or output == Path("-"):
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with replacing(output) as file:
        yield file


def _say_written(content: str, output: Path | None) -> None:
    if output not in (None, Path("-")):
        say(f"Wrote {content} to {output}.")


def deliver_model(model: "Model", output: Path | None) -> None:
    assert output is not None  # check_request has seen to it
    model.save(output)
    say(f"Wrote the model to {output}.")
