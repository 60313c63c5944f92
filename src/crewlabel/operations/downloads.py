"""The operations that write files: exports, classifiers and backups."""

from pathlib import Path
from typing import BinaryIO, Literal, cast

from crewlabel.formats.files import building_folder
from crewlabel.formats.outputs import check_output
from crewlabel.formats.tools.datasets import FOLDER_FORMATS, TOOL_FORMATS
from crewlabel.formats.tools.prolific import PAY_FORMATS
from crewlabel.operations.base import Context, Download, Warned
from crewlabel.project.exchange.exporting import Exported, ExportRequest, export
from crewlabel.project.exchange.tables import TABLES
from crewlabel.project.folder.backups import back_up

_ENDINGS = {"label-studio": ".json", "prolific": "-for-prolific.csv", "imagefolder": "", "folders": ""}


def export_format(what: str, format_name: str | None, output: Path | BinaryIO) -> str:
    """Return the format of an export, which is empty for a model, or refuse one that could not be written."""
    others = TOOL_FORMATS if what == "labels" else PAY_FORMATS if what == "pay" else ()
    return check_output(what, TABLES, format_name, output if isinstance(output, Path) else None, (), others)


class Export(Download, route="GET export"):
    """Download a table, the classifier, or the labels in another tool's format, as the command `export` writes them."""

    what: Literal["labels", "votes", "labelers", "pay", "model"] = "labels"
    format: Literal["csv", "jsonl", "parquet", "xlsx", "imagefolder", "folders", "label-studio", "prolific"] = "csv"
    question: str | None = None
    audit: int | None = None
    probabilities: bool = False
    raw: bool = False
    url_prefix: str | None = None
    machines: bool = False
    wide: bool = False

    def run(self, context: Context) -> Exported:
        output = cast(Path | BinaryIO, context.files)
        chosen = export_format(self.what, None if self.what == "model" else self.format, output)
        request = ExportRequest(**self.model_copy(update={"format": chosen}).model_dump())
        return export(context.storage, context.worker, request, output)

    def file_name(self) -> str:
        if self.what == "model":
            return "model.npz"
        name = self.what if self.audit is None else f"labels-of-audit-{self.audit}"
        return f"{name}{'-by-labeler' if self.wide else ''}{_ENDINGS.get(self.format, f'.{self.format}')}"

    def is_folder(self) -> bool:
        return self.what != "model" and self.format in FOLDER_FORMATS


class ExportModels(Download, route="GET models"):
    """Download the classifier of each question that has answers, all from one refit."""

    def run(self, context: Context) -> Exported:
        assert isinstance(context.files, Path)
        models = context.worker.models()
        with building_folder(context.files) as folder:
            for number, model in enumerate(models):
                model.save(folder / f"{number:03}.npz")
        return Exported(len(models), "model")

    def file_name(self) -> str:
        return "models"

    def is_folder(self) -> bool:
        return True


class BackUp(Download, route="GET backup"):
    """Download the project as one zip file, from which it can be restored."""

    def run(self, context: Context) -> Warned:
        assert isinstance(context.files, Path)
        return Warned(back_up(context.storage, context.files))

    def file_name(self) -> str:
        return "backup.zip"
