import pytest
from playwright.sync_api import expect
from support.pages import link, shown

from crewlabel.project.labelers.invitations import owner_link
from crewlabel.project.status import read_status

pytestmark = pytest.mark.slow


def test_while_the_photos_are_away_labelers_wait_the_owner_is_told_and_no_item_is_blamed(
    visit, served, tmp_path, caplog
):
    project = served(12, photos=True)
    (tmp_path / "photos").rename(tmp_path / "moved")
    ann, owner = visit(link(project, "ann")), visit(owner_link(project))
    expect(ann.locator("#stage")).to_contain_text("That is not your fault")
    expect(ann.get_by_role("button", name="Broken")).to_be_disabled()
    expect(owner.locator(".problem")).to_contain_text(f"The files in {tmp_path / 'photos'} cannot be opened")
    (tmp_path / "moved").rename(tmp_path / "photos")
    shown(ann)
    expect(owner.locator(".problem")).to_have_count(0)
    assert (read_status(project).reported_broken, caplog.text.count("cannot be opened")) == (0, 1)
