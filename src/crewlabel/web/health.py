"""The route that monitors and load balancers ask."""

import asyncio
import threading
from concurrent.futures import Future

from fastapi import APIRouter, Request

from crewlabel.errors import Unavailable
from crewlabel.project.folder.health import check_serving
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.urls import HEALTH

router = APIRouter()

_PATIENCE_SECONDS = 3


class HealthCheck:
    """Checks a project on a thread of its own, which neither waits behind other requests nor piles up if it hangs."""

    def __init__(self, project: ProjectStorage) -> None:
        self._project = project
        self._running: Future[None] | None = None

    async def run(self) -> None:
        """Raise Unavailable unless the check passes within a few seconds."""
        if self._running is None or self._running.done():
            self._running = Future()
            self._running.set_running_or_notify_cancel()  # so that a request which gives up cannot cancel it
            threading.Thread(target=self._check, args=(self._running,), daemon=True).start()
        try:
            await asyncio.wait_for(asyncio.wrap_future(self._running), _PATIENCE_SECONDS)
        except TimeoutError:
            name = self._project.database.name
            raise Unavailable(f"The database {name} does not answer. Check that it is running and reachable.") from None

    def _check(self, outcome: Future[None]) -> None:
        try:
            check_serving(self._project)
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)


@router.get(HEALTH)
async def health(request: Request) -> dict[str, str]:
    """Answers 200 while the database does and votes can be stored, and otherwise 503."""
    await request.app.state.health.run()
    return {"status": "ok"}
