"""Checking an output's path and format before the work for it starts."""

from collections.abc import Sequence
from pathlib import Path

from crewlabel.errors import InputError
from crewlabel.formats.tables.writing import check_model_name, choose_format
from crewlabel.formats.tools.datasets import FOLDER_FORMATS


def check_output(
    what: str,
    tables: Sequence[str],
    format_name: str | None,
    output: Path | None,
    inputs: Sequence[Path | str | None] = (),
    other_formats: tuple[str, ...] = (),
) -> str:
    """Refuse an output that could not be written, and return its format, which is empty for a model file.

    `what` is one of the `tables`, or "model". An `output` of None stands for a stream.
    """
    if what not in (*tables, "model"):
        raise InputError(f"Cannot write {what!r}. Choose one of: {', '.join(tables)}, model.")
    if output and output.resolve() in [Path(path).resolve() for path in inputs if path]:
        raise InputError(f"{output} is one of the inputs, and would be lost. Name another file.")
    if what == "model" and format_name not in other_formats and (format_name or output is None):
        raise InputError("A model is no table. Give it a file, such as model.npz or model.onnx, and no format.")
    if output and what == "model" and not format_name:
        check_model_name(output)
    if output and format_name not in FOLDER_FORMATS and not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: there is no folder {output.parent}. Name a file in one that exists.")
    chosen = (format_name or "") if what == "model" else choose_format(format_name, output, other_formats)
    if chosen in (*FOLDER_FORMATS, "onnx") and output is None:
        raise InputError(f"The format {chosen} is a folder. Name a new one as the output.")
    return chosen
