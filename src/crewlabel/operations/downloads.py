"""The operations that write files: exports, classifiers and backups."""

from pathlib import Path
from typing import BinaryIO, Literal, cast

from crewlabel.errors import InputError
from crewlabel.formats.files import writing_to
from crewlabel.formats.outputs import check_output
from crewlabel.formats.tables.writing import choose_format, write_table
from crewlabel.formats.tools.datasets import FOLDER_FORMATS, TOOL_FORMATS
from crewlabel.formats.tools.prolific import PAY_FORMATS, write_bonuses
from crewlabel.operations.base import Context, Download, Warned
from crewlabel.project.answers import question_named
from crewlabel.project.cleaning.issues import issues_table, required_given
from crewlabel.project.cleaning.report import report_page
from crewlabel.project.cleaning.returning import changes_table, check_outside_classes, write_corrected
from crewlabel.project.exchange.exporting import Exported, export_dataset, export_model
from crewlabel.project.exchange.splitting import split_labels
from crewlabel.project.exchange.tables import TABLES, labels_to_export, project_table
from crewlabel.project.exchange.training_files import deciding_question
from crewlabel.project.exchange.wide_votes import wide_table
from crewlabel.project.folder.backups import back_up

_OF_GIVEN_LABELS = ("issues", "changes", "corrected")
_OTHER_FORMATS = {
    "labels": TOOL_FORMATS,
    "pay": PAY_FORMATS,
    "model": ("onnx", "md"),
    "issues": ("html",),
    "corrected": ("tsv", "json", "folders"),
}
_ENDINGS = {
    "label-studio": ".json",
    "trl": "-for-trl.jsonl",
    "prolific": "-for-prolific.csv",
    "imagefolder": "",
    "folders": "",
}


def export_format(what: str, format_name: str | None, output: Path | BinaryIO) -> str:
    """Return the format of an export, which is empty for a model file, or refuse one that could not be written."""
    others, path = _OTHER_FORMATS.get(what, ()), output if isinstance(output, Path) else None
    if path and what == "corrected" and path.is_file():  # it may well be the original
        raise InputError(f"{path} is there already, and would be lost. Give a new name.")
    if path and not format_name and what in _OF_GIVEN_LABELS:
        suffix = path.suffix.lower()[1:]
        format_name = suffix if suffix in others else choose_format(None, path, others)
        if "folders" in others and format_name != suffix:  # a folder's name may have a dot
            format_name = "folders"
    if path and not format_name and what == "model" and path.suffix.lower()[1:] in others:
        format_name = path.suffix.lower()[1:]
    return check_output(what, (*TABLES, *_OF_GIVEN_LABELS), format_name, path, (), others)


