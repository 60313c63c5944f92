"""Which encoder a project has, which others it may take, and how they compared."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from crewlabel.encoders import BUILT_IN, HUB_PREFIX
from crewlabel.encoders.declared import declared_encoders
from crewlabel.project.encoding.choosing import can_grow
from crewlabel.project.encoding.growth import Candidate, Standing, candidates, read_standing
from crewlabel.project.folder.storage import FEATURES, ProjectStorage
from crewlabel.project.sharing.files import content_of
from crewlabel.store import items

_COMPARISON_FILE = f"{FEATURES}/comparison.json"


@dataclass(frozen=True)
class EncoderScore:
    """The share of votes that an encoder predicts from the other items' votes, with its 95% interval."""

    encoder: str
    agreement: float
    low: float
    high: float
    items: int


@dataclass(frozen=True)
class Comparison:
    """A comparison of encoders: those that are `waiting`, the `scores` so far with the best first, and any problems."""

    waiting: list[str] = field(default_factory=list)
    scores: list[EncoderScore] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)  # by encoder


@dataclass(frozen=True)
class EncoderStatus:
    """A project's encoder, and the last `comparison` of encoders. `name` is None if the project has no encoder.

    `choices` describes, by name, the built-in encoders for its items and those that are declared. `parts` are the
    single encoders in use. If the encoder `grows`, further ones join them, and `further` says by name how each stands.
    `can_grow` is whether they could, and `is_offered` whether that is news to a project from before they could.
    """

    name: str | None
    about: str
    precision: str | None
    width: int
    choices: dict[str, str]
    comparison: Comparison
    parts: list[str] = field(default_factory=list)
    grows: bool = False
    can_grow: bool = False
    is_offered: bool = False
    further: dict[str, str] = field(default_factory=dict)


def read_encoder(project: ProjectStorage) -> EncoderStatus:
    """Return the status of the project's encoder."""
    project = project.pinned()
    setup = project.setup
    with project.database.reading() as tx:
        kind, n_items = items.first_kind(tx), items.count(tx)
    parts = [part.name for part in setup.encoder.parts] if setup.encoder else []
    names = [name for name, each in BUILT_IN.items() if each.kind == kind.encoded_as]
    if kind.default_encoder:
        names += [*declared_encoders(), *parts]
    choices, comparison = {name: _about(name) for name in names}, read_comparison(project)
    if not (own := setup.encoder):
        about = "the features are your own" if setup.width else "the items have no features"
        return EncoderStatus(None, about, None, setup.width, choices, comparison)
    return EncoderStatus(
        name=own.name,
        about="; ".join(map(_about, parts)),
        precision=own.precision,
        width=own.width,
        choices=choices,
        comparison=comparison,
        parts=parts,
        grows=bool(setup.grows),
        can_grow=can_grow(setup, kind),
        is_offered=setup.grows is None and can_grow(setup, kind),
        further={each.name: _how_it_stands(each, read_standing(project), n_items) for each in candidates(project)},
    )


def _how_it_stands(candidate: Candidate, standing: Standing, n_items: int) -> str:
    if candidate.is_due(standing):
        return f"Being added: {candidate.encoded:,} of {n_items:,} items." if candidate.encoded else "Is next."
    if standing.wrong < candidate.price:
        return "Not added, since little is left to gain."
    if candidate.setback:
        return f"Put off until {candidate.retry_at:,} items have an answer. {candidate.setback}"
    return f"Joins once {candidate.price:,} items have an answer."


def read_comparison(project: ProjectStorage) -> Comparison:
    """Return the last comparison, which is empty if there was none."""
    with suppress(ValueError):
        stored = json.loads(content_of(project.notices, _COMPARISON_FILE) or b"")
        return Comparison(stored["waiting"], [EncoderScore(**each) for each in stored["scores"]], stored["problems"])
    return Comparison()


def write_comparison(project: ProjectStorage, comparison: Comparison) -> None:
    """Keep a comparison in the place of the last."""
    with project.notices.writing(_COMPARISON_FILE) as file:
        file.write(json.dumps(asdict(comparison)).encode())


def _about(name: str) -> str:
    if name in BUILT_IN:
        return BUILT_IN[name].about
    return "a model in a folder" if name.startswith(f"{HUB_PREFIX}/") else "a model of the Hugging Face Hub"
