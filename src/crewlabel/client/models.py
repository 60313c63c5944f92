"""The methods of `Project` for its published models."""

import io
from dataclasses import asdict, fields

import pandas as pd

from crewlabel.client.base import ProjectBase, table_of_rows
from crewlabel.library.model import Model, model_from_bytes
from crewlabel.operations import models
from crewlabel.project.classifier.comparing import Score
from crewlabel.project.classifier.tokens import ListedToken

_FIGURES = ("promised", "accuracy", "low", "high", "coverage", "answered_accuracy")


class ModelMethods(ProjectBase):
    """A published version never changes. The live one answers `POST /api/v1/predict`."""

    def publish_model(self, accuracy: float | None = None) -> int:
        """Publish the classifier of all votes so far as the new live version, and return its number.

        With `accuracy`, it abstains where it could not keep that. That is refused if the random answers are too few.
        """
        version = self.call(models.PublishModel, accuracy=accuracy).version
        assert version is not None
        return version

    def model_versions(self) -> pd.DataFrame:
        """Return a row per version and question, oldest first. All are scored on the present random sample."""
        rows = [asdict(own) | asdict(score) for own in self.call(models.ReadModelVersions) for score in own.scores]
        columns = ["version", "time", "live", "promised", *(own.name for own in fields(Score))]
        return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(_FIGURES, float))

    def use_model(self, version: int) -> None:
        """Make a published version the live one, as when going back to it."""
        self.call(models.UseModelVersion, version=version)

    def published_model(self, version: int | None = None) -> Model:
        """Return a published version, by default the live one."""
        self.call(models.ExportModelVersion, file := io.BytesIO(), version=version)
        return model_from_bytes(file.getvalue())

    def make_predict_token(self, name: str, *, collect: bool = False) -> str:
        """Return a new token that can only ask for predictions. It cannot be shown again.

        With `collect`, the items on which the model abstains join the project.
        """
        return self.call(models.MakePredictToken, name=name, collect=collect).token

    def predict_tokens(self) -> pd.DataFrame:
        """Return the predict tokens' names, and who made each and when."""
        return table_of_rows(self.call(models.ReadPredictTokens), ListedToken)

    def end_predict_token(self, name: str) -> None:
        """End a predict token."""
        self.call(models.EndPredictToken, name=name)
