"""Spares the tests' own process work that a real one does once, and that thousands of projects and clients repeat.

None of it changes a result. The commands, servers and workers that tests start as processes run without it.
"""

import asyncio
import ssl
from functools import cache, lru_cache
from types import SimpleNamespace

import certifi
from argon2 import PasswordHasher, profiles
from sqlalchemy import Engine
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.util import LRUCache

from crewlabel.encoders.runtime import open_session


def take_shortcuts(patch):
    _compile_statements_once(patch)
    _read_certificates_once(patch)
    _open_the_usual_encoders_once(patch)
    _wait_less(patch)
    patch.setattr("crewlabel.workspace.passwords._HASHER", PasswordHasher.from_parameters(profiles.CHEAPEST))


def _compile_statements_once(patch):
    """Each engine has a cache of its own, whose keys hold the engine's own dialect."""
    compiled, initialize = LRUCache(3000), Engine.__init__

    def with_shared_cache(engine, *args, **options):
        initialize(engine, *args, **options)
        engine.update_execution_options(compiled_cache=compiled)

    patch.setattr(Engine, "__init__", with_shared_cache)
    patch.setattr(DefaultDialect, "__eq__", lambda one, other: type(one) is type(other))
    patch.setattr(DefaultDialect, "__hash__", lambda dialect: hash(type(dialect)))


def _read_certificates_once(patch):
    """Every client of httpx reads certifi's bundle, even for plain HTTP."""
    create = ssl.create_default_context
    once, usual = cache(create), {"cafile": certifi.where()}
    patch.setattr(ssl, "create_default_context", lambda *args, **kw: (once if kw == usual else create)(*args, **kw))


def _open_the_usual_encoders_once(patch):
    opened = lru_cache(4)(lambda graph, precision, _written: open_session(graph, precision))
    for name in ("sentences", "dinov2"):
        patch.setattr(
            f"crewlabel.encoders.{name}.open_session",
            lambda graph, precision: opened(graph, precision, graph.stat().st_mtime_ns),
        )


def _wait_less(patch):
    """uvicorn takes two naps of a tenth of a second to stop, and has no setting for them."""
    hurried = {"sleep": lambda seconds: asyncio.sleep(seconds / 5)}
    patch.setattr("uvicorn.server.asyncio", SimpleNamespace(**vars(asyncio) | hurried))
    patch.setattr("crewlabel.worker.access._POLL_SECONDS", 0.01)
