"""The paper's claims, judged by `crewlabel study` on public data. Finished trials are kept in benchmarks/results."""

import argparse
import subprocess
import sys
from pathlib import Path

import pandas as pd
from cache import FOLDER
from report import print_table, share

from crewlabel.study.crowds import most_similar
from crewlabel.study.datasets import load_dataset

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
SIMULATED = ("clean", "noise", "irresponsible")
NOISY = [f"noise-{percent}" for percent in (5, 15, 25, 35)]
POOL, HELD_OUT = "pool_ap", "heldout_ap"
BOTH = (POOL, HELD_OUT)

# A claim's title, the experiments, the method that should win, the other, and the measures.
COMPARISONS = [
    ("Active beats random", ["clean"], "cal", "crl", BOTH),
    ("Active beats random", ["clean"], "mial", "mirl", BOTH),
    ("Sharing beats independence", ["clean"], "cal", "mial", BOTH),
    ("Sharing beats independence", ["clean"], "cal", "svm-mial", BOTH),
    ("Robust to noise", NOISY, "cal", "crl", BOTH),
    ("Robust to noise", NOISY, "cal", "svm-mial", BOTH),
    ("Hinge loss suffers less", ["irresponsible"], "svm-mial", "mial", [POOL]),
    ("Hinge loss suffers less", ["irresponsible"], "svm-mirl", "mirl", [POOL]),
    ("Hinge loss suffers less", ["irresponsible"], "cal-hinge", "cal", [POOL]),
    ("Eq. 5 beats the sum", ["clean", *NOISY], "cal", "cal:ensemble=sum", [HELD_OUT]),
]
ON_REAL_CROWDS = [
    ("Beats majority voting and Yan", ["crowd", "crowd-binary"], "cal", other, BOTH)
    for other in ("mval", "svm-mval", "ml-bernoulli", "ml-gaussian")
]


def study(name: str, presets: tuple[str, ...], *arguments: object) -> pd.DataFrame:
    tables = []
    for preset in presets:
        command = ["study", *map(str, arguments), "--preset", preset, "-o", str(FOLDER / "claims" / name)]
        subprocess.run([sys.executable, "-m", "crewlabel", *command], check=True)
        tables.append(pd.read_csv(FOLDER / "claims" / name / "results.csv"))
    return pd.concat(tables)


def judged(results: pd.DataFrame, experiments: list[str], ours: str, other: str, measure: str) -> str:
    """By the mean over each curve, paired by task and seed. A difference counts from two standard errors."""
    own = results[results["experiment"].isin(experiments)]
    runs = own.pivot_table(measure, ["task", "seed"], "method")
    lead = runs[ours] - runs[other]
    verdict = "unclear" if abs(lead.mean()) <= 2 * lead.sem() else "**held**" if lead.mean() > 0 else "failed"
    return f"{share(runs[ours].mean())} : {share(runs[other].mean())} {verdict}"


def print_claims(title: str, comparisons: list[tuple], columns: dict[str, pd.DataFrame]) -> None:
    rows = [
        [claim, f"`{ours}` : `{other}`", "pool" if measure == POOL else "held out"]
        + [judged(results, experiments, ours, other, measure) for results in columns.values()]
        for claim, experiments, ours, other, measures in comparisons
        for measure in measures
    ]
    print_table(title, ["Claim", "Methods", "Precision", *columns], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="holds the data sets' folders")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    data, jobs, hog = arguments.folder, ("--jobs", arguments.jobs), ("--encoder", "hog-lcc:4096")

    dogs = load_dataset(data / "stanford_dogs")
    largest = pd.Series(dogs.truth).value_counts().index[0]
    breeds = ",".join([largest, *most_similar(dogs.features, dogs.truth, 9)[largest]])
    simulated = {
        "flowers, DINOv2": study("flowers", SIMULATED, data / "flowers", *jobs),
        "10 similar breeds, DINOv2": study("breeds", SIMULATED, data / "stanford_dogs", "--classes", breeds, *jobs),
        "labelme, HOG-LCC": study("hog", SIMULATED, data / "labelme", *hog, *jobs),
    }
    print_claims("Simulated labelers", COMPARISONS, simulated)
    auroc = {name: own.query("experiment == 'irresponsible' and method == 'cal'") for name, own in simulated.items()}
    by_votes = {name: own.groupby("votes")["q_auroc"].mean() for name, own in auroc.items()}
    rows = [
        [name, *(f"{share(own.iloc[at])} after {own.index[at]}" for at in (0, 3, -1))] for name, own in by_votes.items()
    ]
    print_table("Q's AUROC, by the votes of all 22 together", ["Data", "First", "Middle", "Last"], rows)
    real = {
        "labelme, DINOv2": study("labelme", ("crowd",), data / "labelme", *jobs),
        "labelme, HOG-LCC": study("hog", ("crowd",), data / "labelme", *hog, *jobs),
        "sentiment_polarity, MiniLM": study("sentiment", ("crowd-binary",), data / "sentiment_polarity", *jobs),
    }
    print_claims("Recorded crowds", ON_REAL_CROWDS, real)


if __name__ == "__main__":
    main()
