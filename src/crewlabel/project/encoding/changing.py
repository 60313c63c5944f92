"""Changing a project's encoder. Votes, decisions and predictions stay, and every item gets a new vector."""

import shutil
from dataclasses import asdict, replace

from crewlabel.encoders import HUB_PREFIX, Encoder, EncoderSpec
from crewlabel.errors import InputError
from crewlabel.items import ITEM_KINDS
from crewlabel.progress import Progress, silent
from crewlabel.project.encoding.choosing import new_encoder, no_encoder_error
from crewlabel.project.folder.storage import GENERATION_FILE, ProjectStorage, stored_setup
from crewlabel.project.items.file_paths import as_found
from crewlabel.project.items.sources import Source
from crewlabel.store import items, project_row
from crewlabel.store.engine.database import Transaction

_SAMPLE = 2000  # items that an encoder may learn from


def change_encoder(project: ProjectStorage, choice: str, precision: str | None, progress: Progress = silent) -> None:
    """Give the project the encoder of this name. If it has just that one already, nothing changes.

    The encoder is loaded first, so one that does not work leaves the project as it was.
    """
    setup = project.setup
    if setup.width and not setup.encoder:
        raise InputError(
            "This project has features of your own, which an encoder would replace for good. "
            "Make a new project with the encoder, and import this one's votes."
        )
    spec = encoder_for(project, choice, precision, progress).spec
    if spec != setup.encoder:
        with project.database.writing() as tx:
            start_reencoding(project, tx, spec)


def encoder_for(project: ProjectStorage, choice: str, precision: str | None, progress: Progress) -> Encoder:
    """Load an encoder for a project's items. Without a `precision`, a built-in one has that of the project."""
    with project.database.reading() as tx:
        some = [as_found(project.root, item) for item in items.even_sample(tx, _SAMPLE)]
    if not ITEM_KINDS[some[0].kind].default_encoder:
        raise no_encoder_error()
    own = project.setup.encoder
    usual = own.precision if own and not choice.startswith(HUB_PREFIX) else "float32"
    return new_encoder(Source(some, []), choice, precision or usual, progress)


def start_reencoding(project: ProjectStorage, tx: Transaction, encoder: EncoderSpec | None = None) -> None:
    """Make every item wait for a new vector, from `encoder` or else the project's own, once `tx` has committed.

    The worker, or whatever next needs results, then encodes them. A project without an encoder stays as it is unless
    it is given one.
    """
    project_row.read(tx, lock=True)
    old = stored_setup(tx)
    if not (encoder := encoder or old.encoder):
        return
    new = replace(old, encoder=encoder, width=encoder.width, generation=old.generation + 1)
    project_row.change(tx, setup=asdict(new))
    # Before the commit, so that no crash can leave an open project unaware.
    with project.notices.writing(GENERATION_FILE) as file:
        file.write(str(new.generation).encode())


def delete_outdated_vectors(project: ProjectStorage) -> None:
    """Delete the vectors of the generations before the project's."""
    newest = project.setup.generation
    for generation in range(max(0, newest - 100), newest):
        for purpose in ("", "zero-shot"):
            (vectors := project.vectors_of(generation, 0, purpose)).delete()
            if generation or purpose:  # the first one's folder holds those of the later ones
                shutil.rmtree(vectors.folder, ignore_errors=True)
