import csv
import json

import pytest
from support.crew import join, vote_rightly
from support.data import true_class, write_items

from crewlabel.errors import InputError
from crewlabel.project.folder.storage import ProjectStorage


@pytest.fixture
def run(invoke):
    return lambda line: invoke(line).stdout


def test_questions_settings_classes_and_examples(run, tmp_path):
    write_items(tmp_path / "in", 9)
    asked = "--question size=s,l --multi-label tags=a,b"
    run(f"init p --items in/items.csv --features in/features.npy {asked} --set quota=5")
    (tmp_path / "how.txt").write_text("Look closely.\n")
    run("settings p target=90% price=0.02 --instructions how.txt")
    run("remove p i008")
    run("stop p")
    status = json.loads(run("status p --json"))
    assert [status["settings"][name] for name in ("quota", "target", "instructions")] == [5, 0.9, "Look closely."]
    assert (status["items"], status["stopped"]) == (8, "owner")
    run("reopen p")
    assert "Stopped" not in run("status p")
    assert (
        run("classes p --question size --rename s small")
        == "size (one class): small, l\ntags (any number of classes): a, b\n"
    )
    assert run("examples p small i001 --question size") == "size: small: i001\n"
    assert "i001,small,1.0,0,owner,size" in run("export p --question size")
    assert run("crowd p").startswith("http://127.0.0.1:8000/crowd/")
    with pytest.raises(InputError, match="has no '='"):
        run("settings p budget")


def test_an_audit_through_a_table(run, project_maker, tmp_path):
    project_maker(60)
    with ProjectStorage(tmp_path / "project0") as project:
        vote_rightly(project, join(project, "ann")[0], 30)
    before = run("export project0")
    assert json.loads(run("audit project0 --json"))["advice"]["size"] == 60
    run("audit project0 --start 20 -o sample.csv")
    with (tmp_path / "sample.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["label"] for row in rows} == {""}
    (tmp_path / "sample.csv").write_text(
        "item,label\n" + "".join(f"{r['item']},{true_class(r['item'])}\n" for r in rows)
    )
    assert "Audit 1, finished: 20 of 20 items answered\n  label: " in run("audit project0 --answers sample.csv")
    assert run("export project0 --audit 1") == before != run("export project0")
    assert "estimated accuracy" in run("status project0")
    (tmp_path / "dogs.csv").write_text("item,label\n" + "".join(f"i{number:03},dog\n" for number in range(60)))
    run("import project0 dogs.csv --trusted")
    assert " labels changed since, it proves " in run("audit project0")


def test_the_options_for_tables_and_the_forms_of_export(run, project_maker, tmp_path):
    project_maker(3, photos=True, classes=["=cat", "dog"])
    (tmp_path / "v.csv").write_text("Photo no,Who,ToolRow\ni000.jpg,ann,'=cat\ni001.jpg,ann,dog\n")
    columns = "--column 'item=photo no' --column labeler=Who --column label=ToolRow"
    run(f"import project0 v.csv {columns}")
    assert ",'=cat," in run("export project0") != run("export project0 --raw")
    assert run(f"aggregate v.csv {columns} --probabilities").splitlines()[0].endswith("p_=cat,p_dog")
    (task, *_) = json.loads(run("export project0 --format label-studio --url-prefix s3://b/"))
    assert (task["data"]["image"], task["predictions"][0]["result"][0]["value"]) == (
        "s3://b/i000.jpg",
        {"choices": ["=cat"]},
    )
    run("export project0 --format folders -o sorted")
    assert (tmp_path / "sorted/dog/i001.jpg").exists()
    with pytest.raises(InputError, match="no format 'folders' for this"):
        run("export project0 --what votes --format folders -o other")
