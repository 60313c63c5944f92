"""Long texts and elongated photos count as a whole, except under the revisions that older projects recorded."""

import numpy as np
import pytest
from PIL import Image

from crewlabel.encoders import dinov2, load_encoder, minilm, siglip
from crewlabel.encoders.text_models import CHECKPOINTS
from crewlabel.encoders.windows import excerpts
from crewlabel.machines.zero_shot import encoder_options, spec_of

OPENING = "We write to you today about the matter that we spoke of last week. " * 30
ENDINGS = ["The striker scored a goal in the final. " * 40, "Bake the bread with flour and yeast. " * 40]


@pytest.mark.parametrize("name", ["minilm", pytest.param("multilingual", marks=pytest.mark.slow)])
def test_the_end_of_a_long_text_counts(name):
    encoder = load_encoder(name)
    near = encoder.encode([OPENING + ending for ending in ENDINGS]) @ encoder.encode(["football", "baking"]).T
    assert near[0, 0] > near[1, 0] + 0.1
    assert near[1, 1] > near[0, 1] + 0.1


def test_of_a_book_a_few_hundred_tokens_are_read_from_its_start_to_its_end():
    assert excerpts(500, 254) == [slice(0, 250), slice(250, 500)]
    assert excerpts(3126, 254) == [slice(start, start + 126) for start in (0, 1000, 2000, 3000)]
    encoder = load_encoder("minilm")
    near = encoder.encode([OPENING * 500 + ending for ending in ENDINGS]) @ encoder.encode(["football", "baking"]).T
    assert near[0, 0] > near[1, 0] + 0.05
    assert near[1, 1] > near[0, 1] + 0.05


@pytest.mark.parametrize(
    ("name", "revision", "recorded"),
    [
        ("minilm", minilm.REVISION, [-0.05277, 0.01019, 0.06953, 0.05512]),
        ("minilm", minilm.WINDOWED, [-0.01812, 0.02474, 0.02312, 0.02333]),
        pytest.param(
            "multilingual",
            CHECKPOINTS["multilingual"].revision,
            [0.10346, 0.05939, 0.00032, -0.03052],
            marks=pytest.mark.slow,
        ),
    ],
)
def test_an_older_revision_gives_a_long_text_the_vector_that_it_always_did(name, revision, recorded):
    encoder = load_encoder(name, "float32", revision)
    assert encoder.spec.revision == revision
    assert encoder.encode([OPENING + ENDINGS[0]])[0, :4] == pytest.approx(recorded, abs=2e-5)


@pytest.mark.parametrize(("name", "first"), [("minilm", minilm.REVISION), ("siglip2", siglip.REVISION)])
def test_a_machine_of_class_names_keeps_its_revision(name, first):
    assert spec_of({"encoder": name, "precision": "int8"}).revision == first
    assert spec_of(encoder_options(name, "int8")).revision.endswith(("+excerpts", "+tokens"))


@pytest.mark.parametrize("size", [(1200, 256), (256, 1200)])
def test_both_ends_of_an_elongated_photo_count_but_not_in_the_first_revision(size):
    photos = [Image.new("RGB", size, "grey") for _ in range(3)]
    mark = Image.fromarray(np.random.default_rng(0).integers(0, 255, (200, 200, 3), dtype=np.uint8))
    photos[1].paste(mark, (0, 0))
    photos[2].paste(mark, (size[0] - 200, size[1] - 200))
    old, new = load_encoder("dinov2", revision=dinov2.REVISION).encode(photos), load_encoder("dinov2").encode(photos)
    assert (old == old[0]).all()
    assert (new[1:] @ new[0] < 0.995).all()
