"""Downloads of model weights from the Hugging Face Hub."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub
from huggingface_hub.utils import logging as hub_logging
from huggingface_hub.utils.tqdm import are_progress_bars_disabled, disable_progress_bars, enable_progress_bars

from crewlabel.encoders.cache import file_digest
from crewlabel.errors import CrewlabelError

_WITHOUT_ENCODER = "or give features of your own"


def fetch_weights(repository: str, revision: str, digest: str, file: str = "model.safetensors") -> Path:
    """Download one of a model's files, verify it against its SHA-256, and return its path."""
    # The second round replaces a copy that was damaged in the hub client's own cache.
    for afresh in (False, True):
        with _downloading(repository):
            path = Path(huggingface_hub.hf_hub_download(repository, file, revision=revision, force_download=afresh))
        if file_digest(path) == digest:
            return path
    raise CrewlabelError(
        f"The downloaded weights of {repository} have the wrong checksum. "
        f"Check any proxy or mirror (HF_ENDPOINT) and try again, {_WITHOUT_ENCODER}."
    )


def fetch_model(repository: str, revision: str | None, patterns: Sequence[str]) -> Path:
    """Download those of a model's files that match the patterns, and return their folder, named by its commit."""
    with _downloading(repository):
        return Path(huggingface_hub.snapshot_download(repository, revision=revision, allow_patterns=list(patterns)))


@contextmanager
def _downloading(repository: str) -> Iterator[None]:
    try:
        with _quiet():
            yield
    except Exception as error:  # The client's errors share no base, and change with its HTTP library.
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".") or type(error).__name__
        raise CrewlabelError(
            f"Cannot download the encoder {repository} ({cause}). It is needed only once: check the "
            f"connection to huggingface.co and the free disk space and try again, {_WITHOUT_ENCODER}."
        ) from error


@contextmanager
def _quiet() -> Iterator[None]:
    """Keep the client's bars and retry notices off the terminal, which belongs to our caller."""
    had_bars = not are_progress_bars_disabled()
    verbosity = hub_logging.get_verbosity()
    hub_logging.set_verbosity(logging.ERROR)
    if had_bars:
        disable_progress_bars()
    try:
        yield
    finally:
        hub_logging.set_verbosity(verbosity)
        if had_bars:
            enable_progress_bars()
