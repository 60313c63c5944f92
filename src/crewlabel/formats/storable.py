"""The characters that no database stores: NUL, and the halves of surrogate pairs."""

import re

UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """Return a text with the replacement character in the place of each that cannot be stored."""
    return UNSTORABLE.sub("\ufffd", text)
