import numpy as np
import pytest
from support.crew import add_items, decide, labels_of, worker_of
from support.data import write_photos

from crewlabel.errors import InputError
from crewlabel.project.exchange.predicting import predict
from crewlabel.project.folder.creating import Plan, create_project
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.worker.encoding import encode_waiting

FOOD = ["Boil the pasta, then add sauce", "This soup needs more salt", "Bake the bread for an hour", "Fry the onions"]
SPORT = ["He scored a late goal", "The team lost the final match", "She won the tennis cup", "A penalty was given"]


def table(path, texts):
    path.write_text("item,text\n" + "".join(f'{path.stem}{n},"{text}"\n' for n, text in enumerate(texts)))
    return path


def test_a_table_of_texts_needs_no_features(tmp_path):
    added = create_project(tmp_path / "p", Plan(table(tmp_path / "t.csv", [*FOOD, *SPORT, ""]), ["food", "sport"]))
    assert (added.new, added.left_out) == (8, {"t8": "its text is empty"})
    with ProjectStorage(tmp_path / "p") as project:
        add_items(project, table(tmp_path / "long.csv", ["Stir the stew. " * 2000]))
        assert encode_waiting(project) == {}
        assert np.linalg.norm(project.vectors.read(np.arange(9)), axis=1) == pytest.approx(1, abs=1e-5)
        decide(project, ["t0", "t1", "t2"], {"label": "food"})
        decide(project, ["t4", "t5", "t6"], {"label": "sport"})
        assert labels_of(project)["label"].tolist() == ["food"] * 4 + ["sport"] * 4 + ["food"]
        new = table(tmp_path / "new.csv", ["The striker missed", "A recipe for cake"])
        assert predict(worker_of(project).models(), new)[0]["label"].tolist() == ["sport", "food"]
        with pytest.raises(InputError, match="are photos, but those so far are texts"):
            add_items(project, write_photos(tmp_path / "photos", 1))
