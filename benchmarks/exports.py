"""Checks that `datasets` loads our imagefolder export and crowd-kit reads our votes. Exits with an error if not."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
from crowdkit.aggregation import MajorityVote
from PIL import Image
from report import conclude

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data/labelme"


def crewlabel(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "crewlabel", *map(str, arguments)], check=True)


def majority(path: Path) -> pd.Series:
    votes = pd.read_csv(path, dtype=str).rename(columns={"item": "task", "labeler": "worker"})
    return MajorityVote().fit_predict(votes).sort_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER)
    data = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as name:
        job, scratch, classes = (
            Path(name) / "job",
            Path(name),
            ",".join(pd.read_csv(data / "truth.csv")["label"].unique()),
        )
        crewlabel("init", job, "--items", data / "images", "--features", data / "features.npy", "--classes", classes)
        crewlabel("import", job, data / "votes.csv")
        crewlabel("export", job, "-o", scratch / "labels.csv")
        crewlabel("export", job, "--format", "imagefolder", "-o", scratch / "photos")
        crewlabel("export", job, "--what", "votes", "-o", scratch / "votes.csv")
        loaded = datasets.load_dataset("imagefolder", data_dir=scratch / "photos", cache_dir=str(scratch / "cache"))
        train, labels = loaded["train"], pd.read_csv(scratch / "labels.csv")
        checks = {
            "one split": list(loaded) == ["train"],
            "the labels": dict(zip(train["item"], train["label"], strict=True))
            == dict(labels[["item", "label"]].to_numpy()),
            "the photos": np.array_equal(train[7]["image"], Image.open(data / "images" / train[7]["item"])),
            "the votes": majority(scratch / "votes.csv").equals(majority(data / "votes.csv")),
        }
    conclude([what for what, held in checks.items() if not held])


if __name__ == "__main__":
    main()
