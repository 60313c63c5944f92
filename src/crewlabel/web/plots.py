"""Plots for the owner's pages, as SVG in colours that work on light and dark."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fastapi import Response

from crewlabel.project.dossier import Dossier

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INK, _LINE, _WARNING = "#7b8594", "#3f7fe0", "#d9661f"
_drawing = threading.Lock()  # Matplotlib's fonts and settings are shared


def statistic(evidence: Dossier) -> Response:
    with _axes("Vote") as (axes, svg):
        values = [float("nan") if value is None else value for value in evidence.statistic_by_vote]
        axes.plot(range(1, len(values) + 1), values, color=_LINE)
        axes.axhline(evidence.threshold, color=_WARNING, linestyle="--", linewidth=1)
        axes.annotate(
            "fails", (0.01, evidence.threshold), (0, 3), axes.get_yaxis_transform(), "offset points", color=_WARNING
        )
        axes.margins(y=0.15)
    return _response(svg)


def quality(evidence: Dossier) -> Response:
    with _axes("Vote") as (axes, svg):
        axes.plot(range(1, evidence.votes + 1), evidence.quality_by_vote, color=_LINE)
        axes.axhline(0, color=_INK, linewidth=0.6)
    return _response(svg)


@contextmanager
def _axes(across: str) -> Iterator[tuple["Axes", io.BytesIO]]:
    # Imported here, so that a server whose owner looks at no plot starts without it.
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    with _drawing, rc_context({"svg.hashsalt": "crewlabel"}):
        figure, svg = Figure((4.8, 2.4), layout="constrained"), io.BytesIO()
        axes = figure.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(_INK)
        axes.tick_params(colors=_INK)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.set_xlabel(across, color=_INK)
        yield axes, svg
        figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None, "Creator": None})


def _response(svg: io.BytesIO) -> Response:
    policy = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}
    return Response(svg.getvalue(), media_type="image/svg+xml", headers=policy)
