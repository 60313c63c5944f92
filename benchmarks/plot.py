"""The accuracy benchmark as a picture: a panel per data set."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from peers.roster import PEERS
from standings import COLUMNS, Cell, Score, Standings, best_peer, standard_error

# Okabe and Ito's colours, with a marker each, so that the lines stay apart for colour-blind readers.
OURS = {"pooled": ("#0072b2", "o"), "random": ("#56b4e9", "s"), "cal": ("#009e73", "^")}
BEST_PEER, EACH_PEER = ("#d55e00", "D"), "#c4c4c4"


def draw(found: Standings, path: Path) -> None:
    across = min(2, len(found))
    down = -(-len(found) // across)
    figure = Figure(figsize=(10, 3.6 * down + 0.7), layout="constrained")
    for number, (name, cells) in enumerate(found.items(), 1):
        _panel(figure.add_subplot(down, across, number), name, [cells[column] for column in COLUMNS])
    handles, labels = figure.axes[0].get_legend_handles_labels()
    legend = dict(zip(labels, handles, strict=True))
    figure.legend(legend.values(), legend, loc="outside upper center", ncols=len(legend), frameon=False)
    caption = "Votes per item\nBands are two standard errors over the seeds. Methods far behind start below the panels."
    figure.supxlabel(caption, fontsize="medium")
    figure.supylabel("Labels right, on the whole pool", fontsize="medium")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)


def _panel(axes: Axes, name: str, cells: list[Cell]) -> None:
    for method, style in OURS.items():
        if method in cells[0]:
            _curve(axes, [cell[method] for cell in cells], f"crewlabel, {method}", *style, above=method == "pooled")
    if peers := [method for method in PEERS if method in cells[0]]:
        _curve(axes, [best_peer(cell) for cell in cells], "best peer at each budget", *BEST_PEER)
    for method in peers:
        axes.plot([cell[method].mean for cell in cells], color=EACH_PEER, linewidth=1, zorder=1, label="each peer")
    _zoom(axes, cells[0])
    axes.set_title(name)
    axes.set_xticks(range(len(COLUMNS)), [*COLUMNS[:-1], "all recorded"])
    axes.yaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="y", color="#eeeeee")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def _zoom(axes: Axes, first: Cell) -> None:
    """Keep the weakest methods from squeezing the contest into a corner."""
    if contenders := [score for score in (first.get("pooled"), first.get("random"), best_peer(first)) if score]:
        low = min(score.mean - 2 * standard_error(score.accuracy) for score in contenders)
        axes.set_ylim(low - 0.03, axes.dataLim.ymax + 0.01)


def _curve(axes: Axes, scores: list[Score], label: str, colour: str, marker: str, above: bool = False) -> None:
    mean = np.array([score.mean for score in scores])
    band = 2 * np.array([standard_error(score.accuracy) for score in scores])
    axes.plot(mean, color=colour, marker=marker, markersize=5, label=label, zorder=3 if above else 2)
    axes.fill_between(range(len(scores)), mean - band, mean + band, color=colour, alpha=0.18, linewidth=0)
