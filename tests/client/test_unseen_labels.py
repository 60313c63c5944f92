"""Nothing becomes the owner's label unless the owner could see it."""

import pandas as pd
import pytest
from support.data import CLASSES, blobs, texts

from crewlabel import InputError

TAGS = ["red", "round", "small", "soft"]


def decided(project):
    table = project.items(show="owner", order="name")
    return dict(zip(table["item"], table["label"], strict=True))


def test_confirming_passes_over_a_mere_guess_and_says_so(create):
    project = create(texts(30), [*CLASSES, *"abcde"])
    project.import_votes(pd.DataFrame({"item": ["i000"], "labeler": "ann", "label": "cat"}))
    project.refit()
    guess = project.items(show="model").iloc[0]
    assert guess["confidence"] < 0.25

    done = project.change_items("confirm", guess["item"])
    assert (done.number, done.changed, "1 item had no good guess" in done.summary) == (None, 0, True)
    done = project.change_items("confirm", "i000", guess["item"])
    assert done.summary.startswith("Confirmed the labels of 1 item. 1 item had no good guess")
    assert decided(project) == {"i000": "cat"}


def test_adding_or_dropping_a_class_adopts_no_other_class_of_a_mere_guess(create):
    project = create(texts(6), None, blobs(6)[0], multi_label={"tags": TAGS})
    project.add_machine("unsure", pd.DataFrame({"item": texts(6)["item"]} | {f"p_{tag}": 0.6 for tag in TAGS}))
    project.refit()
    guess = project.items("i000").iloc[0]
    assert (guess["label"], guess["confidence"] < 0.2) == (TAGS, True)

    assert project.change_items("drop-class", "i000", label="red").changed == 0
    assert "got only that class" in project.change_items("add-class", "i000", label="red").summary
    assert decided(project) == {"i000": ["red"]}


def test_a_removed_item_takes_no_label_until_it_is_back(create):
    project = create()
    project.decide({"i002": "bird"})
    project.remove("i001", "i002")
    with pytest.raises(InputError, match="'i001' are removed"):
        project.decide({"i000": "cat", "i001": "dog"})
    with pytest.raises(InputError, match="'i001' are removed"):
        project.add_class("fox", items=["i000", "i001"])
    project.decide({"i002": None})
    project.put_back("i001", "i002")
    assert decided(project) == {}
    project.decide({"i001": "dog"})
    assert decided(project) == {"i001": "dog"}


def test_an_import_keeps_the_labels_of_removed_items_and_says_so(create, warned):
    project = create()
    project.remove("i001")
    project.import_votes(pd.DataFrame({"item": ["i000", "i001"], "label": ["cat", "dog"]}), trusted=True)
    assert "Of these items, 1 are removed. Their labels count once you put them back." in warned
    project.put_back("i001")
    assert decided(project) == {"i000": "cat", "i001": "dog"}


def test_the_answer_for_an_item_that_was_removed_while_in_the_owners_queue_is_kept(create):
    project = create()
    project.settings(target=0.9)
    first, second = project.owner_queue(2)
    project.remove(first)
    project.decide({first: "cat", second: "dog"})
    project.put_back(first)
    assert decided(project) == {first: "cat", second: "dog"}
