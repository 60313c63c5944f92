import random
from itertools import permutations

import pytest
from support.crew import decide, join, labelers_of, labels_of, live_votes, names_by_key, table_of

from crewlabel.errors import InputError, NotFound, Unconfirmed
from crewlabel.project.exchange.import_log import Undone, read_imports, undo_import
from crewlabel.project.exchange.importing import import_labels, import_votes
from crewlabel.project.folder.creating import QuestionPlan
from crewlabel.project.labelers import labeling
from crewlabel.project.labelers.pausing import pause
from crewlabel.project.review import decisions
from crewlabel.project.status import read_status


@pytest.fixture
def sheet(tmp_path):
    def write(*lines):
        (tmp_path / "sheet.csv").write_text("\n".join(lines) + "\n")
        return tmp_path / "sheet.csv"

    return write


def votes(project):
    live_votes(project)  # which checks the counts
    return sorted(table_of(project, "votes").whole()[["item", "labeler", "question", "label"]].to_numpy().tolist())


def decided(project):
    return labels_of(project).query("source == 'owner'")[["item", "label"]].to_numpy().tolist()


def test_undoing_votes_puts_back_what_they_replaced_and_leaves_no_labeler_behind(make_project, sheet):
    project = make_project(6, cap=2)
    (ann,) = join(project, "ann")
    (skipped,) = labeling.claim(project, ann, 1).leases
    labeling.submit(project, ann, skipped.name, {}, skip="broken")
    import_votes(project, [sheet("item,labeler,label,counted,time", "i001,bob,cat,false,2024-05-01T10:00:00Z")])
    before, item = table_of(project, "votes").whole(), names_by_key(project)[skipped.key]
    second = import_votes(project, [sheet("item,labeler,label", "i001,bob,dog", "i002,cy,dog", f"{item},ann,cat")])
    pause(project, ["bob"])
    assert [undo_import(project, second.number) for _ in range(2)] == [Undone(3, 0), Undone(0, 0)]
    assert table_of(project, "votes").whole().equals(before.assign(paused=True))
    status = read_status(project)
    assert (status.votes, status.reported_broken, live_votes(project)) == (0, 1, [("bob", "cat", False)])
    assert [person.labeler for person in status.labelers] == labelers_of(project)["labeler"].tolist() == ["ann", "bob"]
    assert [(each.file, each.changes, each.undone) for each in read_imports(project)] == [
        ("sheet.csv", 1, False),
        ("sheet.csv", 3, True),
    ]
    assert import_votes(project, [sheet("item,labeler,label", "i002,cy,dog")]).new == 1
    with pytest.raises(NotFound, match="no import 4"):
        undo_import(project, 4)


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_imports_can_be_undone_in_any_order(project_maker, sheet, order):
    project, rng = (
        project_maker(4, classes=["a", "b", "c"], questions=[QuestionPlan("tags", ["a", "b", "c"], "multi_label")]),
        random.Random(1),
    )
    keys = [(f"i00{n}", who, question) for n in range(4) for who in ("ann", "bob") for question in ("label", "tags")]
    tables = [dict.fromkeys(rng.sample(keys, 10), label) for label in "abc"]
    for table in tables:
        import_votes(
            project, [sheet("item,labeler,question,label", *(",".join((*key, label)) for key, label in table.items()))]
        )
    for number in order:
        undo_import(project, number + 1)
        tables[number] = {}
        left = tables[0] | tables[1] | tables[2]
        assert votes(project) == sorted([*key, [label] if key[2] == "tags" else label] for key, label in left.items())


def test_undoing_trusted_labels_restores_the_earlier_ones_and_keeps_later_decisions(make_project, sheet):
    project = make_project(6)
    decisions.set_examples(project, ["i000"], None, "cat", shown=True)
    decide(project, ["i001"], {"label": "dog"})
    imported = import_labels(project, [sheet("item,label", "i000,dog", "i001,", "i002,dog", "i003,dog")])
    decide(project, ["i003"], {"label": "dog"})
    assert decisions.read_examples(project) == []
    assert undo_import(project, imported.number) == Undone(3, 1)
    assert decided(project) == [["i000", "cat"], ["i001", "dog"], ["i003", "dog"]]
    assert [example.item.name for example in decisions.read_examples(project)] == ["i000"]


def test_several_peoples_answers_are_never_trusted_without_a_question(project_maker, sheet):
    project = project_maker(6)
    with pytest.raises(InputError, match=r"who disagree on some\. Import them as votes"):
        import_labels(project, [sheet("item,worker,label", "i000,ann,cat", "i000,bob,dog")], confirmed=True)
    with pytest.raises(Unconfirmed, match="'ann', 'bob', so it looks like votes"):
        import_labels(project, [path := sheet("item,Annotator,label", "i000,ann,cat", "i000,bob,cat")])
    assert decided(project) == []
    assert import_labels(project, [path], confirmed=True).new == 1
    assert import_labels(project, [sheet("item,labeler,label", "i001,me,dog", "i002,me,bird")]).new == 2
