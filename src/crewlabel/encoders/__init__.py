"""Encoders, which turn photos and texts into vectors. ONNX and the hub's client are imported only on loading one."""

from crewlabel.encoders.interface import Encoder, EncoderSpec, PhotoEncoder
from crewlabel.errors import InputError, listing

__all__ = ["ENCODERS", "PRECISIONS", "Encoder", "EncoderSpec", "PhotoEncoder", "load_encoder"]

# By name, the kind of item that each takes.
ENCODERS = {"dinov2": "photo", "hog-lcc": "photo", "siglip2": "photo", "minilm": "text"}
PRECISIONS = ("float32", "int8")


def load_encoder(
    name: str = "dinov2",
    precision: str = "float32",
    revision: str | None = None,
    threads: int | None = None,
    codebook: str = "",
) -> Encoder:
    """Load an encoder, downloading and building it on first use.

    `revision` is the one that a project recorded, or None for the pinned one. `threads` defaults to the
    number of cores that this process may use.
    """
    if name not in ENCODERS:
        raise InputError(f"There is no encoder {name!r}. Choose from {listing(ENCODERS)}.")
    if precision not in PRECISIONS:
        raise InputError(f"There is no precision {precision!r}. Choose from {listing(PRECISIONS)}.")
    if threads is not None and threads < 1:
        raise InputError(f"The encoder needs at least 1 thread, not {threads}. Leave it out for all cores.")

    if name == "hog-lcc":
        from crewlabel.encoders.hog_lcc import HogLcc

        return HogLcc(codebook)
    if name == "siglip2":
        from crewlabel.encoders.siglip import Siglip

        return Siglip(precision, revision, threads)
    if name == "minilm":
        from crewlabel.encoders.minilm import MiniLm

        return MiniLm(precision, revision, threads)
    from crewlabel.encoders.dinov2 import Dinov2

    return Dinov2(precision, revision, threads)
