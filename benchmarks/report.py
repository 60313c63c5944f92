"""What the peer benchmarks print: Markdown tables, then the targets that were missed."""

import sys
from collections.abc import Iterable, Sequence


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def share(value: float, sign: str = "") -> str:
    """Three decimals without the leading zero. `sign="+"` marks a difference."""
    return f"{value:{sign}.3f}".replace("0.", ".", 1)


def conclude(misses: Sequence[str]) -> None:
    if misses:
        sys.exit("\n".join(f"Missed: {miss}" for miss in misses))
    print("Every target that was checked is met.")
