import pytest
from support.crew import join, labels_of, live_votes, names_by_key, table_of, vote_rightly

from crewlabel import InputError
from crewlabel.project.exchange.importing import import_votes
from crewlabel.project.labelers import labeling
from crewlabel.project.status import read_status
from crewlabel.store import leases
from crewlabel.worker.state import read_state


@pytest.fixture
def bring(tmp_path):
    def run(project, *lines, header="item,labeler,label"):
        (tmp_path / "votes.csv").write_text("\n".join([header, *lines]))
        return import_votes(project, [tmp_path / "votes.csv"])

    return run


def test_imported_votes_fill_the_cap_but_not_the_budget(make_project, bring):
    project = make_project(3, cap=1, budget=1)
    bring(project, "i000,old,cat", "i000,older,cat", "i001,old,dog")
    (ann,) = join(project, "ann")
    assert [names_by_key(project)[lease.key] for lease in labeling.claim(project, ann, 3).leases] == ["i002"]
    assert (read_status(project).votes, read_status(project).imported, len(live_votes(project))) == (3, 3, 3)
    assert read_state(project).present.tolist() == [False, False, True]


def test_a_second_import_adds_nothing_twice_and_can_correct(make_project, bring):
    project = make_project()
    assert bring(project, "i000,ann,cat", "i001,ann,cat").new == 2
    again = bring(project, "i000,ann,cat", "i001,ann,dog")
    assert (again.new, again.known, again.warnings) == (
        1,
        1,
        ["1 of the votes replace ones that were imported before."],
    )
    assert live_votes(project) == [("ann", "cat", True), ("ann", "dog", True)]


def test_what_is_passed_over_or_respelled_is_said(project_maker, bring):
    project = project_maker()
    warnings = bring(project, "i000,ann,dog", "i001,ann,", "i000, ann ,Cat ").warnings
    assert [warning[:24] for warning in warnings] == [
        "Lines 3 have no label, a",
        "Lines 2 give way to a la",
        "Read the label 'Cat ' as",
    ]
    assert live_votes(project) == [("ann", "cat", True)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("i999,bob,cat", "lines 3 have the unknown items 'i999'"),
        ("i001,bob,cow", "unknown labels 'cow'"),
        ("i001,,cat", "lines 3 lack"),
    ],
)
def test_a_failed_import_changes_nothing(make_project, bring, line, message):
    project = make_project()
    with pytest.raises(InputError, match=message):
        bring(project, "i000,ann,cat", line)
    assert (live_votes(project), read_status(project).labelers) == ([], [])


def test_a_vote_cast_in_the_project_outranks_an_imported_one(make_project, bring):
    project = make_project(1)
    (ann,) = join(project, "ann")
    with project.database.writing() as tx:
        (expired,) = leases.claim(tx, ann, 1, 0, 10).leases
    labeling.claim(project, *join(project, "bob"), 1)
    assert bring(project, "i000,ann,dog").new == 1
    assert labeling.submit(project, ann, expired.name, {"label": "cat"}).counted
    assert "Left out votes on 'i000'" in bring(project, "i000,ann,dog").warnings[0]
    assert live_votes(project) == [("ann", "cat", True)]


def test_exported_votes_give_the_same_labels_in_a_new_project(project_maker, tmp_path):
    first, second = project_maker(), project_maker()
    for labeler in join(first, "ann", "bob"):
        vote_rightly(first, labeler, 12)
    table_of(first, "votes").whole().to_csv(tmp_path / "votes.csv", index=False)
    import_votes(second, [tmp_path / "votes.csv"])
    ours, theirs = labels_of(first), labels_of(second)
    assert theirs["label"].equals(ours["label"])
    assert theirs["confidence"].to_numpy() == pytest.approx(ours["confidence"].to_numpy(), abs=1e-4)
