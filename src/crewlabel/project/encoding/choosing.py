"""Choosing the encoder for items, and learning it where it has to be learned."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from PIL.Image import Image

from crewlabel.encoders import BUILT_IN, ENCODERS, HUB_PREFIX, Encoder, EncoderSpec, joined_spec, load_encoder
from crewlabel.encoders.declared import full_name
from crewlabel.encoders.followers import followers_of
from crewlabel.encoders.pairs import for_pairs
from crewlabel.errors import InputError, listing
from crewlabel.formats.items.photos import open_photo
from crewlabel.formats.locations import UnreadableFile, location
from crewlabel.items import ITEM_KINDS, ItemKind, plural_names
from crewlabel.progress import Progress
from crewlabel.project.folder.storage import Setup
from crewlabel.project.items.sources import Source
from crewlabel.store.items import Item
from crewlabel.strategies import DEFAULT_STRATEGY

AUTO = "auto"  # as the encoder: one that suits the items, which others join where they earn their cost
FIXED = "fixed"  # as a change of the encoder: the present ones, and no others
_DEFAULT_WORDS = 512  # in a codebook
_FEWEST_WORDS, _MOST_WORDS = 8, 16_384
_CODEBOOK_PHOTOS = 300  # to learn a codebook from


def parsed_choice(choice: str | None, features: object = None) -> list[str]:
    """Return the full names of the chosen encoders, as in `minilm+e5`. There are none where the choice is left to us.

    Raise InputError for an unknown encoder, or for one that is chosen beside `features`.
    """
    if choice is not None and features is not None:
        raise InputError("Features take the place of an encoder.", code="features_and_encoder")
    if choice is None or choice == AUTO:
        return []
    return list(dict.fromkeys(map(_checked_name, split_choice(choice))))


def split_choice(choice: str) -> list[str]:
    """Return the names between a choice's plus signs. A plus sign within a folder's path stays."""
    names: list[str] = []
    for piece in choice.split("+"):
        is_name = piece.startswith(HUB_PREFIX) or piece.partition(":")[0] in ENCODERS
        if names and names[-1].startswith(HUB_PREFIX) and not is_name:
            names[-1] += f"+{piece}"
        else:
            names.append(piece)
    return names


def _checked_name(choice: str) -> str:
    if choice.startswith(HUB_PREFIX):
        return full_name(choice)
    name, colon, words = choice.partition(":")
    if name not in ENCODERS or (colon and name != "hog-lcc"):
        known = listing(ENCODERS, len(ENCODERS))
        raise InputError(f"There is no encoder {choice!r}. Choose from {known}, or write hf:NAME.")
    if colon and not (words.isdecimal() and len(words) < 9 and _FEWEST_WORDS <= int(words) <= _MOST_WORDS):
        raise InputError(f"A codebook has {_FEWEST_WORDS} to {_MOST_WORDS:,} words, not {words!r}. Write hog-lcc:4096.")
    return choice


def new_encoder(source: Source, choice: str | None, precision: str | None, progress: Progress) -> EncoderSpec:
    """Load the chosen encoders, or the one that suits the items, and return their spec."""
    return joined_spec([new_part(source, name, precision, progress) for name in chosen_names(source.items, choice)])


def chosen_names(items: Sequence[Item], choice: str | None) -> list[str]:
    """Return the names of the chosen encoders, or of the one that suits the items. Refuse those for other items."""
    names = parsed_choice(choice) or [str(suited_encoder(items))]
    for name in names:
        check_takes(name, items[0].kind)
    return names


def new_part(source: Source, name: str, precision: str | None, progress: Progress) -> EncoderSpec:
    """Load a single encoder, and return its spec. A codebook is learned from the items."""
    kind = ITEM_KINDS[source.items[0].kind]
    if name.startswith("hog-lcc"):
        from crewlabel.encoders.hog_lcc import SIDE, learn_codebook

        words = int(name.partition(":")[2] or _DEFAULT_WORDS)
        codebook = learn_codebook(_some_photos(source, SIDE, progress), words)
        return spec_for(kind, load_encoder("hog-lcc", precision, codebook=codebook))
    return spec_for(kind, loaded_encoder(name, precision, progress, kind.encoded_as))


def spec_for(kind: ItemKind, encoder: Encoder) -> EncoderSpec:
    """Return the spec of a single encoder as it is used on this kind of item."""
    return for_pairs(encoder.spec) if kind.has_sides else encoder.spec


def can_grow(setup: Setup, kind: ItemKind) -> bool:
    """Return whether further encoders could join a project's. Only the default strategy learns how to weigh them."""
    return bool(setup.encoder and setup.strategy == DEFAULT_STRATEGY and followers_of(kind.default_encoder))


def suited_encoder(items: Sequence[Item]) -> str | None:
    """Return the name of the encoder that these items get unless the owner chooses one."""
    return ITEM_KINDS[items[0].kind].suited_encoder([item.text for item in items])


def no_encoder_error() -> InputError:
    """Return the error for a project whose items are of a kind without an encoder."""
    taken = plural_names(kind for kind in ITEM_KINDS.values() if kind.default_encoder)
    return InputError(f"No encoder can read this project's items. Encoders take {taken}.")


def check_takes(name: str, kind: str) -> None:
    """Refuse a built-in encoder that is for another kind of item. A model of the hub is tried when it is loaded."""
    name = name if name.startswith(HUB_PREFIX) else name.partition(":")[0]
    if ENCODERS.get(name) not in (None, ITEM_KINDS[kind].encoded_as):
        raise InputError(
            f"The encoder {name} takes {ENCODERS[name]}s, but the items are {kind}s.", code="wrong_encoder"
        )


def loaded_encoder(
    name: str, precision: str | None, progress: Progress, kind: str = "text", revision: str | None = None
) -> Encoder:
    """Return a pretrained encoder, and report the wait for its download. The rest is as for `load_encoder`."""
    task = (
        f"Loading the encoder ({BUILT_IN[name].download} to download, once)" if name in BUILT_IN else f"Loading {name}"
    )
    progress(task, 0, 1)
    encoder = load_encoder(name, precision, revision, kind=kind)
    progress(task, 1, 1)
    return encoder


def _some_photos(source: Source, side: int, progress: Progress) -> Iterator[Image]:
    chosen = np.random.default_rng(0).permutation(len(source.items))[:_CODEBOOK_PHOTOS]
    for done, position in enumerate(chosen, 1):
        with suppress(UnreadableFile):
            yield open_photo(location(source.items[position].files[0]), side)
        progress("Learning the codebook", done, len(chosen))
