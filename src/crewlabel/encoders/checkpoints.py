"""The pinned models of the hub that the built-in encoders are made from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crewlabel.errors import InputError

WEIGHTS = "model.safetensors"


@dataclass(frozen=True)
class Checkpoint:
    """A pinned model of the hub. `digests` has the SHA-256 of each file that is used."""

    repository: str
    revision: str
    digests: dict[str, str]

    def file(self, name: str) -> Path:
        """Download one of the files, unless the hub's client has it already, and return its path."""
        from crewlabel.encoders.hub import fetch_weights  # a cached graph does not need the hub's client

        return fetch_weights(self.repository, self.revision, self.digests[name], name)

    def weights(self) -> Any:
        """Open the weights, of which `get_tensor` then reads one by its name."""
        from safetensors import safe_open

        return safe_open(self.file(WEIGHTS), "numpy")

    def check_revision(self, recorded: str | None, *variants: str) -> None:
        """Raise `InputError` if a project recorded another revision of the model than this.

        `variants` are revisions that have the same weights, and read an item in another way.
        """
        if recorded not in (None, self.revision, *variants):
            raise InputError(
                f"This crewlabel has revision {self.revision} of {self.repository}, not {recorded!r}, and vectors of "
                "the two do not mix. Use the crewlabel version that made the project, or choose the encoder again."
            )
