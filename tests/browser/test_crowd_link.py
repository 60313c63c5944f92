"""The open link never ends in a dead end."""

import pytest
from playwright.sync_api import expect
from support.crew import sign_up
from support.pages import shown, slow_down

from crewlabel.project.labelers import crowd_link
from crewlabel.project.status import read_status

pytestmark = pytest.mark.slow


def type_id(page, participant):
    page.get_by_label("Your participant id").fill(participant)
    page.keyboard.press("Enter")


def test_a_double_click_on_start_signs_up_once_and_starts(visit, served):
    project = served(12)
    page = visit(f"{crowd_link.open_link(project)}?PROLIFIC_PID=p1")
    slow_down(page)
    # From within the page, since Playwright would wait for the first click's navigation.
    page.get_by_role("button", name="Start as p1").evaluate(
        "(each) => (each.click(), setTimeout(() => each.click(), 120))"
    )
    shown(page)
    assert [person.labeler for person in read_status(project).labelers] == ["p1"]


def test_a_sign_up_whose_reply_is_lost_can_be_sent_again(visit, served):
    project = served(12)
    page = visit(address := f"{crowd_link.open_link(project)}?PROLIFIC_PID=p1")
    cookies = page.context.cookies()
    page.get_by_role("button", name="Start as p1").click()
    shown(page)
    page.context.clear_cookies()
    page.context.add_cookies(cookies)
    page.goto(address)
    shown(page)


def test_an_unfilled_or_taken_id_can_be_typed(visit, served):
    project = served(12)
    sign_up(project, "p1")
    page = visit(crowd_link.open_link(project) + "?PROLIFIC_PID={{%PROLIFIC_PID%}}")
    expect(page.get_by_role("alert")).to_contain_text("Copy your id from the site that sent you")
    type_id(page, "P1")
    expect(page.get_by_role("alert")).to_contain_text("ask the project's owner for a new link")
    type_id(page, "p2")
    page.get_by_role("button", name="Start as p2").click()
    shown(page)


def test_a_closed_link_lets_those_who_started_type_their_id_and_nobody_else_in(visit, served):
    project = served(12, settings={"instructions": "For participants only."})
    page = visit(f"{(address := crowd_link.open_link(project))}?PROLIFIC_PID=p1")
    page.get_by_role("button", name="Start as p1").click()
    shown(page)
    crowd_link.close_link(project)
    page.goto(address)
    stranger = visit(address)
    for each in (page, stranger):
        expect(each.get_by_role("alert")).to_contain_text("This link is closed")
        type_id(each, "p1")
    shown(page)
    stranger.wait_for_url("**=p1")
    expect(stranger.get_by_role("alert")).to_contain_text("return the job")
    assert "participants only" not in stranger.content()
