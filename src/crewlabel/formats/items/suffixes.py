"""The suffix for a photo or a clip that came as bytes, without a name."""

import re
from collections.abc import Collection

# How files start. Some containers hold photos, sound or video, so the first that suits the kind of item counts.
_STARTS = {
    ".jpg": rb"\xff\xd8",
    ".png": rb"\x89PNG",
    ".gif": rb"GIF",
    ".bmp": rb"BM",
    ".tif": rb"II|MM",
    ".webp": rb"RIFF",
    ".avif": rb"....ftypavi",
    ".heic": rb"....ftyp",
    ".wav": rb"RIFF",
    ".flac": rb"fLaC",
    ".ogg": rb"OggS",
    ".m4a": rb"....ftyp",
    ".aac": rb"\xff[\xf0\xf1\xf8\xf9]",
    ".mp3": rb"",
    ".avi": rb"RIFF",
    ".webm": rb"\x1aE\xdf\xa3",
    ".mp4": rb"",
}


def suffix_of(content: bytes, possible: Collection[str]) -> str:
    """Return the suffix among the `possible` ones that a file's first bytes show, or "" if they show none."""
    return next((own for own, start in _STARTS.items() if own in possible and re.match(start, content, re.DOTALL)), "")
