"""Changing a project's encoder. Votes, decisions and predictions stay."""

import shutil
from dataclasses import asdict, replace

from crewlabel.encoders import EncoderSpec, joined_spec
from crewlabel.encoders.followers import joins_by_itself
from crewlabel.errors import InputError
from crewlabel.items import ITEM_KINDS
from crewlabel.progress import Progress, silent
from crewlabel.project.encoding.choosing import AUTO, FIXED, can_grow, chosen_names, new_part, no_encoder_error
from crewlabel.project.encoding.growth import forget_setbacks
from crewlabel.project.folder.storage import FEATURES, GENERATION_FILE, PART_PREFIX, ProjectStorage, stored_setup
from crewlabel.project.items.file_paths import as_found
from crewlabel.project.items.sources import Source
from crewlabel.store import items, project_row, sharing
from crewlabel.store.engine.database import Transaction
from crewlabel.strategies import DEFAULT_STRATEGY

_SAMPLE = 2000  # items that an encoder may learn from


def change_encoder(project: ProjectStorage, choice: str, precision: str | None, progress: Progress = silent) -> None:
    """Give the project the encoders that are named, or keep its own and let others join (`AUTO`) or not (`FIXED`).

    The encoders are loaded first, so one that does not work leaves the project as it was.
    """
    setup = project.setup
    if setup.width and not setup.encoder:
        raise InputError(
            "This project has features of your own, which an encoder would replace for good. "
            "Make a new project with the encoder, and import this one's votes."
        )
    spec: EncoderSpec | None
    if choice not in (AUTO, FIXED):
        spec = encoder_for(project, choice, precision, progress)
    elif setup.encoder:
        spec = encoder_for(project, setup.encoder.name, precision, progress) if precision else None
    else:
        spec = encoder_for(project, AUTO, precision, progress)
    with project.database.writing() as tx:
        project_row.read(tx, lock=True)
        old = stored_setup(tx)
        spec = spec or old.encoder
        assert spec is not None
        grows = choice == AUTO and can_grow(replace(old, encoder=spec), items.first_kind(tx))
        if choice == AUTO and old.encoder and not grows:
            raise InputError(
                f"Further encoders join only in projects of texts or photos with the strategy {DEFAULT_STRATEGY!r}. "
                "Name the encoders that you want instead."
            )
        if (spec, grows) != (old.encoder, old.grows):
            store_encoder(project, tx, spec, grows=grows)
    forget_setbacks(project)


def encoder_for(project: ProjectStorage, choice: str, precision: str | None, progress: Progress) -> EncoderSpec:
    """Load encoders for a project's items. Without a `precision`, one that the project has keeps its own."""
    with project.database.reading() as tx:
        some = [as_found(project.root, item) for item in items.even_sample(tx, _SAMPLE)]
    if not ITEM_KINDS[some[0].kind].default_encoder:
        raise no_encoder_error()
    own = project.setup.encoder
    usual = {part.name: part.precision for part in own.parts} if own else {}
    source, names = Source(some, []), chosen_names(some, choice)
    return joined_spec([new_part(source, name, precision or usual.get(name), progress) for name in names])


def start_reencoding(project: ProjectStorage, tx: Transaction) -> None:
    """Make every item of a project with an encoder wait for a new vector, once `tx` has committed.

    The worker, or whatever next needs results, then encodes them. The encoders that would join by themselves do so
    again later, so that results come soon.
    """
    project_row.read(tx, lock=True)
    old = stored_setup(tx)
    if old.encoder:
        first, *others = old.encoder.parts
        kept = [first, *(part for part in others if not (old.grows and joins_by_itself(part.name)))]
        store_encoder(project, tx, joined_spec(kept), grows=old.grows, anew=True)


def store_encoder(
    project: ProjectStorage, tx: Transaction, encoder: EncoderSpec, *, grows: bool | None, anew: bool = False
) -> None:
    """Make this the project's encoder once `tx` has committed. The caller holds the project row.

    If its first part is the same as before, all vectors stay, unless the items are to be encoded `anew`.
    """
    old = stored_setup(tx)
    new = replace(old, encoder=encoder, width=encoder.width, grows=grows)
    if old.encoder and old.encoder.parts[0] == encoder.parts[0] and not anew:
        new = replace(new, rejoined=old.rejoined + 1)
    else:
        new = replace(new, generation=old.generation + 1)
    project_row.change(tx, setup=asdict(new))
    # Before the commit, so that no crash can leave an open project unaware.
    with project.notices.writing(GENERATION_FILE) as file:
        file.write(str(new.version).encode())


def delete_outdated_vectors(project: ProjectStorage) -> None:
    """Delete the vectors of the generations before the project's."""
    newest = project.setup.generation
    purposes = ["", "zero-shot", *_purposes_of_parts(project)] if newest else []
    for generation in range(max(0, newest - 100), newest):
        for purpose in purposes:
            (vectors := project.vectors_of(generation, 0, purpose)).delete()
            if generation or purpose:  # the first one's folder holds those of the later ones
                shutil.rmtree(vectors.folder, ignore_errors=True)


def _purposes_of_parts(project: ProjectStorage) -> set[str]:
    """Return the purposes of the further encoders' vectors, of any generation, on this host or in the store."""
    with project.database.reading() as tx:
        names = [folder.rpartition("/")[2] for folder in sharing.folders(tx)]
    names += [folder.name for folder in (project.folder / FEATURES).glob("*")]
    return {name.partition("-")[0] for name in names if name.startswith(PART_PREFIX)}
