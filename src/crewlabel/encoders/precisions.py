"""The precisions that an encoder can compute in."""

PRECISIONS = ("float32", "int8")


def default_precision(name: str) -> str:
    """Return the precision that an encoder has unless the owner chooses one."""
    return "float32"
