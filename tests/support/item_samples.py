"""Three items of each kind, as a user would give them. Each function may write into the folder that it gets."""

import pandas as pd

from support.clips import write_clips, write_sound, write_video
from support.data import write_photos
from support.judging import chat, pairs

IDS = ["first", "second", "third"]


def photo_pairs(folder):
    photos = sorted(write_photos(folder / "photos", 3).rglob("*.*"))
    return pd.DataFrame({"a": photos, "b": [*photos[1:], photos[0]]})


SAMPLES = {
    "photo": lambda folder: write_photos(folder / "photos", 3),
    "sound": lambda folder: write_clips(folder / "sounds", write_sound, ".wav"),
    "video": lambda folder: write_clips(folder / "videos", write_video, ".mp4"),
    "text": lambda _: pd.DataFrame({"item": IDS, "text": ["A <b>fine</b> meal", "A late goal", "Rain all day"]}),
    "conversation": lambda _: pd.DataFrame({"messages": [chat("Hi", reply) for reply in ("<b>Hi</b>", "Yes?", "No")]}),
    "pair": lambda _: pairs(3),
    "photo-pair": photo_pairs,
    "letter": lambda _: pd.DataFrame({"Subject": ["Meal", "Goal", "Rain"], "Body": ["Fine", "Late", "All day"]}),
    "row": lambda _: pd.DataFrame({"item": IDS, "width": [1, 2, 3], "height": [0.5, 0.1, 0.9]}),
    "id": lambda _: pd.DataFrame({"item": IDS}),
}
