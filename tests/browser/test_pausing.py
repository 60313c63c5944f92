import pytest
from playwright.sync_api import expect
from support.crew import crowd_with_a_contrarian, labels_of

from crewlabel.project.labelers.invitations import invite, owner_link
from crewlabel.web.server import serving

pytestmark = pytest.mark.slow

LOADED = "images => images.length > 2 && images.every(image => image.naturalWidth > 0)"


def test_the_owner_weighs_the_evidence_resumes_and_pauses_again(visit, project_maker):
    project = project_maker(90, photos=True)
    crowd_with_a_contrarian(project)
    labels_of(project)
    with serving(project, worker=False):
        bad = visit(invite(project, ["bad"])[0].link)
        expect(bad.locator("#stage")).to_contain_text("Thank you for your work. It is paused")
        expect(bad.locator("#count")).to_have_text("20 votes")

        owner = visit(owner_link(project), viewport={"width": 1100, "height": 1600})
        owner.locator("#attention").get_by_role("link", name="bad").click()
        expect(owner.locator("#changes")).to_contain_text("Paused by the test after 20 votes")
        expect(owner.locator("#confusion tbody tr")).to_have_count(3)
        owner.wait_for_load_state("networkidle")
        assert owner.locator("img").evaluate_all(LOADED)

        owner.get_by_role("button", name="Resume bad").click()
        expect(owner.locator("#status")).to_have_text("Active")
        bad.reload()
        expect(bad.locator("#stage img")).to_be_visible()
        owner.get_by_role("link", name="Overview").click()
        owner.get_by_role("button", name="Pause bad").click()
        expect(owner.locator("#attention")).to_contain_text("bad (paused)")
        bad.keyboard.press("1")
        expect(bad.locator("#stage")).to_contain_text("It is paused")
        expect(bad.locator("#count")).to_have_text("21 votes")
