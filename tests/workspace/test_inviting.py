"""A role goes to the person who is meant, and a list of names is applied whole or not at all."""

import pytest
from support.workspaces import PASSWORD

from crewlabel.workspace.members import read_members


@pytest.fixture
def owners(office):
    """The owners of the projects a and b."""
    return [office.member(office.project(name), f"owner of {name}", "owner") for name in "ab"]


def give(client, project, names, role):
    return client.post(f"/p/{project}/api/v1/project/members", json={"names": names, "role": role})


def link_for(client, project, name, role):
    return give(client, project, [name], role).raise_for_status().json()[0]["link"]


def accept(client, link):
    return client.post("/api/v1/accept", json={"token": link.rpartition("/")[2]})


def roles(office, project):
    return {member.account.name: member.role for member in read_members(office.workspace, project)}


def test_a_name_that_another_team_uses_gives_that_person_nothing(any_office):
    office = any_office
    olga, bert = (office.member(office.project(name), f"owner of {name}", "owner") for name in "ab")
    other_sam = office.accept(link_for(olga, "a", "sam", "labeler"))
    first_link = office.client(bert.post("/p/b/api/v1/invite", json={"labelers": ["Sam"]}).json()[0]["token"])
    link = link_for(bert, "b", "Sam", "reviewer")
    assert other_sam.get("/p/b/owner").status_code == 404
    assert "once they use their link" in bert.get("/p/b/owner/people").text

    body = {"token": link[-40:], "name": "SAM", "password": PASSWORD}
    assert "There is an account" in office.client().post("/api/v1/welcome", json=body).text
    sam = office.accept(link, "Sam Smith")
    assert [each.get("/p/b/owner").status_code for each in (sam, other_sam)] == [200, 404]
    assert accept(other_sam, link).status_code == 404

    give(bert, "b", ["Sam Smith"], None).raise_for_status()
    assert first_link.post("/p/b/api/v1/leases").status_code == 401


def test_the_same_person_joins_another_team_with_the_account_that_they_have(office, owners):
    olga, bert = owners
    sam = office.accept(link_for(olga, "a", "sam", "labeler"))
    link = link_for(bert, "b", "sam", "labeler")
    assert "has a link already" in give(bert, "b", ["sam"], "reviewer").text
    accept(sam, link).raise_for_status()
    assert (roles(office, "a")["sam"], roles(office, "b")["sam"]) == ("labeler", "reviewer")


def test_an_owner_who_takes_a_name_gets_nothing_that_is_meant_for_its_person(office, owners):
    olga, bert = owners
    taken = [
        office.accept(link_for(olga, "a", "carol@example.org", "labeler")),
        office.sign_on("olga@example.org", link=link_for(olga, "a", "dave@example.org", "labeler")),
    ]
    give(bert, "b", ["carol@example.org"], "reviewer").raise_for_status()
    give(office.admin, "b", ["dave@example.org"], "owner").raise_for_status()
    taken.append(office.sign_on("carol@example.org", verified=False))
    assert [each.get("/p/b/owner").status_code for each in taken] == [404] * 3
    assert office.sign_on("carol@example.org").get("/p/b/owner").status_code == 200


def test_an_address_that_the_provider_has_verified_needs_no_link(office, owners):
    ann = office.sign_on("ann@example.org")
    assert link_for(owners[0], "a", "ann@example.org", "reviewer") is None
    assert ann.get("/p/a/owner").status_code == 200


def test_a_link_to_a_role_ends_with_its_invitation_and_with_its_makers_rights(office, owners):
    olga, bert = owners
    link = link_for(bert, "b", "owner of a", "owner")
    give(bert, "b", ["owner of a"], None).raise_for_status()
    assert accept(olga, link).status_code == 404
    link = link_for(bert, "b", "owner of a", "owner")
    give(office.admin, "b", ["owner of b"], "labeler").raise_for_status()
    assert (accept(bert, link).status_code, roles(office, "b")) == (404, {"owner of b": "labeler"})


def test_a_pasted_list_lowers_nobodys_role(any_office):
    office = any_office
    olga = office.member(office.project("a"), "olga", "owner")
    give(olga, "a", ["rita"], "reviewer").raise_for_status()
    reply = give(olga, "a", ["ann", "Olga", "rita", "bob", "ANN"], "labeler").raise_for_status().json()
    assert [each["name"] for each in reply if each["link"]] == ["ann", "bob"]
    assert "keeps the role owner" in give(olga, "a", ["olga"], "labeler").text
    assert roles(office, "a") == {"ann": "labeler", "bob": "labeler", "olga": "owner", "rita": "reviewer"}


def test_a_list_that_is_refused_changes_nothing(office):
    olga = office.member(office.project("a"), "olga", "owner")
    ann = office.accept(link_for(olga, "a", "ann", "labeler"))
    assert "cannot remove yourself" in give(olga, "a", ["ann", "olga"], None).text
    assert "no member 'nobody'" in give(olga, "a", ["ann", "nobody"], None).text
    assert "what the log calls" in give(olga, "a", ["bob", "The command line"], "labeler").text
    assert roles(office, "a") == {"ann": "labeler", "olga": "owner"}
    assert ann.post("/p/a/api/v1/leases").json()["state"] == "working"
