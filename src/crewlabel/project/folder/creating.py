"""Making a project. It is there whole, or not at all."""

import secrets
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from crewlabel.errors import InputError, listing
from crewlabel.formats.locations import Location
from crewlabel.formats.tables.table import USUAL, Reading
from crewlabel.formats.votes.spelling import spellings
from crewlabel.library.tables import DEFAULT_QUESTION, check_classes
from crewlabel.progress import Progress, silent
from crewlabel.project.encoding.choosing import new_encoder, parsed_choice
from crewlabel.project.folder.building import building, check_empty
from crewlabel.project.folder.storage import FORMAT, SQLITE_FILE, Settings, vector_file
from crewlabel.project.items.adding import Added, store_source
from crewlabel.project.items.sources import read_source
from crewlabel.project.settings.changing import fewest_classes
from crewlabel.project.settings.declarations import LARGEST, Rules
from crewlabel.project.settings.names import checked_name
from crewlabel.store import project_row as stored_settings
from crewlabel.store import questions, versions
from crewlabel.store.engine.database import Database
from crewlabel.strategies import DEFAULT_STRATEGY, make_strategy


@dataclass(frozen=True)
class Asking:
    name: str
    classes: list[str]
    multiple: bool = False


@dataclass(frozen=True)
class Plan:
    """What the owner decides at the start. `classes`, if any, make the first question. `options` go to the strategy."""

    items: Location
    classes: list[str]
    features: Path | None = None
    strategy: str = DEFAULT_STRATEGY
    options: dict[str, Any] = field(default_factory=dict)
    budget: int | None = None
    cap: int | None = None
    database: str | None = None
    precision: str = "float32"
    lease_seconds: float = Settings.lease_seconds
    seed: int = 0
    encoder: str | None = None
    reading: Reading = USUAL
    questions: list[Asking] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)  # as `crewlabel settings` takes them


def create_project(folder: Path, plan: Plan, progress: Progress = silent) -> Added:
    """Everything that is quick to check is checked before the items are read. They are encoded afterwards."""
    asked, respelled = _checked_questions(plan)
    parsed_choice(plan.encoder, plan.features)
    rules = _checked_rules(plan, fewest_classes(asked))
    check_empty(folder)
    with closing(Database(plan.database or folder.absolute() / SQLITE_FILE)) as database:
        if plan.database:
            with database.reading() as tx:
                versions.check_unused(tx)
        source = read_source(plan.items, plan.features, progress, plan.reading)
        source.warnings.extend(respelled)
        if source.vectors is None:
            encoder = new_encoder(source, plan.encoder, plan.precision, progress).spec
            width = encoder.width
        else:
            encoder, width = None, source.vectors.shape[1]
        settings = Settings(plan.strategy, width, encoder, plan.options, plan.seed, plan.lease_seconds, source.columns)
        manifest = {"format": FORMAT, "id": secrets.token_hex(8), "database": plan.database}
        with building(folder, manifest), closing(database), database.writing(slow=True) as tx:
            versions.create_tables(tx)
            stored_settings.create(tx, str(manifest["id"]), asdict(settings), asdict(rules), rules.most_votes)
            for question in asked:
                questions.add(tx, question.name, question.classes, multiple=question.multiple)
            return store_source(tx, vector_file(folder, settings), source)


def _checked_questions(plan: Plan) -> tuple[list[Asking], list[str]]:
    asked = [Asking(DEFAULT_QUESTION, plan.classes)] * bool(plan.classes) + plan.questions
    names = [checked_name(question.name, "question") for question in asked]
    if not names:
        raise InputError("Nothing is asked. Give --classes, such as cat,dog, or --question or --multi-label.")
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(f"The question {listing(repeated)} is given twice. Give each its own name.")
    checked, warnings = [], []
    for name, question in zip(names, asked, strict=True):
        given = [each.strip() for each in question.classes]
        firsts = {new: old for old, new in reversed(spellings(given)[0].items())}
        classes = [each for each in dict.fromkeys(given) if each in firsts.values()]
        if len(classes) < len(given):
            warnings.append(
                f"Classes that differ only in case or spaces are one, so {name} has {listing(classes, 20)}."
            )
        check_classes(classes, multiple=question.multiple)
        checked.append(Asking(name, [checked_name(each, "class") for each in classes], question.multiple))
    return checked, warnings


def _checked_rules(plan: Plan, fewest: int) -> Rules:
    if not 0 < plan.lease_seconds <= LARGEST:
        raise InputError(f"The lease time must be above 0 and at most {LARGEST:,}, but it is {plan.lease_seconds}.")
    strategy = make_strategy(plan.strategy, np.zeros((1, 1)), fewest, plan.seed, **plan.options)
    given = {name: str(value) for name, value in (("budget", plan.budget), ("cap", plan.cap)) if value is not None}
    return Rules(cap=strategy.cap).changed(plan.settings | given, fewest)
