"""The precisions that an encoder can compute in."""

from crewlabel.encoders.runtime import has_gpu
from crewlabel.encoders.text_models import CHECKPOINTS

PRECISIONS = ("float32", "int8")
_AS_GOOD_IN_INT8 = {*CHECKPOINTS, "dinov2", "dinov2-frames", "siglip2"}  # as benchmarks/encoder.py measures


def default_precision(name: str) -> str:
    """Return the precision that an encoder has unless the owner chooses one: the fastest that costs no accuracy."""
    return "int8" if name in _AS_GOOD_IN_INT8 and not has_gpu() else "float32"
