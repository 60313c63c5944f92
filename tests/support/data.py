"""Generated items. Item i truly is CLASSES[i % 3], and its name holds i."""

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

CLASSES = ["cat", "dog", "bird"]


def blobs(n_items, n_classes=3, seed=0, noise=0.25):
    """Features, and the true class numbers."""
    truth = np.arange(n_items) % n_classes
    return np.eye(n_classes, 8)[truth] + noise * np.random.default_rng(seed).normal(size=(n_items, 8)), truth


def true_class(name):
    return CLASSES[int(name[1:4]) % 3]


def write_items(folder, n_items, first=0):
    folder.mkdir(parents=True)
    (folder / "items.csv").write_text("item\n" + "".join(f"i{i:03}\n" for i in range(first, n_items)))
    np.save(folder / "features.npy", blobs(n_items)[0][first:])
    return folder / "items.csv", folder / "features.npy"


def write_photos(folder, n_items, first=0):
    """Red discs, green stripes and blue triangles."""
    folder.mkdir(parents=True, exist_ok=True)
    for i in range(first, n_items):
        photo = Image.new("RGB", (160, 120), "white")
        draw, (x, y) = ImageDraw.Draw(photo), np.random.default_rng(i).integers(5, 30, 2).tolist()
        if i % 3 == 0:
            draw.ellipse([x + 25, y, x + 105, y + 80], "red")
        elif i % 3 == 1:
            for left in range(x - 30, 160, 24):
                draw.rectangle([left, 0, left + 4 + y // 3, 120], "green")
        else:
            draw.polygon([x + 15, y + 85, x + 115, y + 85, x + 65, y], "blue")
        photo.save(folder / f"i{i:03}.jpg")
    return folder


def texts(n_items):
    """A table of texts, each of which names its class."""
    lines = [f"Note {i}: my neighbour's {CLASSES[i % 3]} was in the garden again." for i in range(n_items)]
    return pd.DataFrame({"item": [f"i{i:03}" for i in range(n_items)], "text": lines})
