"""Choosing the encoder for new items, and learning it where it has to be learned."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from PIL.Image import Image

from crewlabel.encoders import ENCODERS, Encoder, load_encoder
from crewlabel.errors import InputError, listing
from crewlabel.formats.items.photos import open_photo
from crewlabel.formats.locations import UnreadableFile, location
from crewlabel.items import ITEM_KINDS
from crewlabel.progress import Progress
from crewlabel.project.items.sources import Source

_DEFAULT_WORDS = 512  # in a codebook
_FEWEST_WORDS, _MOST_WORDS = 8, 16_384
_CODEBOOK_PHOTOS = 300  # to learn a codebook from


def parsed_choice(choice: str | None, features: object = None) -> tuple[str | None, int]:
    """Return the chosen encoder's name, and the size of the codebook, which `hog-lcc:WORDS` sets.

    Raise InputError for an unknown encoder, or for one that is chosen beside `features`.
    """
    if choice is None:
        return None, _DEFAULT_WORDS
    if features is not None:
        raise InputError("Features take the place of an encoder.", code="features_and_encoder")
    name, colon, words = choice.partition(":")
    if name not in ENCODERS or (colon and name != "hog-lcc"):
        raise InputError(f"There is no encoder {choice!r}. Choose from {listing(ENCODERS)}.")
    if colon and not (words.isdecimal() and len(words) < 9 and _FEWEST_WORDS <= int(words) <= _MOST_WORDS):
        raise InputError(f"A codebook has {_FEWEST_WORDS} to {_MOST_WORDS:,} words, not {words!r}. Write hog-lcc:4096.")
    return name, int(words or _DEFAULT_WORDS)


def new_encoder(source: Source, choice: str | None, precision: str, progress: Progress) -> Encoder:
    """Return the chosen encoder, or the default for the items' kind. A codebook is learned from the items."""
    name, words = parsed_choice(choice)
    kind = source.items[0].kind
    name = name or ITEM_KINDS[kind].default_encoder
    assert name is not None  # items without an encoder have features, or ids alone
    if ENCODERS[name] != kind:
        raise InputError(
            f"The encoder {name} takes {ENCODERS[name]}s, but the items are {kind}s.", code="wrong_encoder"
        )
    if name == "hog-lcc":
        from crewlabel.encoders.hog_lcc import SIDE, learn_codebook

        return load_encoder(name, precision, codebook=learn_codebook(_some_photos(source, SIDE, progress), words))
    return loaded_encoder(name, precision, progress)


def loaded_encoder(name: str, precision: str, progress: Progress) -> Encoder:
    """Return a pretrained encoder, and report the wait for its download."""
    task = f"Loading the encoder ({'1.5 GB' if name == 'siglip2' else '90 MB'} to download, once)"
    progress(task, 0, 1)
    encoder = load_encoder(name, precision)
    progress(task, 1, 1)
    return encoder


def _some_photos(source: Source, side: int, progress: Progress) -> Iterator[Image]:
    chosen = np.random.default_rng(0).permutation(len(source.items))[:_CODEBOOK_PHOTOS]
    for done, position in enumerate(chosen, 1):
        with suppress(UnreadableFile):
            yield open_photo(location(source.items[position].content), side)
        progress("Learning the codebook", done, len(chosen))
