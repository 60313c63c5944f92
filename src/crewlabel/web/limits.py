"""Rate limits for requests that come far faster than people make them. Each server process counts for itself."""

import math
import threading
import time
from collections.abc import Callable, Hashable

from fastapi import HTTPException

_MAX_KEYS = 100_000


class RateLimit:
    """A limit that allows each key `per_second` requests on average, and `burst` requests at once."""

    def __init__(self, per_second: float, burst: int) -> None:
        self._seconds_per_request = 1 / per_second
        self._burst_seconds = burst / per_second
        # For each key, the time at which its requests so far would have ended at the average rate.
        self._busy_until: dict[Hashable, float] = {}
        self._lock = threading.Lock()

    def admit(self, key: Hashable, applies: Callable[[], bool]) -> None:
        """Count a request for `key`, and raise HTTP 429 if it is over the limit and `applies()` is true.

        `applies` is called only over the limit, so the usual request costs no query.
        """
        now = time.monotonic()
        with self._lock:
            if len(self._busy_until) >= _MAX_KEYS:
                self._busy_until.clear()
            until = max(self._busy_until.get(key, now), now) + self._seconds_per_request
            wait = until - now - self._burst_seconds
            if wait <= 1e-9:
                self._busy_until[key] = until
                return
        if applies():
            message = "That is too many requests. Wait a moment; the owner can lift this with the setting rate-limit."
            raise HTTPException(429, message, headers={"Retry-After": str(math.ceil(wait))})
