"""Encoding with an encoder that may be made of several. Each part's vectors are those that it gives alone."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from crewlabel.encoders import BUILT_IN, EncoderSpec, joined_spec, kind_taken
from crewlabel.encoders.followers import followers_of
from crewlabel.errors import CrewlabelError
from crewlabel.items.encoding import kind_for
from crewlabel.models.arrays import Ints, blocks, side_by_side
from crewlabel.progress import Progress
from crewlabel.project.encoding import growth
from crewlabel.project.encoding.choosing import loaded_encoder, spec_for
from crewlabel.project.encoding.chunks import encode_chunks, encode_source
from crewlabel.project.encoding.cluster import Cluster
from crewlabel.project.folder.storage import ProjectStorage, Setup
from crewlabel.project.folder.vectors import VectorFile, joined_vectors
from crewlabel.project.items.file_paths import as_found
from crewlabel.project.items.sources import Source
from crewlabel.store import items


def encode_joined(
    source: Source, spec: EncoderSpec, progress: Progress, cluster: Cluster | None = None, threads: int | None = None
) -> Source:
    """Return the source with vectors for those of its items that every part can read. They are not kept anywhere."""
    encoded = []
    for part in spec.parts:
        encoded.append(source := encode_source(source, part, progress, cluster, threads))
    return _together(encoded)


def with_due_encoders(
    source: Source, first: EncoderSpec, standing: growth.Standing, progress: Progress
) -> tuple[Source, EncoderSpec, list[str]]:
    """Let the encoders that a project would get join the `first`, whose vectors the source has.

    Return the source with the vectors of all, their spec, and a warning about each that failed.
    """
    sample = source.items[:: math.ceil(len(source.items) / growth.SAMPLE)]
    can_grow = followers_of(first.name) and not growth.is_turned_off()
    prices = growth.prices_for(first.name, sample, len(source.items)) if can_grow else {}
    encoded, parts, warnings = [source], [first], []
    for name in (name for name, price in prices.items() if name != first.name and standing.affords(price)):
        try:
            part = spec_for(kind_for(first), loaded_encoder(name, None, progress))
            encoded.append(encode_source(encoded[-1], part, progress))
            parts.append(part)
        except CrewlabelError as error:
            warnings.append(growth.not_added(name, str(error)))
    return _together(encoded), joined_spec(parts), warnings


def _together(encoded: list[Source]) -> Source:
    """Return the last of these sources, each of which was encoded from the one before, with the vectors of all."""
    last = encoded[-1]
    kept = [np.array([item.name not in last.left_out for item in own.items], dtype=bool) for own in encoded]
    vectors = [np.asarray(own.vectors)[mask] for own, mask in zip(encoded, kept, strict=True)]
    return replace(last, vectors=side_by_side(vectors))


def encode_into(
    project: ProjectStorage,
    part: EncoderSpec,
    vectors: VectorFile,
    chunks: Iterable[Ints],
    threads: int | None = None,
    cluster: Cluster | None = None,
) -> Iterator[tuple[int, dict[str, str]]]:
    """Encode chunks of a project's items with a single encoder, and write their vectors.

    After each chunk, yield how many were written, and why the others could not be read, by name.
    """

    def contents() -> Iterator[tuple[tuple[Ints, list[items.Item]], list[str]]]:
        for rows in chunks:
            with project.database.reading() as tx:
                stored = items.read_as_seen(tx, rows.tolist())
            yield (rows, stored), [as_found(project.root, item).content for item in stored]

    for (rows, stored), (found, failures) in encode_chunks(part, contents(), threads, cluster):
        if len(found):
            vectors.write(np.delete(rows, list(failures)), found)
        yield len(found), {stored[position].name: reason for position, reason in failures.items()}


def can_provide(setup: Setup, spec: EncoderSpec) -> bool:
    """Return whether `vectors_by` may be asked for a model's encoder: the project's own, at another stage of growth."""
    own = setup.encoder.parts if setup.encoder else ()
    if spec.parts[0] not in own:
        return False
    return all(part in own or (part.name in BUILT_IN and kind_taken(part) == kind_taken(spec)) for part in spec.parts)


def vectors_by(project: ProjectStorage, spec: EncoderSpec) -> VectorFile:
    """Return the items' vectors by these encoders, after encoding them with those that the project does not have."""
    own = project.setup.encoder.parts if project.setup.encoder else ()
    for part in (part for part in spec.parts if part not in own):
        vectors = project.vectors_of_part(part)
        with project.database.reading() as tx:
            n_items = items.count(tx)
        if len(waiting := np.flatnonzero(project.vectors.ready(n_items) & ~vectors.ready(n_items))):
            chunks = (waiting[block] for block in blocks(len(waiting), 1, kind_for(part).chunk_size))
            list(encode_into(project, part, vectors, chunks))
    return joined_vectors([project.vectors_of_part(part) for part in spec.parts])
