"""The demo's job: scikit-learn's handwritten digits, and a machine and a simulated crowd to label them."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont
from scipy.special import softmax
from sklearn.datasets import load_digits

from crewlabel.client.project import Project
from crewlabel.models.arrays import Floats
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
    chances = pd.DataFrame(_similarity_to_printed_digits(digits.data), pd.Index(truth, name="item")).add_prefix("p_")
    with Project.open(folder / "digits") as project:
        project.add_machine("printed digits", chances, wait=False)
    return folder / "digits", truth


def _similarity_to_printed_digits(pixels: Floats) -> Floats:
    """Return class probabilities from how closely each digit matches the printed ones. No true label goes into them."""
    printed = []
    for digit in "0123456789":
        page = Image.new("L", (96, 96))
        ImageDraw.Draw(page).text((16, 8), digit, 255, ImageFont.load_default(64), stroke_width=3)
        glyph = page.crop(page.getbbox()).resize((4 if digit == "1" else 6, 8), Image.Resampling.BOX)
        margin = (8 - glyph.width) // 2
        printed.append(np.pad(np.asarray(glyph), ((0, 0), (margin, margin))).ravel())
    return np.asarray(softmax(20 * np.corrcoef(pixels, np.array(printed))[: len(pixels), len(pixels) :], axis=1))
