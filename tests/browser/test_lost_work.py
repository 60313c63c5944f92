"""Nothing that a labeler has finished goes uncounted, or is overwritten, through the page's own doing."""

import pytest
from playwright.sync_api import expect
from support.crew import eventually, join, let_leases_expire, live_votes, pay_of, vote_rightly
from support.pages import labels_by_key, link, press, shown, wait_until_sent

from crewlabel.project.labelers.crowd_link import open_link

pytestmark = pytest.mark.slow


def participant(visit, project):
    page = visit(f"{open_link(project)}?PROLIFIC_PID=p1")
    page.get_by_role("button", name="Start as p1").click()
    shown(page)
    page.wait_for_load_state("networkidle")
    return page


def finish(page):
    """Answer whatever comes until the end, and return how many that were."""
    for count in range(20):
        expect(page.locator("#completion, [data-answer=cat]:enabled")).to_be_visible()
        if page.locator("#completion").count():
            return count
        page.keyboard.press("1")
        wait_until_sent(page)
    raise AssertionError("The work has no end.")


@pytest.mark.parametrize("limit", ["quota", "budget"])
@pytest.mark.parametrize("offline", [True, False], ids=["no network", "a break"])
def test_answers_given_after_the_leases_expired_are_paid(visit, served, limit, offline):
    project = served(300, settings={limit: "5"})
    page = participant(visit, project)
    page.context.set_offline(offline)
    let_leases_expire(project)
    for _ in range(4):
        press(page, "1")
    page.context.set_offline(False)
    wait_until_sent(page)
    assert finish(page) == 1
    assert live_votes(project) == [("p1", "cat", True)] * 5


def test_an_undone_skip_is_paid_and_nothing_is_asked_beyond_the_quota(visit, served):
    project = served(300, settings={"quota": "2"})
    page = participant(visit, project)
    with page.expect_request_finished(lambda request: "/items/" in request.url):  # another item has taken its place
        skipped = press(page, "s")
    page.keyboard.press("u")
    assert press(page, "2") == skipped
    wait_until_sent(page)
    assert finish(page) == 1
    assert live_votes(project) == [("p1", "dog", True), ("p1", "cat", True)]


def test_when_others_have_spent_the_budget_the_work_shows_as_late_and_no_more_is_asked(visit, served):
    project = served(300, budget=4)
    page = participant(visit, project)
    let_leases_expire(project)
    vote_rightly(project, *join(project, "bob"), 4)
    press(page, "1")
    expect(page.locator("#completion")).to_be_visible()
    expect(page.locator("#notice")).to_contain_text("too late to count")
    assert pay_of(project)[["labeler", "votes", "late_votes"]].to_numpy().tolist() == [
        ["p1", 0, 1],
        ["bob", 4, 0],
    ]


def test_two_tabs_go_through_the_items_together(visit, served):
    project = served(12)
    first = visit(address := link(project, "ann"))
    (second := first.context.new_page()).goto(address)
    assert shown(first) == shown(second)
    cast = {}
    for page, other, key, label in [(first, second, "1", "cat"), (second, first, "2", "dog")] * 3:
        cast[item := press(page, key)] = label
        expect(other.locator("#stage")).not_to_have_attribute("data-key", item)
    eventually(lambda: labels_by_key(project, "ann") == cast)
    assert len(cast) == 6
    for page in (first, second):
        expect(page.locator("#count")).to_have_text("6 votes")


@pytest.mark.parametrize("key", ["2", "s"])
def test_another_device_neither_overwrites_nor_erases_an_answer(visit, served, key):
    project = served(12)
    laptop, phone = visit(address := link(project, "ann")), visit(address)
    item = shown(phone)
    cast = {press(laptop, "1"): "cat" for _ in range(3)}
    wait_until_sent(laptop)
    assert press(phone, key) == item
    expect(phone.locator("#notice")).to_contain_text("The first answer stands")
    eventually(lambda: shown(phone) not in cast)
    assert labels_by_key(project, "ann") == cast


def test_a_slow_reply_does_not_bring_an_answered_item_back(visit, served):
    project = served(12)
    page = visit(address := link(project, "ann"))
    shown(page)
    page.context.set_offline(True)
    item = press(page, "1")
    page.close()
    page.context.set_offline(False)
    again, held = page.context.new_page(), []
    again.route(lambda url: "/leases" in url, lambda route: held.append(route) if len(held) < 2 else route.continue_())
    again.goto(address)
    eventually(lambda: again.evaluate("1") and len(held) == 2)
    claim, vote = sorted(held, key=lambda route: route.request.method)
    reply = claim.fetch()  # from before the vote, and delivered after it
    vote.continue_()
    wait_until_sent(again)
    claim.fulfill(response=reply)
    assert shown(again) != item
