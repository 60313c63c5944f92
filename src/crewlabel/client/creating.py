"""The keywords of `Project.create`, checked and turned into the plan of a project."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import create_model

from crewlabel.client.sources import Features, Items, feature_source, item_source
from crewlabel.operations.fields import (
    Condition,
    Reading,
    RequestModel,
    Text,
    Texts,
    class_list,
    converted,
    plain,
    read_options,
)
from crewlabel.project.folder.creating import Plan
from crewlabel.project.settings.questions import QuestionPlan, plan_of, with_options
from crewlabel.questions import QUESTION_KINDS


def _classes_or_file(classes: Any) -> list[str] | Path:
    if isinstance(classes, os.PathLike) or (isinstance(classes, str) and os.path.isfile(classes)):  # noqa: PTH113
        return Path(classes)
    return class_list(classes)


_Classes = Annotated[list[str] | Path, converted(_classes_or_file)]


def _take_questions(keywords: dict[str, Any]) -> list[QuestionPlan]:
    """Take out the keyword of each kind of question, and return the questions that those give."""
    kinds = {kind.keyword: kind.name for kind in QUESTION_KINDS.values() if kind.keyword in keywords}
    fields: dict[str, Any] = dict.fromkeys(kinds, (dict[Text, _Classes] | None, None))
    given = create_model("Questions", __base__=RequestModel, **fields).from_python(
        {key: keywords.pop(key) for key in kinds}
    )
    return [plan_of(name, own, kinds[key]) for key, by_name in given for name, own in (by_name or {}).items()]


class NewProject(RequestModel):
    """The keywords that `Project.create` names. Each is described there."""

    classes: _Classes | None
    only_if: dict[str, Condition] | None
    none_of_these: bool
    show_columns: Texts
    strategy: str
    strategy_options: dict[str, Annotated[Any, converted(plain)]] | None
    encoder: str | None
    precision: str
    database: str | None
    store: str | None
    lease_seconds: float
    seed: int

    def plan(self, items: Items, features: Features | None, others: dict[str, Any]) -> Plan:
        """Return the plan. The `others` among the keywords are questions or settings, or say how tables are read."""
        asked = _take_questions(others := dict(others))
        return Plan(
            item_source(items),
            self.classes or [],
            feature_source(features, items),
            self.strategy,
            self.strategy_options or {},
            database=self.database,
            store=self.store,
            precision=self.precision,
            lease_seconds=self.lease_seconds,
            seed=self.seed,
            encoder=self.encoder,
            reading=read_options({name: own for name, own in others.items() if name in Reading.model_fields}),
            questions=with_options(asked, self.only_if or {}, none_of_these=self.none_of_these),
            settings={name: own for name, own in others.items() if name not in Reading.model_fields},
            none_of_these=self.none_of_these,
            shown_columns=self.show_columns,
        )


class Addresses(RequestModel):
    """The arguments of `Project` that name a server."""

    url: str = ""
    token: str | None = None
    cluster: str | None = None
    database: str | None = None
    store: str | None = None
