"""The operations on the published versions of the classifier, and on the tokens that ask them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, BinaryIO, cast

import numpy as np
from pydantic import Field

from crewlabel.formats.files import writing_to
from crewlabel.models.stats.abstention import HeldOutAnswers
from crewlabel.operations.base import Context, Download, Operation, Warned
from crewlabel.operations.fields import Text
from crewlabel.project.classifier import comparing, tokens, versions
from crewlabel.project.classifier.comparing import Score, Version
from crewlabel.project.classifier.sample import random_samples
from crewlabel.project.classifier.tokens import ListedToken

Accuracy = Annotated[float, Field(gt=0, lt=1)]


@dataclass(frozen=True)
class Published:
    """A new version's number, which is None after a dry run, and its score for each question."""

    version: int | None
    scores: list[Score]


@dataclass(frozen=True)
class SampleSize:
    """How many random `answers` a question has, and the fewest `more` that could show an accuracy."""

    question: str
    answers: int
    more: int


@dataclass(frozen=True)
class NewPredictToken:
    """A predict token, which is shown only once."""

    name: str
    token: str


class PublishModel(Operation, route="POST model-versions/publish", log="Published the classifier"):
    """Publish the classifier of all votes so far as a new version, which then answers `predict`.

    With `accuracy`, it abstains where it could not keep that. With `dry_run`, it is only measured.
    """

    accuracy: Accuracy | None = None
    dry_run: bool = False

    def run(self, context: Context) -> Published:
        trained = context.worker.trained()
        model = versions.to_publish(context.storage, [own.model for own in trained], self.accuracy)
        scores = [comparing.score_of(part, part.held_out, self.accuracy) for part in model.parts]
        if self.dry_run:
            return Published(None, scores)
        held_out = [own.held_out for own in trained]
        return Published(versions.publish(context.storage, model, held_out, self.accuracy), scores)

    def log_entry(self) -> str | None:
        return None if self.dry_run else super().log_entry()


class ReadModelVersions(Operation, route="GET model-versions"):
    """List the published versions that are kept, oldest first, each scored on the present random sample."""

    def run(self, context: Context) -> list[Version]:
        return comparing.compared_versions(context.storage)


class UseModelVersion(Operation, route="POST model-versions/use", log="Changed the classifier's live version"):
    """Let this version answer the requests that name none."""

    version: int

    def run(self, context: Context) -> None:
        versions.use_version(context.storage, self.version)


class ExportModelVersion(Download, route="GET model-versions/file"):
    """Download a published version as a model file. The default is the live one."""

    version: int | None = None

    def run(self, context: Context) -> Warned:
        content = versions.file_of_version(context.storage, self.version)
        with writing_to(cast(Path | BinaryIO, context.files)) as file:
            file.write(content)
        return Warned()

    def file_name(self) -> str:
        return "model.npz" if self.version is None else f"model-{self.version}.npz"


class CountRandomAnswers(Operation, route="GET model-versions/sample"):
    """Say how many random answers measure the classifier, and how many more it takes at least to show an accuracy."""

    accuracy: Accuracy = 0.95

    def run(self, context: Context) -> list[SampleSize]:
        with context.storage.database.reading() as tx:
            samples = random_samples(tx)
        found = []
        for own in samples:
            all_right = HeldOutAnswers(np.ones(len(own.items)), own.known, own.weight, own.level, ~own.known)
            found.append(SampleSize(own.question.name, len(all_right), all_right.more_needed(self.accuracy) or 0))
        return found


class MakePredictToken(Operation, route="POST predict-tokens", log="Made a predict token", gives_access="token"):
    """Make a token that can only call `predict`. With `collect`, items that get no label join the project."""

    name: Text
    collect: bool = False

    def run(self, context: Context) -> NewPredictToken:
        token = tokens.make_token(context.storage, self.name, context.caller, collects=self.collect)
        return NewPredictToken(self.name.strip(), token)


class ReadPredictTokens(Operation, route="GET predict-tokens/list"):
    """List the predict tokens, oldest first."""

    def run(self, context: Context) -> list[ListedToken]:
        return tokens.read_tokens(context.storage)


class EndPredictToken(Operation, route="POST predict-tokens/end", log="Ended a predict token", when_archived=True):
    """End the predict token of this name."""

    name: Text

    def run(self, context: Context) -> None:
        tokens.end_token(context.storage, self.name.strip())
