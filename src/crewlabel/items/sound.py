"""Items that are recordings of sound."""

import numpy as np
from numpy.typing import NDArray

from crewlabel.encoders import Encoder
from crewlabel.formats.items.clips import SOUND_SUFFIXES, read_sound
from crewlabel.formats.items.folders import FileType
from crewlabel.formats.items.photos import as_jpeg
from crewlabel.formats.items.playback import playable_sound, waveform
from crewlabel.formats.locations import location
from crewlabel.items.base import Features, ItemKind, Rendered


class Sound(ItemKind):
    """A sound is sent as MP3, whatever its own format. Lists show its waveform."""

    name = "sound"
    file_type = FileType(SOUND_SUFFIXES, read_sound)
    default_encoder = "whisper"
    chunk_size = 16
    has_files = has_thumbnail = True
    label_studio_field = "audio"
    suits_language_models = False
    has_transcripts = True

    def encoder_input(self, content: str | list[bytes], encoder: Encoder) -> NDArray[np.float32]:
        return read_sound(location(content) if isinstance(content, str) else content[0], encoder.rate)

    def render(self, content: str, longest: int, features: Features) -> Rendered:
        return Rendered(playable_sound(location(content)), "audio/mpeg")

    def thumbnail(self, content: str, longest: int, features: Features) -> Rendered:
        return Rendered(as_jpeg(waveform(location(content), longest)), "image/jpeg")
