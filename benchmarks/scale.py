"""The service at 10,000 and a million items: latency, refits, memory and the owner's page. It needs a quiet Linux."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from generated import CLASSES, COMMAND, ERROR, ITEMS_PER_VOTE, Cost, make_project, new_database, peak_in, run
from load import connect, request, timed_crowd
from report import conclude, print_table
from threadpoolctl import threadpool_limits

from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.labelers import labeling
from crewlabel.project.labelers.invitations import identify, invite
from crewlabel.project.status import read_status
from crewlabel.store import items
from crewlabel.worker.refit import Refitter

LABELERS, SMALL, ROUNDS = 200, 10_000, 3
MOST_WITHHELD, TRIES = 0.05, 20
MOST_TIMES_BARE = {"SQLite": 4, "PostgreSQL": 6}
MOST = {"latency": 1.5, "page": 3, "refit": 12, "megabytes": 4000}


@contextmanager
def started(*command: object) -> Iterator[tuple[int, str, str]]:
    """A server's process id, address and owner's token."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as server:
        try:
            url, _, token = server.stdout.readline().split()[-1].partition("/join/")
            yield server.pid, url, token
        finally:
            server.terminate()


def peak_megabytes(pid: int | str) -> float:
    return peak_in(Path(f"/proc/{pid}/status").read_text())


