"""The whole job, from raw items through `Project` with every default on: the human answers to a given quality.

Each run is kept when it ends, so an interrupted benchmark goes on where it was. A missed bound is an error.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from job import against_peers, results, start
from job.measures import Measure, Verdict, measures
from job.pools import Pool
from job.runs import Run
from report import conclude, print_table

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
TITLES = {
    "random": "Votes on random items",
    "chosen": "Votes that we choose",
    "machine": "A machine beside the people",
    "certificate": "To the certificate",
    "stop": "The stop, with simulated labelers",
    "peers": "Answers to a peer's accuracy: ours against the peer's",
    "crowds": "The stop, with recorded crowds",
    "start": f"The first wait, as a ratio to commit {start.EARLIER}",
}
Row = tuple[str, str, str, Verdict]  # the pool, what is measured, its bound, and what was found


def seeded(run: Run, seeds: int) -> list[Run]:
    """A fit to all recorded votes leaves the seed nothing to draw."""
    return [replace(run, seed=seed) for seed in range(1 if run.answers == "all" else seeds)]


def row_of(measure: Measure) -> Row:
    curves = [[results.result(each) for each in seeded(run, measure.seeds)] for run in measure.runs]
    is_whole = all(curve is not None for own in curves for curve in own)
    verdict = measure.judge(measure.pool, *curves) if is_whole else Verdict("not measured", is_met=False)
    return measure.pool.folder.name, measure.title, measure.bound, verdict


def print_rows(title: str, rows: Sequence[Row]) -> list[str]:
    """Print a part's table, and return its misses."""
    cells = [[pool, what, found, bound, "yes" if is_met else "no"] for pool, what, bound, (found, is_met) in rows]
    print_table(title, ["Pool", "Measure", "Found", "Bound", "Met"], cells)
    return [f"{pool}: {what}" for pool, what, _, verdict in rows if not verdict.is_met]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="holds the data sets' folders")
    parser.add_argument("--only", nargs="+", choices=TITLES, default=list(TITLES), help="the parts to run")
    parser.add_argument("--pools", nargs="+", help="the data sets to run, if not all")
    parser.add_argument("--seeds", type=int, help="for each of our runs, in place of each measure's own number")
    parser.add_argument("--jobs", type=int, default=1, help="runs side by side")
    arguments, misses = parser.parse_args(), []
    if not arguments.folder.is_dir():
        parser.error(f"{arguments.folder} is no folder. Name the one that holds the data sets.")
    chosen = [
        replace(measure, seeds=arguments.seeds or measure.seeds)
        for measure in (*measures(arguments.folder), *against_peers.comparisons(arguments.folder))
        if measure.part in arguments.only and (not arguments.pools or measure.pool.folder.name in arguments.pools)
    ]
    results.perform_missing(
        (each for own in chosen for run in own.runs for each in seeded(run, own.seeds)), arguments.jobs
    )
    for part in arguments.only:
        rows = [row_of(measure) for measure in chosen if measure.part == part]
        if part == "start":
            waits = start.waits(Pool(arguments.folder / start.POOL), arguments.seeds or 3)
            rows = [(start.POOL, what, "1.00", verdict) for what, verdict in waits.items()]
        misses += print_rows(TITLES[part], rows) if rows else []
    conclude(misses)


if __name__ == "__main__":
    main()
