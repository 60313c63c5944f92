"""Trying, adopting and dropping a language model's new instructions, and what counts in its score."""

import pytest
from support.chat_server import DROP, item_in, rightly, verdict
from support.data import CLASSES, texts, true_class

from crewlabel import InputError, Project

NAMES = texts(40)["item"].tolist()
CALL = 0.00028


def answer(request):
    return rightly(request) if "Look" in request["messages"][0]["content"] else verdict("cat")


@pytest.fixture
def project(tmp_path, endpoint):
    endpoint.answer = answer
    with Project.create(tmp_path / "job", texts(40), CLASSES, encoder="none", on_warning=lambda _: None) as made:
        made.settings(instructions="Guess.")
        made.add_machine("gpt", llm="tiny", endpoint="mock", prices=(2, 10))
        yield made


def decide(project, names):
    project.decide({name: true_class(name) for name in names})


def said(project):
    return project.labels(machines=True).set_index("item")["machine_gpt"].dropna().to_dict()


def test_a_draft_is_compared_on_decided_items_and_changes_nothing_until_it_is_adopted(project, endpoint):
    decide(project, NAMES[:12])
    asked = said(project).keys() | NAMES[:12]
    versions = project.try_instructions("gpt", "Look closely.")
    (score,) = versions.scores
    assert (versions.current, versions.draft) == ("Guess.", "Look closely.")
    assert (score.items, score.current, score.draft, score.mended, score.broken, score.is_clear) == (
        12,
        4,
        12,
        8,
        0,
        True,
    )
    changed = {own.draft.item.name: (own.current.label, own.draft.label) for own in versions.changes}
    assert changed == {name: ("cat", true_class(name)) for name in NAMES[:12] if true_class(name) != "cat"}
    assert said(project) == dict.fromkeys(asked, "cat")
    assert project.try_instructions("gpt", "Look closely.") == versions
    assert len(endpoint.requests) == len(asked) + 12

    project.adopt_instructions("gpt")
    status = project.run_machine("gpt")
    assert said(project) == {name: true_class(name) if name in NAMES[:12] else "cat" for name in asked}
    assert (status.usage.asked, status.usage.limit, status.outdated) == (len(asked), len(asked), len(asked) - 12)
    assert status.usage.cost == pytest.approx((len(asked) + 12) * CALL)

    status = project.run_machine("gpt", 40, again="outdated")
    assert said(project) == {name: true_class(name) for name in NAMES}
    assert (status.outdated, status.usage.cost) == (0, pytest.approx(len(endpoint.requests) * CALL))
    assert len(endpoint.requests) == len(asked) + 40
    assert project.settings().instructions == "Guess."


def test_a_dropped_draft_leaves_only_its_cost(project, endpoint):
    before = said(project)
    decide(project, list(before)[:5])
    project.try_instructions("gpt", "Look closely.", 3)
    project.drop_instructions("gpt")
    versions = project.compare_instructions("gpt")
    assert (versions.current, versions.draft, versions.scores, said(project)) == ("Guess.", None, [], before)
    assert project.run_machine("gpt").usage.cost == pytest.approx(23 * CALL)
    with pytest.raises(InputError, match="has no new instructions"):
        project.adopt_instructions("gpt")


def test_a_reply_to_a_draft_that_was_replaced_meanwhile_is_not_taken_for_the_new_one(project, endpoint):
    def replacing(request):
        if len(endpoint.requests) == 21:
            project.try_instructions("gpt", "Guess again.", wait=False)
        return answer(request)

    decide(project, [next(name for name in said(project) if true_class(name) != "cat")])
    endpoint.answer = replacing
    versions = project.try_instructions("gpt", "Look closely.")
    assert (versions.draft, versions.scores[0].draft, len(endpoint.requests)) == ("Guess again.", 0, 22)


@pytest.mark.parametrize("stop", [lambda own: own.run_machine("gpt", 20), lambda own: own.remove_machine("gpt")])
def test_asking_again_can_be_called_off_and_a_failure_leaves_the_earlier_answer(project, endpoint, stop):
    before = said(project)
    project.settings(instructions="Look closely.")
    assert project.run_machine("gpt", again="outdated", wait=False).waiting == 20
    stop(project)
    assert (project.add_machine("gpt", llm="tiny", endpoint="mock").outdated, len(endpoint.requests)) == (20, 20)
    endpoint.answer = lambda _: DROP
    assert project.run_machine("gpt", again="outdated").unanswered == 8
    assert said(project) == before


def test_examples_never_count_in_a_score_even_once_they_are_examples_no_more(project, endpoint):
    examples = [name for name in NAMES if true_class(name) == "cat" and name not in said(project)][:3]
    project.show_examples("cat", examples)
    project.decide({name: true_class(name) for name in NAMES}, sampled=True)
    project.add_machine("table", texts(40).assign(label="cat"))
    project.run_machine("gpt", 40)
    for _ in range(2):
        reports = project.machines().set_index("machine")
        assert reports[["items", "checked"]].to_numpy().tolist() == [[40, 37], [40, 40]]
        assert reports["accuracy"]["gpt"] == pytest.approx(11 / 37, abs=0.01)
        assert project.try_instructions("gpt", "Look closely.").scores[0].items == 37
        project.hide_examples("cat", examples)
    assert len({item_in(request) for request in endpoint.requests[40:]}) == 37


def test_the_items_of_an_open_audit_stay_hidden(project):
    decide(project, NAMES[:30])
    project.try_instructions("gpt", "Look closely.")
    project.decide(dict.fromkeys(NAMES[20:30]))
    project.start_audit(20)
    project.answer_audit({name: true_class(name) for name in NAMES[20:30]})
    versions = project.try_instructions("gpt", "Look closely.")
    assert versions.scores[0].items == versions.decided == 20
    shown = {own.draft.item.name for own in versions.changes} | set(project.machine_trial("gpt")["item"])
    assert set() < shown <= set(NAMES[:20])


def test_what_cannot_be_tried_is_refused_with_a_remedy(project, endpoint):
    project.add_machine("table", texts(3).assign(label="cat"))
    for arguments, message in [
        (("gpt", "Look."), "Label some in the queue"),
        (("gpt", " Guess.\r\n"), "Change them"),
        (("gpt", "a\0"), "ordinary text"),
        (("gpt", "Look.", 0), "1 to 1,000 items"),
        (("table", "Look."), "only for a language model"),
    ]:
        with pytest.raises(InputError, match=message):
            project.try_instructions(*arguments)
    assert (project.compare_instructions("gpt").draft, len(endpoint.requests)) == (None, 20)
