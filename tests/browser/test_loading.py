import pytest
from playwright.sync_api import expect
from support.crew import crowd_with_a_contrarian, labels_of
from support.pages import link, slow_down

from crewlabel.project.labelers.invitations import owner_link
from crewlabel.web.server import serving


@pytest.mark.parametrize(
    ("path", "button", "outcome"),
    [
        ("", "Grid", "#stage .grid"),
        ("/settings", "Save", "#outcome p"),
        ("/queue/answer", "Can't tell", "#undo:enabled"),
    ],
)
@pytest.mark.slow
def test_a_button_works_as_soon_as_it_is_shown_on_a_slow_network(visit, project_maker, path, button, outcome):
    project = project_maker(90, photos=True)
    crowd_with_a_contrarian(project)
    labels_of(project)
    with serving(project, worker=False):
        page = visit(owner_link(project) if path else link(project, "ann"))
        slow_down(page)
        page.goto(page.url + path, wait_until="commit")
        page.get_by_role("button", name=button).first.click()
        expect(page.locator(outcome)).to_be_visible()
