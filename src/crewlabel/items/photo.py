"""Items that are photos."""

from PIL.Image import Image

from crewlabel.encoders import Encoder
from crewlabel.formats.items.folders import PHOTOS
from crewlabel.formats.items.photos import open_photo, render_photo
from crewlabel.formats.locations import location
from crewlabel.items.base import Features, ItemKind, Rendered


class Photo(ItemKind):
    """A photo is sent as an upright JPEG, whatever its own format."""

    name = "photo"
    file_type = PHOTOS
    default_encoder = "dinov2"
    chunk_size = 16
    has_files = has_thumbnail = True
    label_studio_field = "image"
    zero_shot_cost = "It downloads a model of 1.5 GB once, and reads a few photos a second."

    def encoder_input(self, content: str | list[bytes], encoder: Encoder) -> Image:
        return open_photo(location(content) if isinstance(content, str) else content[0], encoder.side)

    def render(self, content: str, longest: int, features: Features) -> Rendered:
        return Rendered(render_photo(location(content), longest), "image/jpeg")
