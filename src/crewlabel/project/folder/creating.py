"""Making a project. It is there whole, or not at all."""

import secrets
from collections.abc import Mapping
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from crewlabel.encoders import EncoderSpec
from crewlabel.errors import InputError, listing
from crewlabel.formats.tables.table import DEFAULT_OPTIONS, ReadOptions
from crewlabel.formats.votes.spelling import first_spellings
from crewlabel.library.tables import DEFAULT_QUESTION, check_classes
from crewlabel.progress import Progress, silent
from crewlabel.project.encoding.choosing import new_encoder, parsed_choice
from crewlabel.project.finishing.proofs import targets_of
from crewlabel.project.folder.building import building, check_empty
from crewlabel.project.folder.storage import FORMAT, SQLITE_FILE, Setup, vector_file
from crewlabel.project.items.adding import Added, store_source
from crewlabel.project.items.sources import FeatureSource, ItemSource, Source, read_source
from crewlabel.project.machines.managing import add_default_machine
from crewlabel.project.settings.declarations import LARGEST, Settings
from crewlabel.project.settings.names import checked_name
from crewlabel.questions import DEFAULT_KIND, QUESTION_KINDS
from crewlabel.store import project_row, questions, versions
from crewlabel.store.engine.database import Database
from crewlabel.strategies import DEFAULT_STRATEGY, make_strategy

NO_ENCODER = "none"  # as the encoder: the items get no features


@dataclass(frozen=True)
class QuestionPlan:
    """A question that a new project will ask."""

    name: str
    classes: list[str]
    kind: str = DEFAULT_KIND.name


@dataclass(frozen=True)
class Plan:
    """The owner's choices for a new project.

    `classes`, if there are any, make the first question. `options` go to the strategy.
    """

    items: ItemSource
    classes: list[str]
    features: FeatureSource | None = None
    strategy: str = DEFAULT_STRATEGY
    options: dict[str, Any] = field(default_factory=dict)
    database: str | None = None
    precision: str = "float32"
    lease_seconds: float = Setup.lease_seconds
    seed: int = 0
    encoder: str | None = None
    reading: ReadOptions = DEFAULT_OPTIONS
    questions: list[QuestionPlan] = field(default_factory=list)
    settings: Mapping[str, object] = field(default_factory=dict)


def create_project(folder: Path, plan: Plan, progress: Progress = silent) -> Added:
    """Make a project in `folder` as planned, and return how many items were added.

    Everything that is quick to check is checked before the items are read. Encoding them is left for later.
    """
    asked, respelled = _checked_questions(plan)
    if plan.encoder != NO_ENCODER or plan.features is not None:
        parsed_choice(plan.encoder, plan.features)  # refuses a bad choice early
    settings = _checked_settings(plan, min(QUESTION_KINDS[each.kind].choices(len(each.classes)) for each in asked))
    check_empty(folder)
    with closing(Database(plan.database or folder.absolute() / SQLITE_FILE)) as database:
        if plan.database:
            with database.reading() as tx:
                versions.check_unused(tx)
        source = read_source(plan.items, plan.features, progress, plan.reading)
        source.warnings.extend(respelled)
        encoder, width = _features_for(source, plan, progress)
        setup = Setup(plan.strategy, width, encoder, plan.options, plan.seed, plan.lease_seconds, source.columns)
        manifest = {"format": FORMAT, "id": secrets.token_hex(8), "database": plan.database}
        with building(folder, manifest), closing(database), database.writing(slow=True) as tx:
            versions.create_tables(tx)
            project_row.create(tx, str(manifest["id"]), asdict(setup), asdict(settings), settings.most_votes)
            for question in asked:
                questions.add(tx, question.name, QUESTION_KINDS[question.kind], question.classes)
            targets_of(settings, questions.read(tx))  # refuses one that does not fit the classes
            added = store_source(tx, vector_file(folder, setup), source)
            add_default_machine(tx, setup)
            return added


def _features_for(source: Source, plan: Plan, progress: Progress) -> tuple[EncoderSpec | None, int]:
    """Return the encoder, if the features come from one, and how many features an item has, which may be none."""
    if source.vectors is not None:
        return None, source.vectors.shape[1]
    if plan.encoder != NO_ENCODER and (plan.encoder or not source.has_ids_alone):
        encoder = new_encoder(source, plan.encoder, plan.precision, progress).spec
        return encoder, encoder.width
    if source.doubt and plan.encoder != NO_ENCODER:
        raise InputError(
            f"The items are neither photos nor texts, and have no features. {source.doubt}", code="ids_alone"
        )
    make_strategy(plan.strategy, np.zeros((1, 0)), 2, plan.seed, **plan.options)  # refuses one that needs features
    source.warnings.append("The items have no features, so only their own votes can label them.")
    return None, 0


def _checked_questions(plan: Plan) -> tuple[list[QuestionPlan], list[str]]:
    """Return the plan's questions with valid names and classes, and warnings about classes that were merged."""
    asked = [QuestionPlan(DEFAULT_QUESTION, plan.classes), *plan.questions] if plan.classes else plan.questions
    names = [checked_name(question.name, "question") for question in asked]
    if not names:
        raise InputError("Nothing is asked.", code="no_question")
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(f"The question {listing(repeated)} is given twice. Give each its own name.")
    checked, warnings = [], []
    for name, question in zip(names, asked, strict=True):
        given = [each.strip() for each in question.classes]
        classes = [given[position] for position in sorted(set(first_spellings(given)))]
        if len(classes) < len(given):
            warnings.append(
                f"Classes that differ only in case or spaces are one, so {name} has {listing(classes, 20)}."
            )
        check_classes(classes, QUESTION_KINDS[question.kind])
        checked.append(QuestionPlan(name, [checked_name(each, "class") for each in classes], question.kind))
    return checked, warnings


def _checked_settings(plan: Plan, fewest_classes: int) -> Settings:
    """Check the plan's lease time, strategy and settings, and return the settings."""
    if not 0 < plan.lease_seconds <= LARGEST:
        raise InputError(f"The lease time must be above 0 and at most {LARGEST:,}, but it is {plan.lease_seconds}.")
    strategy = make_strategy(plan.strategy, np.zeros((1, 1)), fewest_classes, plan.seed, **plan.options)
    given = {name: value for name, value in plan.settings.items() if value is not None}
    return Settings(cap=strategy.cap).changed(given, fewest_classes)
