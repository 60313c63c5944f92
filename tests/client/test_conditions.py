"""What is said of a question that is asked only after some answer, while nobody has answered it."""

import pandas as pd
import pytest
from support.data import true_class

NAMES = [f"i{number:03}" for number in range(30)]


@pytest.mark.parametrize("kind", ["single_choice", "multi_label"])
def test_earlier_answers_are_no_votes_on_the_later_question(create, kind):
    project = create()
    for name in ("ann", "bob"):
        project.import_votes(pd.DataFrame({"item": NAMES, "labeler": name, "label": map(true_class, NAMES)}))
    dog, *other_dogs = (name for name in NAMES if true_class(name) == "dog")
    cat = next(name for name in NAMES if true_class(name) == "cat")
    project.import_votes(pd.DataFrame({"item": [dog], "labeler": "cy", "label": "cat"}))
    project.decide({cat: "cat"})
    project.add_question("size", ["small", "big"], kind, only_if={"label": "dog"})

    def sizes():
        return project.labels().query("question == 'size'").set_index("item")

    before = sizes()
    assert before["votes"].sum() == 0
    assert set(before["source"][[dog, *other_dogs]]) == {"none"}
    assert set(before["source"].drop([dog, cat, *other_dogs])) == {"model"}

    project.import_votes(pd.DataFrame({"item": [dog], "labeler": "ann", "label": "big", "question": "size"}))
    after = sizes()
    assert after.query("source == 'crowd'")["votes"].to_dict() == {dog: 1}
    assert set(after["source"][other_dogs]) == {"model"}
