"""Encoders, which turn items into vectors. ONNX, PyTorch and the hub's client are imported only on loading one."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from crewlabel.encoders.interface import HUB_PREFIX, Encoder, EncoderSpec, joined_spec, stored_spec
from crewlabel.encoders.precisions import PRECISIONS, default_precision
from crewlabel.errors import InputError, listing

__all__ = [
    "BUILT_IN",
    "ENCODERS",
    "HUB_PREFIX",
    "PRECISIONS",
    "Encoder",
    "EncoderSpec",
    "joined_spec",
    "kind_taken",
    "load_encoder",
    "stored_spec",
]


class BuiltIn(NamedTuple):
    """A built-in encoder."""

    kind: str  # of the items that it takes
    about: str  # what it is, in the owner's words
    download: str | None  # its size
    source: str  # its module in this package, and what makes it from a name, a precision, a revision and threads


_SENTENCES = "sentences:SentenceEncoder"
BUILT_IN = {
    "dinov2": BuiltIn("photo", "DINOv2, for photos", "90 MB", "dinov2:Dinov2"),
    "hog-lcc": BuiltIn("photo", "edge patterns that are learned from your photos", None, "hog_lcc:HogLcc"),
    "siglip2": BuiltIn("photo", "SigLIP 2, a larger model for photos", "1.5 GB", "siglip:Siglip"),
    "minilm": BuiltIn("text", "MiniLM, for English", "90 MB", "minilm:load_minilm"),
    "e5": BuiltIn("text", "E5, for English", "130 MB", _SENTENCES),
    "e5-base": BuiltIn("text", "E5 base, a larger model for English", "440 MB", _SENTENCES),
    "mpnet": BuiltIn("text", "MPNet, a larger model for English", "440 MB", _SENTENCES),
    "multilingual": BuiltIn("text", "multilingual MiniLM, for about 50 languages", "480 MB", _SENTENCES),
    "multilingual-large": BuiltIn(
        "text", "multilingual MPNet, a larger model for about 50 languages", "1.1 GB", _SENTENCES
    ),
    "whisper": BuiltIn("sound", "Whisper's encoder, for speech and other sounds", "290 MB", "whisper:Whisper"),
    "dinov2-frames": BuiltIn("video", "DINOv2 on eight frames of each video", "90 MB", "dinov2:Dinov2Frames"),
}
ENCODERS = {name: each.kind for name, each in BUILT_IN.items()}


def kind_taken(spec: EncoderSpec) -> str:
    """Return the name of the kind of item that an encoder takes."""
    first = spec.parts[0]
    if first.name.startswith(HUB_PREFIX):
        return first.revision.partition("@")[0]
    _check_known(first.name)
    return ENCODERS[first.name]


def load_encoder(
    name: str = "dinov2",
    precision: str | None = None,
    revision: str | None = None,
    threads: int | None = None,
    codebook: str = "",
    kind: str = "text",
) -> Encoder:
    """Load an encoder, downloading and building it on first use.

    `precision` defaults to the one that suits the encoder on this computer. `revision` is the one that a project
    recorded, or None for the newest. `threads` defaults to the number of cores that this process may use. `kind` is
    what a model named hf:NAME is to take, where no revision says so.
    """
    if precision is None:
        precision = default_precision(name)
    if precision not in PRECISIONS:
        raise InputError(f"There is no precision {precision!r}. Choose from {listing(PRECISIONS)}.")
    if threads is not None and threads < 1:
        raise InputError(f"The encoder needs at least 1 thread, not {threads}. Leave it out for all cores.")
    if name.startswith(HUB_PREFIX):
        from crewlabel.encoders.hub_models import load_hub_model

        return load_hub_model(name, precision, revision or f"{kind}@", threads)
    _check_known(name)
    make: Callable[..., Encoder] = resolve_name(f"{__name__}.{BUILT_IN[name].source}")
    return make(codebook) if name == "hog-lcc" else make(name, precision, revision, threads)


def _check_known(name: str) -> None:
    if name not in ENCODERS:
        raise InputError(
            f"There is no encoder {name!r}. Choose from {listing(ENCODERS, len(ENCODERS))}, or write hf:NAME."
        )
