"""A workspace of format 1 opens whole, and loses only the ways in that should have ended.

The backup was written by the last release of that format, in which all of its tokens worked. Each of its simulated
people is named for what happened to them. `own@example.org` came by single sign-on and gave themselves a password and
an owner's link, and `given@example.org` got a password from the admin.
"""

import json
import zipfile
from pathlib import Path

import pytest
from sqlalchemy import inspect
from support.workspaces import PASSWORD, Office

from crewlabel.store.workspace import schema, upgrading
from crewlabel.workspace import backups
from crewlabel.workspace.projects import read_log
from crewlabel.workspace.storage import Workspace

KEPT = Path(__file__).with_name("format1")
API = "/p/pets/api/v1"


def restore_as_format_1(folder, database_url):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(upgrading, "upgrade", lambda *_: None)
        backups.restore(KEPT / "backup.zip", folder, database_url)
        with Workspace(folder) as workspace, workspace.changing() as tx:
            for table in (schema.role_links, schema.revocations):
                table.drop(tx)
            for column in ("inviter", "verified", "signed_on_at"):
                tx.exec_driver_sql(f"ALTER TABLE accounts DROP COLUMN {column}")


@pytest.mark.parametrize("source", ["folder", "backup"])
@pytest.mark.slow
def test_format_1_is_upgraded(source, tmp_path, database_url):
    if source == "folder":
        restore_as_format_1(tmp_path / "workspace", database_url)
    else:
        assert backups.restore(KEPT / "backup.zip", tmp_path / "workspace", database_url) == []
    tokens = json.loads((KEPT / "tokens.json").read_text())
    with Office(tmp_path / "workspace") as office:
        replies = {name: office.client(token).post(f"{API}/leases") for name, token in tokens["labelers"].items()}
        assert {name for name, reply in replies.items() if reply.is_success} == {"linked", "member", "let back in"}
        codes = [office.client(tokens[name]).get(f"{API}/status").status_code for name in ("owner", "program")]
        assert codes == [401, 200]

        clients = {name: office.client() for name in ("boss", "member", "given@example.org", "own@example.org")}
        replies = [
            each.post("/api/v1/sign-in", json={"name": name, "password": PASSWORD}) for name, each in clients.items()
        ]
        assert [reply.status_code for reply in replies] == [204, 204, 204, 422]
        assert clients["member"].get("/p/pets/owner").status_code == 200
        assert office.sign_on("own@example.org").get("/p/pets/owner/people").status_code == 200
        invited = clients["boss"].post(f"{API}/project/members", json={"names": ["new", "removed"], "role": "labeler"})
        assert all(each["link"] for each in invited.raise_for_status().json())

        with zipfile.ZipFile(KEPT / "backup.zip") as archive:
            old_log = [json.loads(line)["change"] for line in archive.read("tables/log.jsonl").splitlines()]
        log = [entry.change for entry in reversed(read_log(office.workspace, None))]
        assert log[: len(old_log)] == old_log
        assert log.count("Took away the password that own@example.org gave themselves") == 1
        with office.workspace.database.reading() as tx:
            for table in schema.metadata.sorted_tables:
                assert [column["name"] for column in inspect(tx).get_columns(table.name)] == table.c.keys()
