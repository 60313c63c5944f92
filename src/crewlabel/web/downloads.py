"""Replies that send a file."""

import json
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from fastapi import Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from crewlabel.errors import Unavailable


def download(write: Callable[[Path], tuple[Path, dict[str, Any]]]) -> Response:
    """Return a reply that sends the file which `write` makes in a temporary folder.

    `write` returns the file's path and a summary, which goes into the Crewlabel-Outcome header. Going through a file
    means that a slow download holds neither a table in memory nor a transaction open.
    """
    with ExitStack() as stack:
        try:
            path, outcome = write(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        except OSError as error:
            raise Unavailable(f"Cannot write to {tempfile.gettempdir()}: {error.strerror}. Make room.") from error
        media_type = "text/csv" if path.suffix == ".csv" else "application/octet-stream"
        headers = {"Crewlabel-Outcome": json.dumps(outcome)}
        clean_up = BackgroundTask(stack.pop_all().close)
        return FileResponse(path, 200, headers, media_type, clean_up, path.name)
