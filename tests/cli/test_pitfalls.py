"""Where a command could lose work or give a wrong result without a word."""

import csv
import io
import shutil

import pytest
from support.crew import join, vote_rightly
from support.data import true_class

from crewlabel.errors import InputError
from crewlabel.project.folder.creating import QuestionPlan


def rows(text, *columns):
    return [tuple(row[name] for name in columns) for row in csv.DictReader(io.StringIO(text))]


@pytest.fixture
def write(tmp_path):
    return lambda name, *lines: (tmp_path / name).write_text("\n".join(lines) + "\n")


@pytest.fixture
def two_questions(project_maker):
    project_maker(
        6,
        classes=None,
        questions=[QuestionPlan("size", ["s", "l"]), QuestionPlan("tags", ["a", "b"], kind="multi_label")],
    )


def test_an_audit_sheet_is_not_written_over_answers_that_wait(invoke, project_maker, write, tmp_path):
    project_maker()
    assert "nothing to audit" in invoke("audit project0").stderr
    write("votes.csv", "item,labeler,label", *(f"i{i:03},ann,{true_class(f'i{i:03}')}" for i in range(9)))
    invoke("import project0 votes.csv")
    assert not invoke("audit project0").stderr.rstrip().endswith(":")
    invoke("audit project0 --start 20 -o sheet.csv")
    invoke("audit project0 -o sheet.csv")
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(begun := sheet.read_text().replace(",,", ",cat,", 2))
    with pytest.raises(InputError, match="not stored yet"):
        invoke("audit project0 -o sheet.csv")
    assert sheet.read_text() == begun
    invoke("audit project0 --answers sheet.csv")
    invoke("audit project0 -o sheet.csv")
    assert rows(sheet.read_text(), "label") == [("",)] * 18
    assert "Gave up" in invoke("audit project0 --abandon").stderr


def test_votes_marked_as_paused_are_left_out_or_named(invoke, project_maker, write):
    project_maker()
    write("votes.csv", "item,labeler,label,paused", "i000,ann,cat,false", "i000,bad,dog,true", "i001,ann,dog,")
    aggregated = invoke("aggregate votes.csv")
    assert rows(aggregated.stdout, "item", "label", "votes") == [("i000", "cat", "1"), ("i001", "dog", "1")]
    assert "Left out the votes of 'bad'" in aggregated.stderr
    assert "marks 'bad' as paused" in invoke("import project0 votes.csv").stderr


@pytest.mark.usefixtures("two_questions")
def test_a_column_that_is_named_after_a_question_answers_it(invoke, write):
    write("votes.csv", "item,labeler,Size,tags", "i000,ann,s,a|b", "i001,ann,l,")
    invoke("import project0 votes.csv --column label=size")
    assert {row for (row,) in rows(invoke("export project0 --what votes").stdout, "question")} == {"size"}
    invoke("import project0 votes.csv")
    votes = rows(invoke("export project0 --what votes").stdout, "item", "question", "label")
    assert sorted(votes) == [("i000", "size", "s"), ("i000", "tags", '["a", "b"]'), ("i001", "size", "l")]
    write("mine.csv", "item,size,tags", "i002,l,b")
    invoke("import project0 mine.csv --trusted")
    labels = rows(invoke("export project0").stdout, "source", "item", "label")
    assert [row[1:] for row in labels if row[0] == "owner"] == [("i002", "l"), ("i002", '["b"]')]


@pytest.mark.usefixtures("two_questions")
def test_a_question_without_votes_gets_no_silent_labels(invoke, write):
    write("votes.csv", "item,labeler,size", "i000,ann,s", "i001,ann,l")
    invoke("import project0 votes.csv")
    for options in ("", "--format label-studio"):
        assert "Nobody has answered 'tags'" in invoke(f"export project0 {options}").stderr
    assert "are empty" not in invoke("export project0 --question size").stderr
    predicted = invoke("predict project0 input0/items.csv --features input0/features.npy")
    assert set(rows(predicted.stdout, "question")) == {("size",)}
    assert "Left out the question 'tags'" in predicted.stderr
    with pytest.raises(InputError, match="'tags' has no votes"):
        invoke("export project0 --what model --question tags -o model.npz")


@pytest.mark.usefixtures("two_questions")
@pytest.mark.parametrize(
    ("table", "line", "warning"),
    [
        (["item,labeler,label", "x,ann,a|b", "y,ann,a"], "aggregate t.csv", "Took 'a|b' as one class"),
        (["item,labeler,tags", "i000,ann,a", "i000,ann,b"], "import project0 t.csv", "all its classes in one cell"),
        (["item,size,source", "i000,s,model", "i001,s,owner"], "import project0 t.csv --trusted", "1 of these labels"),
        (["item,x,review", "a,1,so good", "b,2,so bad"], "init p --items t.csv --classes a,b", "--column text=NAME"),
        ([], "classes project0 --question size --add m,xl", "Added 'm,xl' as one class"),
    ],
)
def test_a_likely_misunderstanding_gets_a_warning(invoke, write, table, line, warning):
    write("t.csv", *table)
    assert warning in invoke(line).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("classes project0 --add ant --add bee", "--add is given more than once"),
        ("export project0 -o a.csv --output b.csv", "given more than once"),
        ("export project0 -o labels.csv.gz", "Cannot write .gz files"),
        ("export project0 -o labels.npz", "Cannot write .npz files"),
        ("export project0 --what model -o model.pkl", "End the name in .npz"),
        ("export project0 --what model -o model.csv", "End the name in .npz"),
        ("export project0 -o dataset/", "dataset/ names a folder"),
        ("backup project0 --output=backups/", "backups/ names a folder"),
        ("aggregate votes.csv -o missing/labels.csv", "there is no folder missing"),
        ("examples project0 cat i000", "'i000' are removed"),
    ],
)
def test_what_would_not_do_as_it_says_is_refused(invoke, project_maker, line, message):
    project_maker(3)
    invoke("remove project0 i000")
    with pytest.raises(InputError, match=message):
        invoke(line)


def test_moved_photos_are_named_and_found_again(invoke, project_maker, tmp_path):
    vote_rightly(project := project_maker(3, photos=True), *join(project, "ann"), 1)
    shutil.move(tmp_path / "photos", tmp_path / "moved")
    with pytest.raises(InputError, match="run `crewlabel add` on its new place"):
        invoke("export project0 --format folders -o sorted")
    assert "new place for 3" in invoke("add project0 moved --features input0/features.npy").stderr
    invoke("export project0 --format folders -o sorted/")
    assert len(list((tmp_path / "sorted").rglob("*.jpg"))) == 3
