"""A browser shows no item without asking the server, since the right to see it may have ended."""

from crewlabel.project.labelers.invitations import revoke_owner_links


def test_no_item_is_kept_and_a_kept_thumbnail_needs_the_right_to_see_it(serve, project_maker):
    site = serve(project_maker(3, photos=True), worker=None)
    labeler, owner = site.labeler("ann"), site.owner()
    lease = labeler.post("/api/v1/leases").json()["leases"][0]
    owners_url = f"/owner/items/{lease['key']}"
    replies = [labeler.get(lease["url"]), labeler.get(f"{lease['url']}/zoomed"), owner.get(owners_url)]
    assert [reply.raise_for_status().headers["Cache-Control"] for reply in replies] == ["no-store"] * 3

    thumbnail = owner.get(f"{owners_url}?small=1")
    assert "no-cache" in thumbnail.headers["Cache-Control"]
    kept = {"If-None-Match": thumbnail.headers["ETag"]}
    assert owner.get(f"{owners_url}?small=1", headers=kept).status_code == 304
    revoke_owner_links(site.project)
    assert owner.get(f"{owners_url}?small=1", headers=kept).status_code == 401
