"""Which encoder a project has, which others it may take, and how they compared."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from crewlabel.encoders import BUILT_IN, HUB_PREFIX
from crewlabel.encoders.declared import declared_encoders
from crewlabel.project.encoding import growth
from crewlabel.project.encoding.choosing import can_grow
from crewlabel.project.folder.storage import FEATURES, ProjectStorage
from crewlabel.project.sharing.files import content_of
from crewlabel.store import items, snapshots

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
    `weights` has, by question and then by part, the share of the weight that the answers have given it.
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
    weights: dict[str, dict[str, float]] = field(default_factory=dict)
    can_retry: bool = False  # whether one of the further ones was put off


def read_encoder(project: ProjectStorage) -> EncoderStatus:
    """Return the status of the project's encoder."""
    project = project.pinned()
    setup = project.setup
    with project.database.reading() as tx:
        kind, n_items = items.first_kind(tx), items.count(tx)
        snapshot = snapshots.newest(tx)
    parts = [part.name for part in setup.encoder.parts] if setup.encoder else []
    names = [name for name, each in BUILT_IN.items() if each.kind == kind.encoded_as]
    if kind.default_encoder:
        names += [*declared_encoders(), *parts]
    choices, comparison = {name: _about(name) for name in names}, read_comparison(project)
    if not (own := setup.encoder):
        about = "the features are your own" if setup.width else "the items have no features"
        return EncoderStatus(None, about, None, setup.width, choices, comparison)
    further, fitted = growth.candidates(project), snapshot.summary.get("encoder_weights", {}) if snapshot else {}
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
        is_offered=is_offered(project),
        further={each.name: _how_it_stands(project, each, n_items) for each in further},
        # The snapshot may be from before the last one joined.
        weights={name: _by_name(parts, own) for name, own in fitted.items() if len(own) == len(parts)},
        can_retry=any(each.setback for each in further),
    )


def is_offered(project: ProjectStorage) -> bool:
    """Return whether further encoders could join a project from before they could, whose owner has yet to choose."""
    if project.setup.grows is not None or growth.is_turned_off():
        return False
    with project.database.reading() as tx:
        return can_grow(project.setup, items.first_kind(tx)) and not growth.is_finished(tx)


def _by_name(parts: list[str], shares: list[float]) -> dict[str, float]:
    """Codebooks of two sizes have one name, so their shares are added up."""
    return {name: sum(share for part, share in zip(parts, shares, strict=True) if part == name) for name in parts}


def _how_it_stands(project: ProjectStorage, candidate: growth.Candidate, n_items: int) -> str:
    with project.database.reading() as tx:
        is_finished = growth.is_finished(tx)
    standing, price = growth.read_standing(project), candidate.price or growth.LOWEST_PRICE
    download = f"{BUILT_IN[candidate.name].download} to download, once"
    if growth.is_turned_off():
        return f"Not added, since {growth.VARIABLE} is off."
    if is_finished:
        return "Not added, since the work is finished."
    if candidate.is_due(standing):
        return f"Being added: {candidate.encoded:,} of {n_items:,} items." if candidate.encoded else "Is next."
    if standing.answered >= price and not standing.affords(price):
        return "Not added, since little is left to gain."
    if candidate.setback:
        return f"Put off until {candidate.retry_at:,} items have an answer. {candidate.setback}"
    return f"May join once {f'{candidate.price:,}' if candidate.price else 'enough'} items have an answer ({download})."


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
