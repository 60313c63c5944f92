"""`aggregate` on files. It needs no project."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crewlabel.aggregation import Aggregation, aggregate
from crewlabel.encoders import EncoderSpec
from crewlabel.errors import InputError
from crewlabel.formats.vote_tables import read_votes, unify_spellings
from crewlabel.model import Model
from crewlabel.project.choosing import new_encoder, parsed_choice
from crewlabel.project.encoding import encode_source
from crewlabel.project.progress import Progress, silent
from crewlabel.project.sources import Source, read_source


@dataclass(frozen=True)
class Aggregated:
    result: Aggregation
    encoder: EncoderSpec | None
    left_out: dict[str, str]
    warnings: list[str]

    def model(self) -> Model:
        return replace(self.result.model(), encoder=asdict(self.encoder) if self.encoder else None)


def aggregate_files(
    votes_path: Path,
    items: Path | None = None,
    features: Path | None = None,
    progress: Progress = silent,
    encoder_name: str | None = None,
    **test: Any,
) -> Aggregated:
    """`test` holds `aggregate`'s settings for careless labelers."""
    parsed_choice(encoder_name, features)
    if (features or encoder_name) and not items:
        raise InputError("--features or --encoder needs --items, which says what the items are.")
    table = read_votes(votes_path)
    labels, respelled = unify_spellings(table.votes["label"], [])
    votes, warnings = table.votes.assign(label=labels), table.warnings + respelled
    if items is None:
        return Aggregated(aggregate(votes, **test), None, {}, warnings)
    source, encoder = read_source(items, features, progress, need_vectors=False), None
    if source.vectors is None and (encoder_name or source.items[0].kind != "row"):
        loaded = new_encoder(source, encoder_name, "float32", progress)
        source, encoder = encode_source(source, loaded, progress), loaded.spec
    elif source.vectors is None:
        warnings.append("Without --features, an item that has no votes just gets the commonest class.")
    votes = votes[~votes["item"].isin(list(source.left_out))]
    return Aggregated(aggregate(votes, _frame(source), **test), encoder, source.left_out, warnings + source.warnings)


def _frame(source: Source) -> pd.DataFrame:
    values = np.zeros((len(source.items), 0)) if source.vectors is None else source.vectors
    return pd.DataFrame(values, index=[item.name for item in source.items], copy=False)
