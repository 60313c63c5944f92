import re

import pytest
from playwright.sync_api import expect
from support.crew import eventually, live_votes, names_by_key

from crewlabel.project import exporting
from crewlabel.project.people import invite, owner_link, revoke
from crewlabel.web.server import serving

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}


@pytest.fixture
def project(project_maker):
    project = project_maker(12, photos=True)
    with serving(project, trainer=False):
        yield project


def link(project, name):
    return invite(project, [name])[0].link


def shown(page):
    """The key of the item on the page, once there is one."""
    expect(page.locator("#stage")).to_have_attribute("data-key", re.compile("."))
    return page.locator("#stage").get_attribute("data-key")


def press(page, key):
    item = shown(page)
    page.keyboard.press(key)
    return item


def labels_by_key(project, labeler):
    keys = {name: key for key, name in names_by_key(project).items()}
    votes = exporting.live_votes(project).query("labeler == @labeler")
    return dict(zip(votes["item"].map(keys), votes["label"], strict=True))


def test_two_labelers_vote_undo_and_reload_and_the_owner_sees_it(visit, project_maker):
    project = project_maker(12, photos=True)
    with serving(project):
        owner = visit(owner_link(project))
        expect(owner.get_by_text("Nobody is invited yet")).to_be_visible()
        ann, bob = visit(link(project, "ann")), visit(link(project, "<b>bob</b>"), **PHONE)

        first, second = press(ann, "1"), press(ann, "1")
        ann.keyboard.press("u")
        assert shown(ann) == second
        eventually(lambda: labels_by_key(project, "ann") == {first: "cat"})
        ann.reload()
        assert press(ann, "2") == second
        third = shown(ann)
        eventually(lambda: labels_by_key(project, "ann") == {first: "cat", second: "dog"})
        ann.reload()
        assert shown(ann) == third
        expect(ann.locator("#count")).to_have_text("2 votes")

        bobs = shown(bob)
        bob.get_by_role("button", name="cat").tap()
        eventually(lambda: labels_by_key(project, "<b>bob</b>"))
        bob.reload()
        bob.get_by_role("button", name="Undo").tap()
        assert shown(bob) == bobs
        bob.get_by_role("button", name="bird").tap()
        eventually(lambda: labels_by_key(project, "<b>bob</b>") == {bobs: "bird"})

        expect(owner.locator("#votes")).to_have_text("3")
        rows = [re.compile(r"ann\s+2\s+\d+%"), re.compile(r"<b>bob</b>\s+1\s+\d+%")]
        expect(owner.locator("#labelers tbody tr")).to_have_text(rows)


def test_votes_cast_offline_arrive_when_the_network_is_back(visit, project):
    page = visit(link(project, "ann"))
    page.wait_for_load_state("networkidle")
    page.context.set_offline(True)
    cast = {press(page, "2"): "dog" for _ in range(4)}  # the next items were loaded ahead
    expect(page.locator("#notice")).to_have_text("No connection: 4 votes to send")
    assert live_votes(project) == []
    page.context.set_offline(False)
    eventually(lambda: labels_by_key(project, "ann") == cast)
    assert shown(page) not in cast
    expect(page.locator("#notice")).to_be_empty()


def test_an_unsent_vote_survives_closing_the_tab(visit, project):
    page = visit(address := link(project, "ann"))
    shown(page)
    page.context.set_offline(True)
    item = press(page, "3")
    expect(page.locator("#notice")).to_contain_text("1 vote to send")
    page.close()
    page.context.set_offline(False)
    assert live_votes(project) == []
    again = page.context.new_page()
    again.goto(address)
    assert shown(again) != item
    eventually(lambda: labels_by_key(project, "ann") == {item: "bird"})
    expect(again.locator("#count")).to_have_text("1 vote")


def test_skipping_a_broken_photo_and_finishing(visit, project, tmp_path):
    (tmp_path / "photos/i003.jpg").unlink()
    page = visit(link(project, "ann"))
    for _ in range(12):
        expect(page.locator("#skip")).to_be_enabled()
        page.keyboard.press("s" if "cannot be shown" in page.locator("#stage").inner_text() else "1")
    expect(page.locator("#stage")).to_have_text("All done. Thank you!")
    assert len(live_votes(project)) == 11


def test_a_held_key_answers_once_and_a_revoked_labeler_is_told(visit, project):
    page = visit(link(project, "ann"))
    page.wait_for_load_state("networkidle")
    for _ in range(3):
        page.keyboard.down("1")
    page.keyboard.up("1")
    expect(page.locator("#count")).to_have_text("1 vote")
    eventually(lambda: live_votes(project))
    revoke(project, ["ann"])
    page.keyboard.press("1")
    expect(page.locator("#stage")).to_contain_text("no longer valid")


def test_the_page_fits_a_phone(visit, project):
    page = visit(link(project, "ann"), **PHONE)
    shown(page)
    assert page.locator("#stage img").bounding_box()["height"] > 400
    for button in page.get_by_role("button").all():
        expect(button).to_be_in_viewport(ratio=1)
        assert button.bounding_box()["height"] >= 44


def test_two_links_in_one_browser_keep_their_votes_apart(visit, project):
    ann = visit(link(project, "ann"))
    bob = ann.context.new_page()
    bob.goto(link(project, "bob"))
    anns, bobs = {press(ann, "1"): "cat" for _ in range(6)}, {press(bob, "2"): "dog"}
    eventually(lambda: (labels_by_key(project, "ann"), labels_by_key(project, "bob")) == (anns, bobs))


def test_the_later_of_two_tabs_wins(visit, project):
    first = visit(address := link(project, "ann"))
    second = first.context.new_page()
    second.goto(address)
    item = shown(second)
    assert shown(first) == item
    for key in "1u1":
        press(first, key)
    eventually(lambda: labels_by_key(project, "ann") == {item: "cat"})
    press(second, "3")
    eventually(lambda: labels_by_key(project, "ann") == {item: "bird"})


def test_a_double_click_and_a_held_enter_answer_once(visit, project):
    page = visit(link(project, "ann"))
    page.wait_for_load_state("networkidle")
    page.clock.set_fixed_time(page.evaluate("Date.now()") / 1000)  # however slow this machine's clicks are
    page.get_by_role("button", name="cat").dblclick()
    for _ in range(3):
        page.keyboard.down("Enter")
    expect(page.locator("#count")).to_have_text("2 votes")
