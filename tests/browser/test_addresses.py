"""The pages under other names than localhost: directly over HTTP, and behind nginx."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from support.crew import eventually, labels_of, live_votes
from support.nginx import nginx
from support.pages import go, link, press, shown
from support.ports import free_port
from support.servers import serving_on_demand

from crewlabel import InputError, Project
from crewlabel.project.labelers.invitations import owner_link
from crewlabel.project.status import read_status
from crewlabel.web.server import serving

pytestmark = pytest.mark.slow


@contextmanager
def other_site(folder, page):
    (folder / "index.html").write_text(page)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def test_over_plain_http_our_pages_act_and_a_page_on_another_port_cannot(visit, project_maker, tmp_path):
    project, port = project_maker(12), free_port()
    address = f"http://my-machine.test:{port}"
    form = f'<form method="post" action="{address}/api/v1/stop"><button>Go</button></form>'
    with serving(project, port=port, public_url=address, worker=False), other_site(tmp_path, form) as other_port:
        owner = visit(owner_link(project))
        owner.goto(f"http://my-machine.test:{other_port}")
        with owner.expect_response("**/stop") as reply:
            owner.get_by_role("button", name="Go").click()
        assert "sec-fetch-site" not in reply.value.request.all_headers()
        assert (reply.value.status, read_status(project).stopped) == (403, None)

        press(visit(link(project, "ann")), "1")
        eventually(lambda: live_votes(project))
        owner.goto(f"{address}/owner")
        owner.get_by_role("button", name="Stop the work").click()
        expect(owner.locator("#stopped")).to_be_visible()


def test_behind_nginx_the_job_works_and_its_refusals_are_named(visit, project_maker, tmp_path):
    project, port, upstream = project_maker(12, photos=True), free_port(), free_port()
    server = partial(serving, project, port=upstream, public_url=f"https://label.test:{port}", worker=False)
    (tmp_path / "large.csv").write_text("item,labeler,label\n" + "i000.jpg,bob,cat\n" * 20_000)
    (tmp_path / "small.csv").write_text("item,labeler,label\ni000.jpg,bob,cat\n")

    def send(name):
        expect(owner.locator("#dropzone")).to_be_visible()
        owner.locator("#pick-files").set_input_files(tmp_path / name)

    with nginx(tmp_path / "nginx", port, upstream, {"client_max_body_size 1g": "client_max_body_size 100k"}):
        with server():
            owner, ann = (visit(each, ignore_https_errors=True) for each in (owner_link(project), link(project, "ann")))
            assert all(cookie["secure"] for cookie in ann.context.cookies())
            shown(ann)
            go(owner, "Import")
            owner.get_by_role("link", name="Votes").click()
            send("large.csv")
            expect(owner.locator("#notice")).to_contain_text("refused this as too large (413")
        send("small.csv")
        expect(owner.locator("#notice")).to_contain_text("the server behind it is down (502")
        press(ann, "1")
        expect(ann.locator("#notice")).to_have_text("The server is not available (error 502): 1 vote to send")
        with server():
            send("small.csv")
            owner.get_by_role("button", name="Import", exact=True).click()
            expect(owner.locator("#outcome")).to_contain_text("Imported 1 vote")
            expect(ann.locator("#notice")).to_be_empty()
    assert sorted(live_votes(project)) == [("ann", "cat", True), ("bob", "cat", True)]


@pytest.mark.parametrize("passed_to", ["http://crewlabel", "http://crewlabel/"], ids=["path kept", "path taken off"])
def test_the_job_works_under_a_sub_path(visit, project_maker, tmp_path, passed_to):
    project, port, upstream = project_maker(12, photos=True), free_port(), free_port()
    public, strays = f"https://label.test:{port}/labels/", []
    changes = {"location / {": "location /labels/ {", "proxy_pass http://crewlabel;": f"proxy_pass {passed_to};"}

    def watched(address):
        page = visit(address, ignore_https_errors=True)
        page.on("response", lambda reply: reply.status >= 400 and strays.append(reply.url))
        return page

    with (
        nginx(tmp_path / "nginx", port, upstream, changes),
        serving_on_demand(project, port=upstream, public_url=public) as server,
    ):
        ann, owner = watched(link(project, "ann")), watched(owner_link(project))
        assert {cookie["path"] for cookie in ann.context.cookies()} == {"/labels"}
        press(ann, "1")
        eventually(lambda: live_votes(project))
        with Project.connect(server.url, owner_link(project)) as direct:  # past the proxy, without the path
            assert direct.invite("bob")["link"][0].startswith(f"{public}join/")
            direct.refit()
        for name in ("People", "Items", "Settings", "Import", "Download", "Queue"):
            go(owner, name)
            expect(owner.locator(".sidebar [aria-current=page]")).to_have_text(name)
            addresses = owner.evaluate("[...document.querySelectorAll('[href], [src]')].map(e => e.href ?? e.src)")
            assert [each for each in addresses if not each.startswith((public, "blob:"))] == []
        owner.get_by_role("link", name="Answer items").click()
        expect(owner.locator("#stage img")).to_be_visible()
        owner.keyboard.press("1")
        eventually(lambda: "owner" in set(labels_of(project)["source"]))
    assert strays == []


@pytest.mark.parametrize("path", ["/owner", "/api/x", "/a b", "/a/../b", "/labels?x=1"])
def test_a_sub_path_that_cannot_work_is_refused(project_maker, path):
    with (
        pytest.raises(InputError, match="/labels/"),
        serving(project_maker(3), public_url=f"https://example.org{path}"),
    ):
        pass
