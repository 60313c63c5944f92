import hashlib

import pytest

from crewlabel.encoders.hub import fetch_weights
from crewlabel.errors import CrewlabelError

DIGEST = hashlib.sha256(b"weights").hexdigest()


def serve(monkeypatch, path, cached, fresh):
    def download(*_, revision, force_download):
        path.write_bytes(fresh if force_download else cached)
        return str(path)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)


def test_damaged_weights_are_downloaded_again(tmp_path, monkeypatch):
    serve(monkeypatch, tmp_path / "file", cached=b"wei", fresh=b"weights")
    assert fetch_weights("some/model", "abc", DIGEST).read_bytes() == b"weights"


def test_wrong_weights_are_refused(tmp_path, monkeypatch):
    serve(monkeypatch, tmp_path / "file", cached=b"other", fresh=b"other")
    with pytest.raises(CrewlabelError, match="wrong checksum"):
        fetch_weights("some/model", "abc", DIGEST)


def test_a_failed_download_names_cause_and_remedy(monkeypatch):
    def fail(*_, **__):
        raise ConnectionError("No route to host")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", fail)
    with pytest.raises(CrewlabelError, match=r"some/model \(No route to host\).*features of your own"):
        fetch_weights("some/model", "abc", DIGEST)