class Export(Download, route="GET export"):
    """Download a table, the classifier, or the labels in another tool's format, as the command `export` writes them.

    The classifier is a model file, unless the format is `onnx` for a zip file with the ONNX file, its tokenizers and
    its card, or `md` for the card alone.
    """

    what: Literal["labels", "votes", "written", "labelers", "pay", "model", "issues", "changes", "corrected"] = "labels"
    format: Literal[
        "csv",
        "jsonl",
        "parquet",
        "xlsx",
        "imagefolder",
        "folders",
        "label-studio",
        "trl",
        "prolific",
        "html",
        "tsv",
        "json",
        "onnx",
        "md",
    ] = "csv"
    question: str | None = None
    audit: int | None = None
    probabilities: bool = False
    raw: bool = False
    url_prefix: str | None = None
    machines: bool = False
    wide: bool = False
    split: bool = False

    def run(self, context: Context) -> Exported:
        project, worker, output = context.storage, context.worker, cast(Path | BinaryIO, context.files)
        export_format(self.what, None if self._is_model_file() else self.format, output)
        self._check_options()
        project.check_outside(output if isinstance(output, Path) else None)
        if isinstance(output, Path) and self.is_folder():
            check_outside_classes(project, output)
        if self.what == "model":
            return export_model(project, worker, self.question, self.format, output)
        if self.what in _OF_GIVEN_LABELS:
            return self._of_given_labels(context, output)
        if self.format in TOOL_FORMATS:
            only_one = self.question or self.format == "folders"
            asked = [question_named(project.questions, self.question)] if only_one else project.questions
            if self.format == "trl" and any(own.compares for own in project.questions):
                asked = [deciding_question(asked)]
            found = labels_to_export(project, worker, asked, self.audit)
            parts = split_labels(project, found, context.progress) if self.split else None
            return export_dataset(
                project, parts.labels if parts else found, self.format, self.url_prefix, output, parts
            )
        if self.wide:
            table = wide_table(project, self.question)
        else:
            extras = {"probabilities": self.probabilities, "machines": self.machines, "split": self.split}
            table = project_table(project, worker, self.what, self.question, self.audit, **extras)
        with writing_to(output) as file:
            if self.format in PAY_FORMATS:
                rows, warnings = write_bonuses(table.whole(), file)
                return Exported(rows, "row", warnings=warnings)
            rows, guarded = write_table(table, file, self.format, raw=self.raw)
        return Exported(rows, "row", guarded, list(table.warnings))

    def _of_given_labels(self, context: Context, output: Path | BinaryIO) -> Exported:
        project = context.storage
        with project.database.reading() as tx:
            required_given(tx)
        results = context.worker.results()
        if self.what == "corrected":
            return write_corrected(project, results, self.format, output)
        with writing_to(output) as file:
            if self.format == "html":
                file.write(report_page(project, results, context.progress).encode())
                return Exported(1, "page")
            is_changes = self.what == "changes"
            table = changes_table(project, results) if is_changes else issues_table(project, results, context.progress)
            rows, guarded = write_table(table, file, self.format, raw=self.raw)
        return Exported(rows, "row", guarded)

    def _check_options(self) -> None:
        if self.split and (self.what != "labels" or self.audit is not None or self.format in ("label-studio", "trl")):
            raise InputError("Only the current labels can be split, as a table or as folders. Leave the split out.")
        if self.audit is not None and self.what != "labels":
            raise InputError(f"An audit freezes the labels, not the {self.what}. Leave the audit out.")
        if self.probabilities and (self.format in TOOL_FORMATS or self.what == "model"):
            raise InputError(
                "Probabilities are for a table of labels. Choose csv, jsonl, parquet or xlsx, or leave them out."
            )
        if self.probabilities and (self.what != "labels" or self.audit is not None):
            raise InputError("Only the current labels have probabilities. Leave those out.")
        if self.machines and (self.what != "labels" or self.audit is not None or self.format in TOOL_FORMATS):
            raise InputError("Only a table of the current labels can have the machines' answers. Leave those out.")
        if self.wide and self.what != "votes":
            raise InputError(f"Only the votes can have a column per labeler, not the {self.what}. Export the votes.")

    def file_name(self) -> str:
        if self.what == "model":
            return {"onnx": "model", "md": "model.card.md"}.get(self.format, "model.npz")
        name = self.what if self.audit is None else f"labels-of-audit-{self.audit}"
        name += "-split" * self.split
        return f"{name}{'-by-labeler' if self.wide else ''}{_ENDINGS.get(self.format, f'.{self.format}')}"

    def is_folder(self) -> bool:
        return self.format == "onnx" if self.what == "model" else self.format in FOLDER_FORMATS

    def _is_model_file(self) -> bool:
        return self.what == "model" and self.format not in _OTHER_FORMATS["model"]


class BackUp(Download, route="GET backup"):
    """Download the project as one zip file, from which it can be restored."""

    def run(self, context: Context) -> Warned:
        assert isinstance(context.files, Path)
        return Warned(back_up(context.storage, context.files))

    def file_name(self) -> str:
        return "backup.zip"
