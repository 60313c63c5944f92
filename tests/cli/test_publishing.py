import json

import pytest
from support.published import DOG, of_features

from crewlabel import InputError, load_model


@pytest.mark.slow
def test_publishing_comparing_and_tokens_by_command(invoke, tmp_path):
    of_features(tmp_path / "job").close()
    assert "crewlabel publish" in invoke("versions job").stderr
    with pytest.raises(InputError, match="`crewlabel publish`"):
        invoke("versions job --use 1")
    assert "right on new items" in invoke("publish job --dry-run").stdout
    assert json.loads(invoke("publish job --json").stdout)["version"] == 1
    assert "To keep 90%, it answers" in invoke("publish job --accuracy 0.9").stdout
    assert [line.endswith("(live)") for line in invoke("versions job --use 1").stdout.splitlines()[::2]] == [1, 0]
    assert [own["promised"] for own in json.loads(invoke("versions job --json").stdout)] == [None, 0.9]
    invoke("versions job --get 2 -o model.npz")
    assert load_model(tmp_path / "model.npz").predict([DOG]).tolist() == ["dog"]

    assert invoke("predict-tokens job --make desk --collect").stdout.strip().isalnum()
    assert invoke("predict-tokens job").stdout.endswith("collects\n")
    invoke("predict-tokens job --end desk")
    assert not invoke("predict-tokens job").stdout
    for line in ("predict-tokens job --collect", "versions job --get 1"):
        with pytest.raises(InputError, match="Name one with"):
            invoke(line)