def stolen_seconds() -> float:
    """What the host of a virtual machine has withheld from its cores so far."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def undisturbed(turn: Callable[[], list[float]], then: Callable[[], object] = bool) -> list[float]:
    """The times of the first turn during which the host withheld little, since any other measures the host."""
    for _ in range(TRIES):
        start, stolen = time.monotonic(), stolen_seconds()
        times = turn()
        withheld = (stolen_seconds() - stolen) / (time.monotonic() - start) / (os.cpu_count() or 1)
        then()
        if withheld <= MOST_WITHHELD:
            return times
        print(f"The host withheld {withheld:.1%} of the cores, so this turn is repeated.", file=sys.stderr)
    sys.exit(f"The host withheld over {MOST_WITHHELD:.0%} of the cores in {TRIES} turns. Use a quieter machine.")


def page_milliseconds(url: str, token: str, path: str, times: int) -> float:
    found = []
    with closing(connect(url)) as connection:
        for _ in range(times):
            start = time.perf_counter()
            request(connection, token, "GET", path)
            found.append(time.perf_counter() - start)
    return 1e3 * float(np.median(found))


class Service:
    """A served project with its worker, and a simulated crowd for it."""

    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self.project, self.times = stack.enter_context(ProjectStorage(folder)), []
        self.tokens = [each.token for each in invite(self.project, [str(number) for number in range(LABELERS)])]
        with self.project.database.reading() as tx:
            self.truth = {key: int(name) % CLASSES for name, key in zip(*items.names_and_keys(tx), strict=True)}
        self.pid, self.url, self.owner = stack.enter_context(started(*COMMAND, "serve", folder, "--port", 0))
        self.catch_up()

    def catch_up(self) -> None:
        while not read_status(self.project, quick=True).up_to_date:
            time.sleep(0.5)

    def answer(self, key: str) -> str:
        return str((self.truth[key] + (random.random() < ERROR) * random.randrange(1, CLASSES)) % CLASSES)

    def load(self, seconds: float) -> None:
        """The worker is at work meanwhile, since there is always a new vote."""
        self.times += undisturbed(lambda: timed_crowd(self.url, self.tokens, self.answer, seconds), self.catch_up)

    def measures(self) -> dict[str, float]:
        (worker,) = "".join(path.read_text() for path in Path(f"/proc/{self.pid}/task").glob("*/children")).split()
        pages = {"page": ("/owner", 101), "gallery": ("/owner/gallery", 5)}
        found = {name: page_milliseconds(self.url, self.owner, *page) for name, page in pages.items()}
        return found | {"megabytes": peak_megabytes(worker)}


def service(scratch: Path, arguments: argparse.Namespace) -> Iterator[str]:
    """The three servers take turns, so that a slow minute of the machine does not fall on one alone."""
    with ExitStack() as stack:
        served, bare_times, place = {}, [], new_database(arguments.postgres) or scratch / "bare.sqlite"
        for n_items in (SMALL, arguments.items):
            folder = scratch / f"service-{n_items}"
            costs = make_project(folder, n_items, LABELERS, "pooled", new_database(arguments.postgres))
            served[f"{n_items:,} items"] = Service(stack, folder)
        os.sync()
        _, url, _ = stack.enter_context(started(sys.executable, Path(__file__).with_name("load.py"), place))
        for _ in range(ROUNDS):
            bare_times += undisturbed(lambda: timed_crowd(url, ["none"] * LABELERS, lambda _: "0", arguments.seconds))
            for each in served.values():
                each.load(arguments.seconds)
        found = {"Two bare routes": percentiles(bare_times)}
        found |= {name: percentiles(each.times) | each.measures() for name, each in served.items()}
    columns = {"votes": "Votes", "median": "Median, ms", "p95": "95th percentile, ms", "p99": "99th, ms"}
    columns |= {"megabytes": "Worker's peak, MB", "page": "Overview, ms", "gallery": "Gallery, ms"}
    rows = [
        [name, *(f"{own[c]:,.1f}".removesuffix(".0") if c in own else "" for c in columns)]
        for name, own in found.items()
    ]
    print_table("Lease plus vote", ["", *columns.values()], rows)
    if not arguments.postgres:
        print_commands(folder, costs)
    bare, small, large = found.values()
    ratios = {"bare": max(small["p95"], large["p95"]) / bare["p95"], "latency": large["p95"] / small["p95"]}
    ratios |= {"page": large["page"] / small["page"], "megabytes": large["megabytes"]}
    most = MOST | {"bare": MOST_TIMES_BARE["PostgreSQL" if arguments.postgres else "SQLite"]}
    print(f"At the 95th percentile, the slower project takes {ratios['bare']:.1f} times as long as the bare routes.")
    yield from (f"{name}: {value:.2f}, against {most[name]}" for name, value in ratios.items() if value > most[name])


def percentiles(times: list[float]) -> dict[str, float]:
    found = 1e3 * np.percentile(times, [50, 95, 99])
    return {"votes": len(times), **dict(zip(("median", "p95", "p99"), found, strict=True))}


def print_commands(folder: Path, costs: dict[str, Cost]) -> None:
    costs["export"] = run("export", folder, "-o", folder.with_name("labels.csv"))
    costs |= {"backup": run("backup", folder, "-o", folder.with_name("backup.zip")), "check": run("check", folder)}
    rows = [[f"`{name}`", f"{cost.seconds:.0f}", f"{cost.megabytes:,.0f}"] for name, cost in costs.items()]
    print_table("Commands on the larger project", ["Command", "Seconds", "Peak MB"], rows)


def timed_refits(folder: Path, n_labelers: int) -> tuple[float, float, float, float]:
    """The first refit and the median of three more, each after a vote by everybody; the peak; the labels right."""
    with ProjectStorage(folder) as project, threadpool_limits(1):
        crowd = [identify(project, each.token).id for each in invite(project, list(map(str, range(n_labelers))))]
        refitter, times = Refitter(project), []
        for _ in range(4):
            start = time.process_time()
            labels = refitter.refit().results.labels[0]
            times.append(time.process_time() - start)
            for labeler in crowd:
                for lease in labeling.claim(project, labeler, 1).leases:
                    with project.database.reading() as tx:
                        right = str(items.by_key(tx, lease.key)[0] % CLASSES)
                    labeling.submit(project, labeler, lease.name, {"label": right})
    return times[0], np.median(times[1:]), peak_megabytes("self"), np.mean(labels.label == labels.items % CLASSES)


def refits(scratch: Path, arguments: argparse.Namespace) -> Iterator[str]:
    rows = []
    for strategy, n_labelers in (("pooled", LABELERS), ("cal", LABELERS), ("cal", 5)):
        found = []
        for n_items in (arguments.items // 10, arguments.items):
            make_project(folder := scratch / f"{strategy}-{n_labelers}-{n_items}", n_items, n_labelers, strategy, None)
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                found.append(fresh.submit(timed_refits, folder, n_labelers).result())
            first, later, megabytes, right = found[-1]
            sizes = (f"`{strategy}`", str(n_labelers), f"{n_items:,}", f"{n_items // ITEMS_PER_VOTE:,}")
            rows.append([*sizes, f"{first:.1f}", f"{later:.1f}", f"{megabytes:,.0f}", f"{right:.1%}"])
        if (growth := max(np.divide(found[1][:2], found[0][:2]))) > MOST["refit"] or megabytes > MOST["megabytes"]:
            yield f"{strategy} with {n_labelers} labelers: {growth:.1f} times the time, {megabytes:,.0f} MB"
    header = ["Strategy", "Labelers", "Items", "Votes", "First refit, s", "Later ones, s", "Peak MB", "Labels right"]
    print_table("Refit and ranking", header, rows)


def main() -> None:
    parts, parser = {"service": service, "refits": refits}, argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--seconds", type=float, default=20, help="of each round")
    parser.add_argument("--postgres", help="postgresql://USER@HOST of a server for the service's databases")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        conclude([miss for part in arguments.parts for miss in parts[part](Path(scratch), arguments)])


if __name__ == "__main__":
    main()
