"""The project's own row, and its questions."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, insert, select, update

from crewlabel.store.database import Transaction
from crewlabel.store.schema import classes, labelers, project, questions


@dataclass(frozen=True)
class ProjectRow:
    uid: str
    settings: dict[str, Any]
    cap: int
    budget: int | None
    policy: dict[str, Any]
    taken: int
    local_url: str | None
    public_url: str | None


@dataclass(frozen=True)
class Question:
    """A class's number is its place in `classes`."""

    id: int
    name: str
    classes: tuple[str, ...]


def create(
    tx: Transaction, uid: str, settings: dict[str, Any], cap: int, budget: int | None, policy: dict[str, Any]
) -> None:
    values = {"uid": uid, "settings": settings, "cap": cap, "budget": budget, "policy": policy}
    tx.execute(insert(project).values(id=1, taken=0, revision=0, published=-1, **values))


def read(tx: Transaction, *, lock: bool = False) -> ProjectRow:
    query = select(*project.c["uid", "settings", "cap", "budget", "policy", "taken", "local_url", "public_url"])
    return ProjectRow(*tx.execute(query.with_for_update(key_share=True) if lock else query).one())


def set_addresses(tx: Transaction, local: str, public: str | None) -> None:
    """None keeps the public address as it is."""
    tx.execute(update(project).values(local_url=local, public_url=func.coalesce(public, project.c.public_url)))


def change(tx: Transaction, **values: object) -> None:
    tx.execute(update(project).values(revision=project.c.revision + 1, **values))


def revision(tx: Transaction) -> int:
    """A number that rises with every commit that a refit should hear of.

    Row ids cannot serve, since they commit out of order on PostgreSQL. A sum of counters can, and with one
    counter per labeler, votes do not queue for the same row.
    """
    of_labelers = select(func.coalesce(func.sum(labelers.c.revision), 0)).scalar_subquery()
    return int(tx.execute(select(project.c.revision + of_labelers)).scalar_one())


def advance(tx: Transaction) -> None:
    """Note a change that is no labeler's doing. This locks the project row."""
    tx.execute(update(project).values(revision=project.c.revision + 1))


def add_question(tx: Transaction, name: str, class_names: list[str]) -> None:
    number = tx.execute(select(func.count()).select_from(questions)).scalar_one()
    tx.execute(insert(questions).values(id=number, name=name))
    tx.execute(insert(classes), [{"question": number, "id": i, "name": n} for i, n in enumerate(class_names)])


def read_questions(tx: Transaction) -> list[Question]:
    names = tx.execute(select(*classes.c["question", "name"]).order_by(classes.c.id)).all()
    return [
        Question(number, name, tuple(row.name for row in names if row.question == number))
        for number, name in tx.execute(select(questions).order_by(questions.c.id))
    ]
