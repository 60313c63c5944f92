"""How a project shows itself at a prompt and in a notebook."""

from collections.abc import Callable
from html import escape

import pandas as pd

from crewlabel.errors import CrewlabelError, counted, listing
from crewlabel.project.review.gallery import ItemLabel, Tile
from crewlabel.project.status import Status

_MOST_LABELERS = 20


def as_text(read_status: Callable[[], Status]) -> str:
    """Return one line about a project. It never fails, since debuggers and tracebacks call it."""
    try:
        status = read_status()
    except (CrewlabelError, RuntimeError) as error:
        return f"<crewlabel.Project that cannot be read: {error}>"
    return f"<crewlabel.Project {status.project!r}: {_counts(status)}>"


def as_html(read_status: Callable[[], Status]) -> str:
    """Return a project's counts, its questions and its first labelers as HTML."""
    status = read_status()
    notes = [problem.message for problem in status.problems]
    if status.stopped:
        notes.append(f"The work has stopped. {status.why_stopped}")
    notes += [str(each.split) for each in status.questions if each.split]
    if status.votes and not status.up_to_date:
        notes.append("The estimates are behind the votes. refit() brings them up to date.")
    questions = pd.DataFrame(
        [
            (each.question, listing(each.classes, 10), str(each.estimate or _percent(each.estimated_accuracy)))
            for each in status.questions
        ],
        columns=["question", "classes", "estimated accuracy"],
    )
    labelers = pd.DataFrame(
        [(each.labeler, each.votes, _percent(each.accuracy), each.status) for each in status.labelers],
        columns=["labeler", "votes", "estimated accuracy", "status"],
    )
    parts = [f"<p><b>{escape(status.project)}</b>: {_counts(status)}</p>", *(f"<p>{escape(n)}</p>" for n in notes)]
    tables = [table.to_html(index=False, max_rows=_MOST_LABELERS) for table in (questions, labelers) if len(table)]
    return f"<div>{''.join(parts + tables)}</div>"


def _counts(status: Status) -> str:
    counts = ((status.items, "item"), (status.votes, "vote"), (len(status.labelers), "labeler"))
    return ", ".join(counted(count, noun) for count, noun in counts)


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def items_table(tiles: list[Tile], question: str | None) -> pd.DataFrame:
    """Return items as a table, with their labels on one question, by default the first."""
    unknown = ItemLabel(None, None, "none", 0, False)
    labels = [tile.labels.get(question or next(iter(tile.labels), ""), unknown) for tile in tiles]
    return pd.DataFrame(
        {
            "item": pd.Series([tile.item.name for tile in tiles], dtype=str),
            "label": pd.Series([own.label for own in labels], dtype=object),
            "confidence": pd.Series([own.confidence for own in labels], dtype=float),
            "votes": pd.Series([own.votes for own in labels], dtype=int),
            "source": pd.Series([own.source for own in labels], dtype=str),
            "text": pd.Series([tile.item.text for tile in tiles], dtype=str),
        }
    )
