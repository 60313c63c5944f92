"""Write a small workspace and its backup as this version stores them: `keep_workspace_format.py NEW_FOLDER`.

The tests open every such folder in tests/release/stored_workspaces.
"""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.workspaces import Office

from crewlabel.workspace.backups import back_up


def main(folder: Path) -> None:
    with Office(folder / "workspace").with_admin() as office:
        admin, upload = office.admin, "/api/v1/uploads/0123abcd"
        admin.put(upload, params={"name": "rows.csv"}, content=b"item,x\na,1\nb,2\n").raise_for_status()
        admin.post(
            f"{upload}/create", json={"title": "Pets", "questions": [{"name": "label", "classes": ["cat", "dog"]}]}
        )
        for role in ("reviewer", "labeler"):
            office.member("pets", f"simulated-{role}", role)
        token = admin.post("/p/pets/api/v1/project/tokens", json={"title": "nightly"}).json()["link"]
        back_up(office.workspace, folder / "backup.zip")
    for path in [*folder.rglob("*.lock"), *folder.glob("workspace/uploads/*/*.json")]:
        path.unlink()
    (folder / "expected.json").write_text(json.dumps({"token": token}) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
