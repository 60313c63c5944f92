"""Questions that are answered in writing."""

import pandas as pd
import pytest
from support.crew import join
from support.data import texts
from support.judging import judge, pairs, seen_as_better

from crewlabel import InputError, Project
from crewlabel.operations.queue import AnswerItem, UndoAnswer
from crewlabel.project.labelers import labeling

WHY = {"written": {"why": "required"}, "only_if": {"why": {"label": "bad"}}}
REASONS = [
    *("The reply made up a fact", "It made up facts that are not true", "made up facts", "The facts are made up"),
    *("Far too long and wordy", "too long, very wordy", "The answer is too long"),
    "Wrong language",
]


@pytest.fixture
def create(tmp_path):
    made = []

    def make(items=None, classes=("good", "bad"), **options):
        items, options = texts(12) if items is None else items, {"encoder": "none", "on_warning": bool} | options
        made.append(Project.create(tmp_path / f"job{len(made)}", items, classes, **options))
        return made[-1]

    yield make
    for project in made:
        project.close()


def one_lease(project):
    (ann,) = join(project.storage, "ann")
    (lease,) = labeling.claim(project.storage, ann, 1).leases
    return lambda answers, seq=1, **more: labeling.submit(project.storage, ann, lease.name, answers, seq, **more)


def said(project):
    return project.written_answers()[["labeler", "text"]].to_numpy().tolist()


def with_reasons(project):
    table = pd.DataFrame({"item": texts(8)["item"], "labeler": "ann", "label": "bad", "why": REASONS})
    return project.import_votes(table)


def test_a_text_follows_its_vote_through_repeats_corrections_and_undo(create, database_url):
    project = create(written=["why"], database=database_url)
    send = one_lease(project)
    for _ in range(2):
        send({"label": "bad", "why": " Rude\r\nand wrong\0 "})
    assert said(project) == [["ann", "Rude\nand wrong\ufffd"]]
    send({"label": "bad", "why": "Only rude"}, 3)
    send({"label": "bad", "why": "Overtaken"}, 2)
    assert said(project) == [["ann", "Only rude"]]
    assert project.votes()[["label", "why"]].to_numpy().tolist() == [["bad", "Only rude"]]
    assert project.labels()["question"].unique().tolist() == ["label"]
    send({}, 4)
    assert (said(project), project.check().problems) == ([], [])


def test_a_text_is_required_only_after_its_answer(create):
    send = one_lease(create(**WHY))
    assert send({"label": "good"}).counted
    for answers, message in [
        ({"label": "bad"}, "needs a written answer"),
        ({"label": "bad", "why": "  "}, "needs a written answer"),
        ({"why": "Rude"}, "goes with a vote"),
        ({"label": "bad", "why": ["Rude"]}, "Give one text"),
        ({"label": "bad", "why": "x" * 10_001}, "over 10,000 characters"),
    ]:
        with pytest.raises(InputError, match=message):
            send(answers, 2)
    assert not send({}, 3, skip="unsure").counted


def test_a_vote_from_before_a_text_was_required_is_still_stored(create):
    send = one_lease(project := create())
    project.add_question("why", kind="written", required=True)
    assert send({"label": "bad"}).counted


def test_a_text_about_a_pair_says_in_which_order_it_was_seen(create):
    project = create(pairs(12), None, written=["reason"])
    seen = judge(
        project.storage,
        *join(project.storage, "ann"),
        12,
        lambda parts: {"label": (side := seen_as_better(parts)), "reason": side},
    )
    table = project.written_answers().merge(project.votes()[["item", "label"]])
    assert len(table) == len(seen)
    assert table["swapped"].tolist() == (table["text"] != table["label"]).tolist()
    assert 0 < table["swapped"].sum() < 12


def test_a_project_that_asks_only_for_texts_gets_a_verdict_too(create):
    project = create(classes=None, written=["reason"], on_warning=(warnings := []).append)
    assert project.status().questions[0].classes == ["good", "bad"]
    assert "labelers also say whether an item is good or bad" in warnings[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"written": ["label"]}, "given twice"),
        ({"written": ["Time"]}, "name of a column of votes"),
        ({"written": {"why": "always"}}, "'optional' or 'required'"),
        ({"written": ["why"], "only_if": {"why": {"label": "awful"}}}, "no answer to 'label'"),
    ],
)
def test_a_faulty_written_question_is_refused(create, options, message):
    with pytest.raises(InputError, match=message):
        create(**options)


def test_the_owner_writes_too_and_can_undo_it(create):
    project = create(**WHY)
    project.decide({"i000": {"label": "bad", "why": "Rude"}})
    answers = {"answers": {"label": "good", "why": ""}, "shown": {"label": "bad"}}
    project.call(AnswerItem, key="k", item="i000", picked=True, **answers)
    assert said(project) == []
    project.call(UndoAnswer, key="k")
    assert (said(project), project.labels()["label"][0]) == ([["", "Rude"]], "bad")


