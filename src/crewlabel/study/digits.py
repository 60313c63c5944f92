"""The demo's job: scikit-learn's handwritten digits, and a simulated crowd to label them."""

from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.datasets import load_digits

from crewlabel.project.folder.creating import Plan, create_project
from crewlabel.study.crowds import SimulatedLabeler, careful_crowd

CROWD = [*careful_crowd(8, 0.03, 0.15), *(SimulatedLabeler(f"careless-{n}", careless="random") for n in (1, 2))]


def create_digits_project(folder: Path) -> tuple[Path, dict[str, str]]:
    """Write the photos and a project into `folder`. Return the project's folder, and the true label by item."""
    digits = load_digits()
    photos = folder / "photos"
    photos.mkdir()
    truth = {}
    for number, (pixels, digit) in enumerate(zip(digits.images, digits.target, strict=True)):
        name = f"{number:04}.png"
        ink = Image.fromarray(np.pad(255 - pixels * 255 / 16, 1, constant_values=255).astype(np.uint8))
        ink.resize((80, 80), Image.Resampling.BICUBIC).save(photos / name, compress_level=1)
        truth[name] = str(digit)
    np.save(folder / "features.npy", digits.data / np.linalg.norm(digits.data, axis=1, keepdims=True))
    create_project(folder / "digits", Plan(photos, list("0123456789"), folder / "features.npy"))
    return folder / "digits", truth
