import pytest
from support.crew import add_items, join, labels_of, table_of, vote_rightly, worker_of
from support.data import true_class, write_items

from crewlabel.errors import InputError
from crewlabel.project.exchange.importing import read_audit_answers
from crewlabel.project.labelers import labeling
from crewlabel.project.review import auditing, gallery
from crewlabel.project.review.decisions import set_removed
from crewlabel.project.review.review_queue import count_unreviewed
from crewlabel.project.settings.changing import change_settings, stop
from crewlabel.project.settings.classes import add_class
from crewlabel.project.status import read_status


def voted(project):
    vote_rightly(project, join(project, "ann")[0], 40)
    return project


def sampled(project):
    return [item.name for item, _ in auditing.open_sample(project)]


def answer(project, names, label=true_class):
    return auditing.answer_audit(project, {name: {"label": label(name)} for name in names})


def test_an_audit_scores_frozen_labels_and_only_it_meets_the_target(make_project):
    project = voted(make_project(300, settings={"target": "0.8"}))
    before = labels_of(project)
    assert read_status(project).target == "audit"
    auditing.start_audit(project, worker_of(project), 100)
    names = sampled(project)
    assert answer(project, names[:-1]).scores == []
    assert labels_of(project).equals(before)
    vote_rightly(project, join(project, "bob")[0], 20)

    (score,) = answer(project, names[-1:]).scores
    right = before["label"] == before["item"].map(true_class)
    assert (score.overall.right, score.overall.size) == (right[before["item"].isin(names)].sum(), 100)
    assert 0.8 < score.bound == score.overall.low < score.overall.high
    assert {name: own.items for name, own in score.classes.items()} == before["label"].value_counts().to_dict()
    assert sum(own.right for own in score.classes.values()) == score.overall.right
    assert (read_status(project).target, read_status(project).stopped) == ("met", "target")
    assert table_of(project, "labels", audit=1).whole().equals(before)
    assert set(labels_of(project).query("source == 'owner'")["item"]) == set(names)


def test_a_repeat_has_a_fresh_sample_and_a_stricter_bound_even_after_giving_up(project_maker):
    project = voted(project_maker(300, settings={"target": "0.99"}))
    auditing.start_audit(project, worker_of(project), 50)
    auditing.abandon_audit(project)  # without an answer, it was no try
    assert auditing.start_audit(project, worker_of(project), 50).number == 1
    first = sampled(project)[:40]
    answer(project, first)
    auditing.abandon_audit(project)
    auditing.start_audit(project, worker_of(project), 200)
    assert not set(first) & set(sampled(project))
    second = answer(project, sampled(project), lambda name: "cat")
    assert (second.number, second.scores[0].bound < second.scores[0].overall.low) == (2, True)
    assert (read_status(project).target != "met", read_status(project).stopped) == (True, None)


def test_an_open_audit_is_blind_and_guarded(project_maker):
    project = project_maker(60)
    with pytest.raises(InputError, match="Nobody has voted"):
        auditing.start_audit(project, worker_of(project), 5)
    auditing.start_audit(voted(project), worker_of(project), 20)
    shown = {tile.item.name for tile in gallery.browse(project, gallery.Filter())[1]}
    assert (len(shown), shown & set(sampled(project)), count_unreviewed(project).waiting) == (40, set(), 40)
    for refused, message in [
        (lambda: table_of(project, "labels", audit=0), "no audit 0"),
        (lambda: auditing.start_audit(project, worker_of(project), 5), "still open"),
        (lambda: auditing.start_audit(project, worker_of(project), 61), "1 or more of the 60"),
        (lambda: add_class(project, None, "fish"), "needs the classes as they are"),
        (lambda: answer(project, shown), "not in audit 1's sample"),
    ]:
        with pytest.raises(InputError, match=message):
            refused()


def test_answers_from_a_table_and_cant_tell_counts_against_the_label(project_maker, tmp_path):
    project, path = voted(project_maker(45)), tmp_path / "sample.csv"
    labels = labels_of(project).set_index("item")["label"]
    auditing.start_audit(project, worker_of(project), 3)
    first, second, third = sampled(project)
    path.write_text(f"item,label\n{first},{labels[first].upper()}\n{second},?\n{third},\n")
    assert auditing.answer_audit(project, read_audit_answers(project, path)).answered == 2
    assert answer(project, [third], labels.get).scores[0].overall.right == 2
    assert (labels_of(project)["source"] == "owner").sum() == 2


def test_new_items_need_a_new_audit(project_maker, tmp_path):
    project = voted(project_maker(60, settings={"target": "0.5"}))
    auditing.start_audit(project, worker_of(project), 40)
    answer(project, sampled(project))
    assert (read_status(project).target, auditing.advise(project).size) == ("met", 20)
    add_items(project, *write_items(tmp_path / "more", 90, first=60))
    status = read_status(project)
    assert (status.target, status.stopped, status.audits[0].outdated) == ("audit", None, True)


def confirmed(project):
    auditing.start_audit(voted(project), worker_of(project), 100)
    answer(project, sampled(project))
    assert target_and_stop(project) == ("met", "target")
    return project


def target_and_stop(project):
    status = read_status(project)
    return status.target if status.target == "met" else "not met", status.stopped


def test_the_status_and_the_stop_follow_the_present_target(make_project):
    project = confirmed(make_project(300, settings={"target": "0.7"}))
    for target, expected in [("0.999", ("not met", None)), ("0.7", ("met", "target")), ("", ("not met", None))]:
        change_settings(project, {"target": target})
        assert target_and_stop(project) == expected
    assert labeling.claim(project, *join(project, "bob"), 1).state == "working"
    stop(project)
    for target in ("0.7", "0.999"):
        change_settings(project, {"target": target})
        assert read_status(project).stopped == "owner"


def test_a_later_audit_that_measures_less_takes_the_confirmation_back(project_maker):
    project = confirmed(project_maker(300, settings={"target": "0.7"}))
    labels = labels_of(project).set_index("item")["label"]
    auditing.start_audit(project, worker_of(project), 3)
    answer(project, sampled(project), labels.get)  # too small to confirm anything, and no evidence against it
    assert target_and_stop(project) == ("met", "target")
    auditing.start_audit(project, worker_of(project), 60)
    answer(project, sampled(project), lambda name: "cat")
    assert target_and_stop(project) == ("not met", None)


def test_an_audit_stands_when_an_item_is_removed_and_put_back_but_not_for_one_that_it_never_saw(project_maker):
    project = voted(project_maker(300, settings={"target": "0.7"}))
    set_removed(project, ["i001"], removed=True)
    auditing.start_audit(project, worker_of(project), 100)
    for name in (sampled(project)[0], "i002"):
        set_removed(project, [name], removed=True)
        set_removed(project, [name], removed=False)
        if sampled(project):
            answer(project, sampled(project))
        assert target_and_stop(project) == ("met", "target")
    set_removed(project, ["i001"], removed=False)
    assert target_and_stop(project) == ("not met", None)