@pytest.mark.parametrize("what", ["votes", "written"])
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_an_export_is_imported_again_and_that_can_be_undone(create, tmp_path, what, suffix):
    first, second = (create(pairs(6), None, written=["reason"]) for _ in range(2))
    awkward = '=SUM(A1), "quoted"\nand a second line'
    judge(first.storage, *join(first.storage, "ann"), 6, lambda _: {"label": "tie", "reason": awkward})
    first.export(path := tmp_path / f"out.{suffix}", what)
    imported = second.import_votes(path)
    tables = [
        own.written_answers().drop(columns="time").sort_values("item", ignore_index=True) for own in (first, second)
    ]
    pd.testing.assert_frame_equal(*tables)
    assert (imported.new, second.import_votes(path).number, len(second.votes())) == (6, None, 6 * (what == "votes"))
    assert (second.undo_import(imported.number).kept, said(second), len(second.votes())) == (0, [], 0)


def test_texts_come_in_rows_beside_votes_and_with_the_owners_labels(create):
    project = create(**WHY)
    rows = [("i000", "Ann", "label", "bad"), ("i000", "ann ", "why", "Rude"), ("i001", "bob", "why", "Slow")]
    project.import_votes(pd.DataFrame(rows, columns=["item", "labeler", "question", "label"]))
    project.import_votes(pd.DataFrame({"item": ["i002"], "label": "bad", "Why": "Wrong"}), trusted=True)
    assert said(project) == [["Ann", "Rude"], ["bob", "Slow"], ["", "Wrong"]]
    later = project.import_votes(pd.DataFrame({"item": ["i001"], "labeler": "bob", "why": "Very slow"}))
    project.undo_import(later.number)
    assert ["bob", "Slow"] in said(project)
    with pytest.raises(InputError, match="unknown items 'nowhere'"):
        project.import_votes(pd.DataFrame({"item": ["nowhere"], "labeler": "bob", "why": "Lost"}))


def test_a_machines_reasons_in_an_export_are_passed_over(create):
    rows = [("i000", "ann", "why", "Rude", "crowd"), ("i000", "judge", "reason", "Curt", "machine")]
    (project := create(**WHY)).import_votes(
        pd.DataFrame(rows, columns=["item", "labeler", "question", "text", "source"])
    )
    assert said(project) == [["ann", "Rude"]]


def test_an_import_leaves_a_text_that_was_written_here(create):
    send = one_lease(project := create(written=["why"]))
    send({"label": "bad", "why": "Mine"})
    project.import_votes(project.written_answers().assign(text="Another"))
    assert said(project) == [["ann", "Mine"]]


def test_texts_are_searched_grouped_and_made_a_class(create, database_url):
    project = create(**WHY, database=database_url, encoder=None)
    with_reasons(project)
    assert project.items("WORDY")["item"].sort_values().tolist() == ["i004", "i005"]
    groups = project.written_groups()
    assert [set(own["text"]) for _, own in groups.groupby("group")] == list(
        map(set, (REASONS[:4], REASONS[4:7], REASONS[7:]))
    )
    assert project.written_groups(search="language ann")["text"].tolist() == REASONS[7:]
    for number, name in [(1, "invented"), (2, "too long")]:
        assert project.class_from_group(groups[groups["group"] == number], name) == "kind of why"
    labels = project.labels("kind of why")
    assert labels["label"].tolist()[:7] == ["invented"] * 4 + ["too long"] * 3
    assert project.storage.questions[1].condition(project.storage.questions) == ("label", ["bad"])
    project.class_from_group(groups[groups["group"] == 3], "foreign", "label")
    assert project.labels("label").set_index("item").loc["i007", ["label", "source"]].tolist() == ["foreign", "owner"]


def test_groups_leave_out_an_open_audit_and_paused_labelers(create):
    with_reasons(project := create(**WHY))
    project.start_audit(5)
    audited = set(project.audit_items()) & set(texts(8)["item"])
    assert audited
    assert set(project.written_groups()["item"]) == set(texts(8)["item"]) - audited
    project.pause("ann")
    assert project.written_groups().empty


def test_a_backup_keeps_texts_and_a_fresh_copy_only_their_questions(create, tmp_path):
    with_reasons(project := create(**WHY))
    project.backup(path := tmp_path / "backup.zip")
    with (
        Project.restore(path, tmp_path / "whole") as whole,
        Project.restore(path, tmp_path / "new", votes=False) as new,
    ):
        assert said(whole) == said(project)
        assert (said(new), [own.name for own in new.storage.all_questions[1]]) == ([], ["why"])
