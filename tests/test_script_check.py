"""The check of the pages' scripts in `make lint` finds the mistakes that it is there for."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
STATIC = "src/crewlabel/web/static"
MISTAKES = {
    "misspelt_name": 'import { apiUri } from "./urls.js"; apiUri("me");',
    "misspelt_file": 'import "./ulrs.js";',
    "no_suffix": 'import { apiUrl } from "./urls"; apiUrl("me");',
    "unknown_variable": "documnet.title = 'Items';",
    "unused_import": 'import { apiUrl } from "./urls.js";',
    "surplus_argument": 'import { apiUrl } from "./urls.js"; apiUrl("GET", "me");',
    "wrong_argument": 'document.createElement("p").append({});',
    "unknown_method": 'import { apiUrl } from "./urls.js"; apiUrl("me").lower();',
}


def test_each_mistake_is_reported(tmp_path):
    if not (compiler := ROOT / "node_modules/.bin/tsc").exists():
        pytest.skip("needs the TypeScript compiler, which `make lint` installs")
    for name in ("package.json", "tsconfig.json", "scripts/pages.d.ts", f"{STATIC}/urls.js"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    for name, script in MISTAKES.items():
        (tmp_path / STATIC / f"{name}.js").write_text(script)
    result = subprocess.run([compiler], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode != 0
    assert {Path(line.partition("(")[0]).stem for line in result.stdout.splitlines() if ": error" in line} == set(
        MISTAKES
    )
