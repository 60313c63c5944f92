"""An import of the owner's labels records how their items were chosen."""

import pandas as pd
import pytest
from support.choices import stored_choices
from support.data import CLASSES

from crewlabel import InputError
from crewlabel.models.votes import Choice


def test_the_choice_is_stored_with_each_label(create, tmp_path):
    project = create()
    for item, stated in [("i000", {}), ("i001", {"sampled": True}), ("i002", {"picked": True})]:
        project.import_votes(mine := pd.DataFrame({"item": [item], "label": CLASSES[0]}), trusted=True, **stated)
    with pytest.raises(InputError, match="both picked and sampled"):
        project.import_votes(mine, trusted=True, picked=True, sampled=True)
    with pytest.raises(InputError, match="Only your own labels"):
        project.import_votes(mine.assign(labeler="ann"), picked=True)
    assert stored_choices(tmp_path / "job") == [Choice.UNKNOWN, Choice.BLIND, Choice.PICKED]
