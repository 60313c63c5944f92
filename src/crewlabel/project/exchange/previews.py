"""A first look at uploaded votes, labels or predictions, before anything is imported."""

from pathlib import Path
from typing import Literal

import pandas as pd

from crewlabel.errors import InputError, counted, listing, renamed
from crewlabel.formats.tables.table import ReadOptions
from crewlabel.progress import Progress
from crewlabel.project.exchange.importing import checked_labels, checked_votes
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.previews import Preview, preview_table, refused
from crewlabel.project.items.uploads import Upload
from crewlabel.project.machines.importing import checked_predictions

Holds = Literal["items", "votes", "labels", "predictions"]


def preview_tables(
    project: ProjectStorage,
    upload: Upload,
    holds: Holds,
    reading: ReadOptions,
    question: str | None,
    progress: Progress,
) -> Preview:
    """Return what would be understood of an upload that `holds` votes, labels or predictions. Nothing is stored."""
    table = None
    try:
        files = upload.tables(progress)
        if holds == "predictions" and len(files) > 1:
            raise InputError(f"The upload has {len(files)} files. Upload one table.")
        if holds == "predictions" and files[0].suffix.lower() == ".npz":
            return Preview("A model file, which will label every item")
        table = preview_table(
            files[0], ("item", "labeler", "label") if holds == "votes" else ("item", "label"), reading
        )
        summary, warnings, said = _read(project, files, holds, reading, question)
    except InputError as error:
        return refused(upload, error, table)
    return Preview(summary, None, [renamed(warning, upload.names) for warning in warnings], table, understood=said)


def _read(
    project: ProjectStorage, files: list[Path], holds: Holds, reading: ReadOptions, question: str | None
) -> tuple[str, list[str], str]:
    if holds == "votes":
        votes, _, warnings, said, *_, texts = checked_votes(project, files, reading)
        if votes.empty:
            return counted(len(texts), "written answer"), warnings, ""
        return f"{_counted(votes, 'vote')}, by {listing(votes['labeler'].unique().tolist())}", warnings, said
    if holds == "labels":
        labels, _, warnings, said, labelers, _, texts = checked_labels(project, files, reading)
        if labels.empty:
            return counted(len(texts), "written answer"), warnings, ""
        doubt = f"The table holds the answers of {listing(sorted(labelers))}, so it looks like votes."
        return _counted(labels, "label"), [doubt, *warnings] if len(labelers) > 1 else warnings, said
    predictions = checked_predictions(project, files[0], question, reading)
    return _counted(predictions.rows, "prediction"), predictions.warnings, ""


def _counted(rows: pd.DataFrame, noun: str) -> str:
    items = rows["item"].nunique()
    return f"{counted(len(rows), noun)} on {counted(items, 'item')}"
