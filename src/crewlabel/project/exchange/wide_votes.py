"""A project's votes on one question, with a row per item and a column per labeler."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from crewlabel.errors import InputError
from crewlabel.formats.tables.columns import COLUMN_NAMES
from crewlabel.formats.tables.table import plain_name
from crewlabel.formats.tables.writing import ChunkedTable
from crewlabel.models.arrays import blocks
from crewlabel.project.answers import question_named
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.store import votes
from crewlabel.store.unfinished_imports import reading_whole

MOST_CELLS = 100_000_000
# The names that would be taken for a role if the export were imported again.
_ROLES = {name for names in COLUMN_NAMES.values() for name in names}


def wide_table(project: ProjectStorage, question: str | None) -> ChunkedTable:
    """Return the votes that the labels use, since this layout cannot mark the others. Rows and columns go by name."""
    asked = question_named(project.questions, question)
    answers: dict[str, dict[str, object]] = defaultdict(dict)
    unused = 0
    with reading_whole(project.database) as tx:
        for vote in (vote for vote in votes.named(tx) if vote.question == asked.name):
            if vote.counted and not vote.paused:
                answers[vote.item][vote.labeler] = vote.label
            else:
                unused += 1
    labelers = sorted({name for own in answers.values() for name in own})
    if len(answers) * len(labelers) > MOST_CELLS:
        raise InputError(
            f"{len(answers):,} items by {len(labelers):,} labelers are over the limit of {MOST_CELLS:,} cells. "
            "Export a row per vote."
        )
    taken = set(labelers)
    header = [_free_name(name, taken) if plain_name(name) in _ROLES else name for name in labelers]
    warning = f"Left out {unused:,} of the votes, which came too late or whose labeler is paused."
    warnings = [warning] if unused else []
    return ChunkedTable(_frames(answers, labelers, header), {asked.kind.answer_type}, warnings, header)


def _free_name(name: str, taken: set[str]) -> str:
    return _free_name(f"by {name}", taken) if name in taken else name


def _frames(
    answers: dict[str, dict[str, object]], labelers: Sequence[str], header: list[str]
) -> Iterator[pd.DataFrame]:
    names, places = sorted(answers), {name: place for place, name in enumerate(labelers, 1)}
    for part in blocks(len(names), len(labelers)) or [slice(0)]:
        cells = np.full((len(names[part]), 1 + len(labelers)), None)
        for row, name in enumerate(names[part]):
            cells[row, 0] = name
            for labeler, answer in answers[name].items():
                cells[row, places[labeler]] = answer
        yield pd.DataFrame(cells, columns=["item", *header], dtype=object)
