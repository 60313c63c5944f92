"""Items that are short videos."""

from functools import lru_cache
from pathlib import Path

from PIL.Image import Image

from crewlabel.encoders import Encoder
from crewlabel.formats.items.clips import VIDEO_SUFFIXES, read_frames
from crewlabel.formats.items.folders import FileType
from crewlabel.formats.items.photos import as_jpeg
from crewlabel.formats.items.playback import playable_video
from crewlabel.formats.locations import is_readable, location
from crewlabel.items.base import Features, ItemKind, Rendered


class Video(ItemKind):
    """A video is sent as a small MP4, whatever its own format. Lists show one of its frames."""

    name = "video"
    file_type = FileType(VIDEO_SUFFIXES, read_frames)
    default_encoder = "dinov2-frames"
    chunk_size = 4
    has_files = has_thumbnail = True
    label_studio_field = "video"
    suits_language_models = False
    has_transcripts = True

    def encoder_input(self, content: str | list[bytes], encoder: Encoder) -> list[Image]:
        return read_frames(location(content) if isinstance(content, str) else content[0], encoder.frames, encoder.side)

    def render(self, content: str, longest: int, features: Features) -> Rendered:
        return Rendered(_converted(content, _last_change(content)), "video/mp4")

    def thumbnail(self, content: str, longest: int, features: Features) -> Rendered:
        (frame,) = read_frames(location(content), 1, longest, quick=True)
        frame.thumbnail((longest, longest))
        return Rendered(as_jpeg(frame), "image/jpeg")


# Converting can take longer than a page waits, and the page's next try then finds the result here.
@lru_cache(16)
def _converted(content: str, last_change: int | None) -> bytes:
    return playable_video(location(content))


def _last_change(content: str) -> int | None:
    """Return when a file on a disk was last written, or None for one that is missing or in a store."""
    place = location(content)
    return place.stat().st_mtime_ns if isinstance(place, Path) and is_readable(place) else None
