"""Slowing down requests that come far faster than people make them. Each server process counts for itself."""

import math
import threading
import time
from collections.abc import Callable, Hashable

from fastapi import HTTPException

_MOST_KEYS = 100_000


class RateLimit:
    """`per_second` on average for each key, and `burst` at once."""

    def __init__(self, per_second: float, burst: int) -> None:
        self._step, self._credit = 1 / per_second, burst / per_second
        self._paid_until: dict[Hashable, float] = {}
        self._lock = threading.Lock()

    def admit(self, key: Hashable, applies: Callable[[], bool]) -> None:
        """`applies` is asked only past the limit, so the usual request costs no query."""
        now = time.monotonic()
        with self._lock:
            if len(self._paid_until) >= _MOST_KEYS:
                self._paid_until.clear()
            until = max(self._paid_until.get(key, now), now) + self._step
            if (wait := until - now - self._credit) <= 1e-9:
                self._paid_until[key] = until
                return
        if applies():
            message = "That is too many requests. Wait a moment; the owner can lift this with the setting rate-limit."
            raise HTTPException(429, message, headers={"Retry-After": str(math.ceil(wait))})
