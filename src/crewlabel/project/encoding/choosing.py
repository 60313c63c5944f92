"""Choosing the encoder for items, and learning it where it has to be learned."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from PIL.Image import Image

from crewlabel.encoders import BUILT_IN, ENCODERS, HUB_PREFIX, Encoder, load_encoder
from crewlabel.encoders.declared import full_name
from crewlabel.errors import InputError, listing
from crewlabel.formats.items.photos import open_photo
from crewlabel.formats.locations import UnreadableFile, location
from crewlabel.items import ITEM_KINDS, plural_names
from crewlabel.progress import Progress
from crewlabel.project.items.sources import Source
from crewlabel.store.items import Item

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
    if choice.startswith(HUB_PREFIX):
        return full_name(choice), _DEFAULT_WORDS
    name, colon, words = choice.partition(":")
    if name not in ENCODERS or (colon and name != "hog-lcc"):
        known = listing(ENCODERS, len(ENCODERS))
        raise InputError(f"There is no encoder {choice!r}. Choose from {known}, or write hf:NAME.")
    if colon and not (words.isdecimal() and len(words) < 9 and _FEWEST_WORDS <= int(words) <= _MOST_WORDS):
        raise InputError(f"A codebook has {_FEWEST_WORDS} to {_MOST_WORDS:,} words, not {words!r}. Write hog-lcc:4096.")
    return name, int(words or _DEFAULT_WORDS)


def new_encoder(source: Source, choice: str | None, precision: str, progress: Progress) -> Encoder:
    """Return the chosen encoder, or the one that suits the items. A codebook is learned from the items."""
    name, words = parsed_choice(choice)
    kind = source.items[0].kind
    name = name or suited_encoder(source.items)
    assert name is not None  # items without an encoder have features, or ids alone
    check_takes(name, kind)
    if name == "hog-lcc":
        from crewlabel.encoders.hog_lcc import SIDE, learn_codebook

        return load_encoder(name, precision, codebook=learn_codebook(_some_photos(source, SIDE, progress), words))
    return loaded_encoder(name, precision, progress, ITEM_KINDS[kind].encoded_as)


def suited_encoder(items: Sequence[Item]) -> str | None:
    """Return the name of the encoder that these items get unless the owner chooses one."""
    return ITEM_KINDS[items[0].kind].suited_encoder([item.text for item in items])


def no_encoder_error() -> InputError:
    """Return the error for a project whose items are of a kind without an encoder."""
    taken = plural_names(kind for kind in ITEM_KINDS.values() if kind.default_encoder)
    return InputError(f"No encoder can read this project's items. Encoders take {taken}.")


def check_takes(name: str, kind: str) -> None:
    """Refuse a built-in encoder that is for another kind of item. A model of the hub is tried when it is loaded."""
    if ENCODERS.get(name) not in (None, ITEM_KINDS[kind].encoded_as):
        raise InputError(
            f"The encoder {name} takes {ENCODERS[name]}s, but the items are {kind}s.", code="wrong_encoder"
        )


def loaded_encoder(name: str, precision: str, progress: Progress, kind: str = "text") -> Encoder:
    """Return a pretrained encoder, and report the wait for its download. `kind` is as for `load_encoder`."""
    task = (
        f"Loading the encoder ({BUILT_IN[name].download} to download, once)" if name in BUILT_IN else f"Loading {name}"
    )
    progress(task, 0, 1)
    encoder = load_encoder(name, precision, kind=kind)
    progress(task, 1, 1)
    return encoder


def _some_photos(source: Source, side: int, progress: Progress) -> Iterator[Image]:
    chosen = np.random.default_rng(0).permutation(len(source.items))[:_CODEBOOK_PHOTOS]
    for done, position in enumerate(chosen, 1):
        with suppress(UnreadableFile):
            yield open_photo(location(source.items[position].content), side)
        progress("Learning the codebook", done, len(chosen))
