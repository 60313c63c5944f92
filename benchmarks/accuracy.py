"""Accuracy per vote on four recorded crowds: crewlabel's strategies beside the peers.

Finished runs are kept in benchmarks/results and not repeated. Exits with an error if `pooled` misses a target.
"""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from peers.roster import PEERS
from plot import draw
from report import conclude, print_table, share
from runs import STRATEGIES, Run, perform
from standings import COLUMNS, Cell, Score, Standings, best_peer, lead, standings

ROOT = Path(__file__).resolve().parents[1]
SEEDS = {"labelme": 15, "music_genre": 15, "sdogs10h": 15, "sentiment_polarity": 5}
TARGETS = {
    "labelme": (0.80, 0.835, 0.855, 0.865, 0.87),
    "music_genre": (0.44, 0.58, 0.66, 0.76, 0.82),
    "sdogs10h": (0.83, 0.96, 0.98, 0.98, 0.975),
    "sentiment_polarity": (0.72, 0.77, 0.82, 0.87, 0.917),
}
JUDGED, SLACK = "pooled", 0.005
METHODS = (*STRATEGIES, *PEERS)


def planned(folder: Path, method: str, seeds: int) -> list[Run]:
    settings, wider = (PEERS[method].settings, PEERS[method].wider) if method in PEERS else ([{}], [])
    replays = [Run(folder, method, setting, seed) for setting in settings for seed in range(seeds)]
    return replays + [Run(folder, method, setting, 0, everything=True) for setting in settings + wider]


def complete(runs: list[Run], jobs: int) -> None:
    due = [run for run in runs if not run.entry().exists()]
    with ProcessPoolExecutor(jobs) as pool:
        finished = pool.map(perform, due, [run.entry() for run in due])
        for number, (run, _) in enumerate(zip(due, finished, strict=True), 1):
            print(f"{number}/{len(due)} {run.folder.name}, {run.method}, seed {run.seed}", file=sys.stderr)


def accuracy_rows(name: str, cells: list[Cell]) -> Iterator[list[str]]:
    for method in METHODS:
        if method in cells[0]:
            yield [title(method), *(share(cell[method].mean) for cell in cells)]
    if best_peer(cells[0]):
        yield ["Best peer", *(share(best_peer(cell).mean) for cell in cells)]
        if JUDGED in cells[0]:
            yield [f"`{JUDGED}` minus best peer", *map(lead_text, cells)]
    yield ["Target", *map(share, TARGETS[name])]


def lead_text(cell: Cell) -> str:
    difference, error = lead(cell[JUDGED], best_peer(cell))
    return share(difference, "+") + (f" ± {share(error)}" if len(cell[JUDGED].accuracy) > 1 else "")


def title(method: str) -> str:
    return PEERS[method].title if method in PEERS else f"`{method}`"


def print_tables(found: Standings, choices: bool) -> None:
    for name, by_column in found.items():
        cells = list(by_column.values())
        seeds = len(next(iter(cells[0].values())).accuracy)
        print_table(f"{name}, {seeds} seeds", ["Votes per item", *COLUMNS], accuracy_rows(name, cells))
    print("Each peer has the setting that scored best in that cell, which favours the peers.")
    print("± is the standard error, paired by seed. The column `all` is one fit to all recorded votes.\n")
    print_by_method(
        "Expected calibration error", found, STRATEGIES, lambda score: share(score.calibration_error.mean())
    )
    if choices:
        print_by_method("The peers' best settings", found, PEERS, lambda score: score.choice)


def print_by_method(heading: str, found: Standings, methods: Iterable[str], text: Callable[[Score], str]) -> None:
    rows = [
        [name, title(method), *(text(cell[method]) for cell in cells.values())]
        for name, cells in found.items()
        for method in methods
        if method in cells[COLUMNS[0]]
    ]
    if rows:
        print_table(heading, ["Data set", "Method", *COLUMNS], rows)


def misses(found: Standings) -> Iterator[str]:
    for name, cells in found.items():
        for (column, cell), target in zip(cells.items(), TARGETS[name], strict=True):
            ours, peer = cell[JUDGED], best_peer(cell)
            if round(ours.mean, 9) < target:
                yield f"{name} at {column}: {ours.mean:.4f} is below the target of {target}"
            if peer:
                difference, error = lead(ours, peer)
                if round(-difference, 9) > (allowed := max(SLACK, 2 * error)):
                    yield (
                        f"{name} at {column}: {ours.mean:.4f} is more than {allowed:.4f} "
                        f"below {title(peer.method)}'s {peer.mean:.4f}"
                    )


def parsed() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, default=ROOT.parent / "shared/data", help="holds the data sets' folders"
    )
    parser.add_argument("--datasets", nargs="+", choices=SEEDS, default=SEEDS)
    parser.add_argument("--methods", nargs="+", choices=(*METHODS, "peers"), default=METHODS)
    parser.add_argument("--seeds", type=int, default=max(SEEDS.values()), help="at most this many, for a quick look")
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time, on one thread each")
    parser.add_argument("--choices", action="store_true", help="also print the setting that each peer chose")
    parser.add_argument("--plot", type=Path, help="a whole run draws to docs/img/accuracy.png, a part only if told")
    arguments = parser.parse_args()
    if min(arguments.seeds, arguments.jobs) < 1:
        parser.error("--seeds and --jobs must be at least 1")
    return arguments


def main() -> None:
    arguments = parsed()
    wanted = {*arguments.methods, *(PEERS if "peers" in arguments.methods else ())}
    methods = [method for method in METHODS if method in wanted]
    seeds = {name: min(count, arguments.seeds) for name, count in SEEDS.items() if name in arguments.datasets}
    runs = [
        run for method in methods for name in seeds for run in planned(arguments.folder / name, method, seeds[name])
    ]
    complete(runs, arguments.jobs)
    found = standings(runs)
    print_tables(found, arguments.choices)
    if arguments.plot or (seeds == SEEDS and len(methods) == len(METHODS)):
        draw(found, arguments.plot or ROOT / "docs/img/accuracy.png")
    if JUDGED in methods:
        conclude(list(misses(found)))


if __name__ == "__main__":
    main()
