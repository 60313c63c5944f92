"""Writing a project's labels in another tool's format, and choosing its classifier."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO

from crewlabel.engine.labels import Labels
from crewlabel.engine.question import ClassRole, Question
from crewlabel.errors import InputError
from crewlabel.formats.files import building_folder, writing_to
from crewlabel.formats.tables.writing import utc
from crewlabel.formats.tools import datasets
from crewlabel.formats.tools.label_studio_tasks import write_label_studio
from crewlabel.items import ITEM_KINDS
from crewlabel.library.model import Model, model_bytes
from crewlabel.models.arrays import blocks
from crewlabel.project.answers import question_named
from crewlabel.project.exchange.splitting import Parts
from crewlabel.project.exchange.tables import CHUNK_ROWS, empty_label_warnings
from crewlabel.project.exchange.training_files import write_records
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.file_paths import as_found
from crewlabel.project.snapshots.results import FreshResults
from crewlabel.project.status import read_status
from crewlabel.store import decisions, items


@dataclass(frozen=True)
class Exported:
    """What an export wrote: `count` of the `unit`, which is a row, a task, a model or a kind of item."""

    count: int
    unit: str
    guarded: int = 0  # CSV cells that got an apostrophe, since a spreadsheet would have run them as formulas
    warnings: list[str] = field(default_factory=list)


def model_for(project: ProjectStorage, fresh: FreshResults, question: str | None) -> Model:
    """Return the classifier of one question, or of all that have something to learn from, after all votes so far."""
    name = question_named(project.questions, question).name if question else None
    models = [model for model in fresh.models() if name in (None, model.question)]
    if name and not models:
        raise InputError(f"The question {name!r} has no votes to learn from yet.", code="no_votes")
    return complete_model(project, models)


def complete_model(project: ProjectStorage, models: Sequence[Model]) -> Model:
    """Join the models of a refit into one, with the questions' conditions and the facts for its card.

    The facts hold no item's text and no labeler's name.
    """
    if not models:
        raise InputError("The project has no votes to learn from yet.", code="no_votes")
    status, asked = read_status(project, quick=True), project.questions
    shared = {
        "project": status.project,
        "time": utc(time.time()),
        "strategy": status.strategy,
        "truth": status.settings.truth,
        "items": status.items,
        "votes": sum(own.votes for own in status.labelers if own.standing != "paused"),
        "labelers": sum(own.votes > 0 for own in status.labelers if own.standing != "paused"),
        "machines": [own.machine for own in status.machines],
    }
    by_name, parts = {own.question: own for own in status.questions}, []
    for model in models:
        question = question_named(asked, model.question)
        counts, estimate = by_name[question.name].labels, by_name[question.name].estimate
        with project.database.reading() as tx:
            decided = len(decisions.read(tx, question))
        pool = estimate and [estimate.accuracy, estimate.low, estimate.high]
        facts = shared | {"owner_answers": decided, "class_counts": counts, "pool_accuracy": pool}
        parts.append(replace(model, only_if=_condition(question, asked), facts=facts))
    return Model.joined(parts)


def _condition(question: Question, asked: Sequence[Question]) -> dict[str, Any] | None:
    if not (condition := question.condition(asked)):
        return None
    number = question.number_with(ClassRole.NOT_APPLICABLE)
    otherwise = [] if number is None else [question.classes[number]]
    return {"question": condition[0], "classes": condition[1], "otherwise": otherwise}


def export_model(
    project: ProjectStorage, fresh: FreshResults, question: str | None, format_name: str, target: Path | BinaryIO
) -> Exported:
    """Write the model file, or for `md` the card, or for `onnx` a folder with that file and those beside it."""
    model = model_for(project, fresh, question)
    idle = [] if question else [own.name for own in project.questions if own.name not in model.questions]
    warnings = [f"Left out the question {name!r}: nobody has answered it yet." for name in idle]
    if format_name == "onnx":
        from crewlabel.library.onnx_files.writing import write_onnx

        assert isinstance(target, Path)
        with building_folder(target) as folder:
            return Exported(1, "model", warnings=warnings + write_onnx(model, folder / "model.onnx"))
    with writing_to(target) as file:
        file.write(model.card().encode() if format_name == "md" else model_bytes(model))
    return Exported(1, "card" if format_name == "md" else "model", warnings=warnings)


def export_dataset(
    project: ProjectStorage,
    found: Sequence[Labels],
    format_name: str,
    url_prefix: str | None,
    target: Path | BinaryIO,
    parts: Parts | None = None,
) -> Exported:
    """Write these labels in another tool's format. A folder needs a path as its target, and may have `parts`."""
    if format_name == "trl":
        as_chat = any(
            ITEM_KINDS[own.kind].is_chat(own.content) for _, part in _stored(project, found[0]) for own in part
        )
        with writing_to(target) as file:
            count, warnings = write_records(found, _stored(project, found[0]), file, as_chat=as_chat)
        return Exported(count, "row", warnings=warnings)
    labelled = _labelled(project, found)
    warnings = empty_label_warnings(found)
    if format_name == "label-studio":
        nested = all("/" in item.name for _, stored in _stored(project, found[0]) for item in stored)
        with writing_to(target) as file:
            count = write_label_studio(labelled, file, url_prefix, all_in_subfolders=nested)
        return Exported(count, "task", warnings=warnings)
    assert isinstance(target, Path)
    files = list(labelled)
    if parts:
        files = [replace(own, split=name) for own, name in zip(files, parts.names, strict=True)]
        warnings += parts.warnings
    if format_name == "folders":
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
            task_field, content = ITEM_KINDS[item.kind].label_studio_field, item.content if item.is_file else item.text
            yield datasets.LabelledItem(item.name, item.is_file, task_field, content, labels, confidence)
