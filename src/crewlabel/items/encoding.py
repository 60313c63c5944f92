"""Turning the contents of items into vectors, which projects and models do alike."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from crewlabel.encoders import Encoder, EncoderSpec, kind_taken, load_encoder
from crewlabel.encoders.pairs import encode_pairs
from crewlabel.formats.locations import UnreadableFile
from crewlabel.items import ITEM_KINDS, ItemKind
from crewlabel.models.arrays import Floats

Content = str | list[bytes] | UnreadableFile  # an item's content, or its files' bytes, or why there are none


class Encoded(NamedTuple):
    """The outcome of encoding one chunk."""

    vectors: Floats  # of the items that could be read
    failures: dict[int, str]  # the reasons for the others, by position


def kind_for(spec: EncoderSpec) -> ItemKind:
    """Return the kind of item that an encoder takes."""
    taken = kind_taken(spec), spec.paired
    return next(kind for kind in ITEM_KINDS.values() if (kind.encoded_as, kind.has_sides) == taken)


def open_encoder(spec: EncoderSpec, threads: int | None) -> Encoder:
    """Load the single encoder with this spec."""
    return load_encoder(spec.name, spec.precision, spec.revision, threads, spec.codebook)


kept_encoder = lru_cache(12)(open_encoder)  # the parts of joined encoders take turns, and so do a server's models


def encode_contents(spec: EncoderSpec, encoder: Encoder, contents: Sequence[Content]) -> Encoded:
    """Encode items with a single encoder."""
    kind, inputs, failures = kind_for(spec), [], {}
    for position, content in enumerate(contents):
        try:
            if isinstance(content, UnreadableFile):
                raise content
            inputs.append(kind.encoder_input(content, encoder))
        except UnreadableFile as error:
            failures[position] = error.reason
    return Encoded(encode_pairs(encoder, inputs) if spec.paired else encoder.encode(inputs), failures)
