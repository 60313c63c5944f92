"""Writing a project's tables, its classifier, or its labels in another tool's format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from crewlabel.engine.labels import Labels
from crewlabel.errors import InputError
from crewlabel.formats.files import writing_to
from crewlabel.formats.tables.writing import write_table
from crewlabel.formats.tools import datasets
from crewlabel.formats.tools.label_studio_tasks import write_label_studio
from crewlabel.formats.tools.prolific import PAY_FORMATS, write_bonuses
from crewlabel.items import ITEM_KINDS
from crewlabel.library.model import Model
from crewlabel.models.arrays import blocks
from crewlabel.project.answers import question_named
from crewlabel.project.exchange.tables import CHUNK_ROWS, empty_label_warnings, labels_to_export, project_table
from crewlabel.project.exchange.wide_votes import wide_table
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.file_paths import as_found
from crewlabel.project.snapshots.results import FreshResults
from crewlabel.store import items


@dataclass(frozen=True)
class ExportRequest:
    """A description of what to export. `what` is one of `TABLES` or "model", and `format` is empty for a model."""

    what: str = "labels"
    format: str = "csv"
    question: str | None = None
    audit: int | None = None
    probabilities: bool = False
    raw: bool = False
    url_prefix: str | None = None
    machines: bool = False
    wide: bool = False

    def __post_init__(self) -> None:
        if self.audit is not None and self.what != "labels":
            raise InputError(f"An audit freezes the labels, not the {self.what}. Leave the audit out.")
        if self.probabilities and (self.format in datasets.TOOL_FORMATS or self.what == "model"):
            raise InputError(
                "Probabilities are for a table of labels. Choose csv, jsonl, parquet or xlsx, or leave them out."
            )
        if self.probabilities and (self.what != "labels" or self.audit is not None):
            raise InputError("Only the current labels have probabilities. Leave those out.")
        if self.machines and (self.what != "labels" or self.audit is not None or self.format in datasets.TOOL_FORMATS):
            raise InputError("Only a table of the current labels can have the machines' answers. Leave those out.")
        if self.wide and self.what != "votes":
            raise InputError(f"Only the votes can have a column per labeler, not the {self.what}. Export the votes.")


@dataclass(frozen=True)
class Exported:
    """What an export wrote: `count` of the `unit`, which is a row, a task, a model or a kind of item."""

    count: int
    unit: str
    guarded: int = 0  # CSV cells that got an apostrophe, since a spreadsheet would have run them as formulas
    warnings: list[str] = field(default_factory=list)


def export(project: ProjectStorage, fresh: FreshResults, request: ExportRequest, target: Path | BinaryIO) -> Exported:
    """Write what is requested. A model or a folder needs a path as its target."""
    if isinstance(target, Path):
        project.check_outside(target)
    if request.what == "model":
        assert isinstance(target, Path)
        model_for(project, fresh, request.question).save(target)
        return Exported(1, "model")
    if request.format in datasets.TOOL_FORMATS:
        return _export_dataset(project, fresh, request, target)
    if request.wide:
        table = wide_table(project, request.question)
    else:
        extras = {"probabilities": request.probabilities, "machines": request.machines}
        table = project_table(project, fresh, request.what, request.question, request.audit, **extras)
    with writing_to(target) as file:
        if request.format in PAY_FORMATS:
            rows, warnings = write_bonuses(table.whole(), file)
            return Exported(rows, "row", warnings=warnings)
        rows, guarded = write_table(table, file, request.format, raw=request.raw)
    return Exported(rows, "row", guarded, list(table.warnings))


def model_for(project: ProjectStorage, fresh: FreshResults, question: str | None) -> Model:
    """Return one question's classifier, from all votes so far."""
    name = question_named(project.questions, question).name
    if model := next((model for model in fresh.models() if model.question == name), None):
        return model
    raise InputError(f"The question {name!r} has no votes to learn from yet.", code="no_votes")


def _export_dataset(
    project: ProjectStorage, fresh: FreshResults, request: ExportRequest, target: Path | BinaryIO
) -> Exported:
    only_one = request.question or request.format == "folders"
    asked = [question_named(project.questions, request.question)] if only_one else project.questions
    found = labels_to_export(project, fresh, asked, request.audit)
    labelled = _labelled(project, found)
    warnings = empty_label_warnings(found)
    if request.format == "label-studio":
        nested = all("/" in item.name for _, stored in _stored(project, found[0]) for item in stored)
        with writing_to(target) as file:
            count = write_label_studio(labelled, file, request.url_prefix, all_in_subfolders=nested)
        return Exported(count, "task", warnings=warnings)
    assert isinstance(target, Path)
    files = list(labelled)
    if request.format == "folders":
        warnings += datasets.write_class_folders(files, target)
    else:
        datasets.write_imagefolder(files, target)
    with project.database.reading() as tx:
        return Exported(len(files), items.first_kind(tx).name, warnings=warnings)


def _stored(project: ProjectStorage, labels: Labels) -> Iterator[tuple[slice, list[items.Item]]]:
    """Yield the items of these labels in chunks, each with its rows."""
    for part in blocks(len(labels.items), 1, CHUNK_ROWS):
        with project.database.reading() as tx:
            stored = [as_found(project.root, item) for item in items.read(tx, labels.items[part].tolist())]
        yield part, stored


def _labelled(project: ProjectStorage, found: Sequence[Labels]) -> Iterator[datasets.LabelledItem]:
    for part, stored in _stored(project, found[0]):
        answers = {own.question: own.answers(part) for own in found}
        for row, item in enumerate(stored):
            labels = {question: own[row] for question, own in answers.items()}
            confidence = {
                own.question: None if labels[own.question] is None else float(own.confidence[part.start + row])
                for own in found
            }
            task_field, content = ITEM_KINDS[item.kind].label_studio_field, item.text or item.content
            yield datasets.LabelledItem(item.name, item.is_file, task_field, content, labels, confidence)
