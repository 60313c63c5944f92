"""Comparing labels with the digest in their certificate."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crewlabel.errors import InputError
from crewlabel.formats.tables.reading import read_table
from crewlabel.formats.tables.table import DEFAULT_OPTIONS, ReadOptions
from crewlabel.library.certificates import FORMAT, digest_of
from crewlabel.project.finishing.progress import read_certificate
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.snapshots.files import load_results
from crewlabel.store import finishing, items, snapshots


def check_certified(project: ProjectStorage) -> tuple[list[str], list[str]]:
    """Return the problems and the notes from comparing a project's labels with its last certificate."""
    with project.database.reading() as tx:
        certificate, last, snapshot = read_certificate(tx), finishing.last_certificate(tx), snapshots.newest(tx)
        names = items.names_and_keys(tx)[0] if certificate else []
    results = load_results(project, snapshot.file) if certificate and snapshot else None
    if certificate is None or results is None:
        return [], [f"Certificate {last['number']} is not confirmed for the present labels."] if last else []
    rows: Iterator[tuple[Any, Any, Any]] = (
        (labels.question, names[item], answer)
        for labels in results.labels
        for item, answer in zip(labels.items.tolist(), labels.answers(slice(None)), strict=True)
    )
    if digest_of(rows) == certificate.digest:
        return [], [f"The labels match the digest of certificate {certificate.number}."]
    return [f"The labels do not match certificate {certificate.number}. Restore the project from a backup."], []


def file_matches(labels: Path, certificate: Path, reading: ReadOptions = DEFAULT_OPTIONS) -> bool:
    """Return whether an exported table holds exactly the labels that a certificate's JSON names."""
    try:
        stored = json.loads(certificate.read_bytes())
        version, digest = int(stored["crewlabel_certificate"]), stored["digest"]
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{certificate} is not a certificate in JSON. Give the one whose name ends in .json."
        ) from None
    if version > FORMAT:
        raise InputError(f"{certificate} has format {version}, and this crewlabel reads up to {FORMAT}. Upgrade it.")
    names = ["item", "label", "question"]
    table = read_table(labels, names, reading)
    item, label, question = (table.column([name]) for name in names)
    if item is None or label is None or question is None:
        raise InputError(f"{labels} lacks one of the columns item, label and question. Give the labels as exported.")
    return bool(digest_of(zip(question, item, label, strict=True)) == digest)
