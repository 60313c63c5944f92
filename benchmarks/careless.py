"""How soon careless labelers are paused, how seldom careful ones are, and what it costs.

Exits with an error if a target is missed.
"""

import argparse
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import SEEDS
from careless_runs import Scenario, harm, replayed_accuracy, simulated, whole_replay
from report import conclude, print_table, share
from standings import COLUMNS
from threadpoolctl import threadpool_limits
from votes_only import DATASETS as WITHOUT_FEATURES

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
TARGETS = {Scenario(5): (16, 45), Scenario(2): (36, 90)}  # median, and 95% paused by
KINDS = {
    "Random clicking": {},
    "The same, with `cal`": {"strategy": "cal"},
    "Refits 500 votes apart": {"period": 500},
    "Half of the crowd": {"careless": 10},
    "One answer": {"kind": "constant"},
    "The answer that 80% of the pool has": {"kind": "constant", "pool": "skewed"},
    "Always wrong": {"kind": "wrong"},
    "Random after 100 careful votes": {"careful_for": 100, "votes_each": 300},
}
LONG = {"2,500 votes each, refits 500 apart": {"votes_each": 2500, "period": 500}}
GOOD, REAL_SEEDS = 0.75, 3


def pauses(pool: Executor, folder: Path, seeds: int, kinds: dict[str, dict] = KINDS) -> Iterator[str]:
    rows = []
    for title, changes in kinds.items():
        for scenario in (Scenario(5, **changes), Scenario(2, **changes)):
            found = list(pool.map(partial(simulated, folder, scenario), range(seeds)))
            delays = np.concatenate([outcome.delays for outcome in found])
            median, most = np.quantile(delays, [0.5, 0.95], method="higher")
            wrong, careful = sum(o.wrongly_paused for o in found), sum(o.careful for o in found)
            times = [f"{value:.0f}" if np.isfinite(value) else "never" for value in (median, most)]
            caught = f"{np.isfinite(delays).sum()} of {len(delays)}"
            rows.append([title, str(scenario.classes), *times, caught, f"{wrong} of {careful}"])
            if wrong > 0.01 * careful:
                yield f"{title}, {scenario.classes} classes: {wrong} of {careful} careful labelers were paused"
            if scenario in TARGETS and (median > TARGETS[scenario][0] or most > TARGETS[scenario][1]):
                yield f"{title}, {scenario.classes} classes: paused after {median} and {most} votes"
    header = ["Carelessness", "Classes", "Median", "95% by", "Careless paused", "Careful paused"]
    print_table(f"Votes until the pause, {seeds} seeds", header, rows)


def damage(pool: Executor, folder: Path, seeds: int) -> Iterator[str]:
    rows = []
    for scenario in (Scenario(classes, votes_each=each) for classes in (5, 2) for each in (25, 100)):
        beside, alone = np.mean(list(pool.map(partial(harm, folder, scenario), range(seeds))), axis=0)
        rows.append([str(scenario.classes), str(scenario.votes_each), share(beside), share(alone)])
        if alone - beside > 0.01:
            yield f"{scenario.classes} classes: the careless members cost {alone - beside:.4f}"
    print_table("Accuracy", ["Classes", "Votes each", "With the careless five", "Without them"], rows)


def real_crowds(pool: Executor, folder: Path, seeds: int) -> Iterator[str]:
    runs = range(min(seeds, REAL_SEEDS))
    tables = {
        name: pd.concat(pool.map(partial(whole_replay, folder / name), runs)) for name in (*SEEDS, *WITHOUT_FEATURES)
    }
    counts = {}
    for name, table in tables.items():
        good, paused = table["truly"] >= GOOD, table["status"] == "paused"
        counts[name] = np.array([(good & paused).sum(), good.sum(), (~good & paused).sum(), (~good).sum()])
    counts["All"] = total = sum(counts.values())
    rows = [[name, f"{n[0]} of {n[1]}", f"{n[2]} of {n[3]}"] for name, n in counts.items()]
    print_table(f"Paused in {len(runs)} whole replays", ["Data set", "Right 75% or more", "The others"], rows)
    if total[0] > 0.02 * total[1]:
        yield f"{total[0]} of {total[1]} good labelers were paused"
    yield from _near_chance(pd.concat(pool.map(partial(whole_replay, folder / "music_genre"), range(seeds))))


def _near_chance(music: pd.DataFrame) -> Iterator[str]:
    busy = music[(music["recorded"] >= 100) & (music["truly"] < 0.2)]
    rows = []
    for name, own in busy.groupby("labeler"):
        votes = own["votes"].where(own["status"] == "paused", np.inf)
        first = own.iloc[0]
        rows.append([str(first["recorded"]), share(first["truly"]), f"{votes.median():.0f}", f"{votes.max():.0f}"])
        if votes.max() > 30:
            yield f"music_genre: {name} was paused after {votes.max()} votes"
    if len(rows) != 3:
        yield f"music_genre has {len(rows)} busy labelers near chance, not three"
    header = ["Recorded votes", "True balanced accuracy", "Paused after: median", "At the latest"]
    print_table("The busy labelers near chance in music_genre", header, rows)


def cost(pool: Executor, folder: Path, seeds: int) -> Iterator[str]:
    rows = []
    for name, most in SEEDS.items():
        on, off = (
            np.mean(list(pool.map(partial(replayed_accuracy, folder / name, policy), range(min(most, seeds)))), axis=0)
            for policy in ("pause", "off")
        )
        rows.append([name, *(f"{share(a)} ({share(a - b, '+')})" for a, b in zip(on, off, strict=True))])
        yield from (f"{name} at {at} loses {x:.4f}" for at, x in zip(COLUMNS, off - on, strict=True) if x > 0.02)
    print_table("Accuracy with pausing on (and its change from off)", ["Votes per item", *COLUMNS], rows)


PARTS = {"pauses": pauses, "damage": damage, "real": real_crowds, "cost": cost, "long": partial(pauses, kinds=LONG)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="holds the data sets' folders")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time, on one thread each")
    arguments = parser.parse_args()
    with ProcessPoolExecutor(arguments.jobs, initializer=threadpool_limits, initargs=(1,)) as pool:
        conclude([miss for part in arguments.parts for miss in PARTS[part](pool, arguments.folder, arguments.seeds)])


if __name__ == "__main__":
    main()
