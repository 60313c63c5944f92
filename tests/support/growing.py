"""Further encoders, which the tests otherwise turn off, at little cost."""

from functools import cache

from crewlabel.encoders import followers, load_encoder
from crewlabel.encoders.precisions import default_precision
from crewlabel.project.encoding import growth


@cache
def _loaded(name, precision):
    return load_encoder(name, precision)


def _e5_loaded_once(name, precision, *others, **options):
    return (
        _loaded(name, precision or default_precision(name))
        if name == "e5"
        else load_encoder(name, precision, *others, **options)
    )


def let_e5_follow(monkeypatch):
    """Let the small e5 follow minilm, in the place of the two larger models."""
    monkeypatch.delenv(growth.VARIABLE, raising=False)
    monkeypatch.setitem(followers._FOLLOWERS, "minilm", ["e5"])
    monkeypatch.setitem(followers._COSTS, "e5", followers._COSTS["minilm"])
    for module in ("project.encoding.choosing", "items.encoding"):
        monkeypatch.setattr(f"crewlabel.{module}.load_encoder", _e5_loaded_once)
