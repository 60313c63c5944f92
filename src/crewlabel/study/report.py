"""A study's report: one HTML file that needs nothing else."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from crewlabel.study.experiments import Experiment
from crewlabel.study.material import Material

_TITLES = {
    "pool_ap": "Average precision on the pool",
    "heldout_ap": "Average precision, held out",
    "accuracy": "Labels right",
}
_COLOURS = [colormaps["tab10"](number) for number in range(10)]


def report(results: pd.DataFrame, materials: Sequence[Material], experiments: Sequence[Experiment]) -> str:
    """Return the report's HTML, with a section for each data set and experiment."""
    methods = results["method"].unique().tolist()
    sections = []
    for material in materials:
        for experiment in experiments:
            own = results[(results["data"] == material.name) & (results["experiment"] == experiment.name)]
            sections.append(
                {
                    "title": f"{material.name} · {experiment.title}",
                    "about": _about(material, experiment, own),
                    "curves": _curves(own, methods),
                    "quality": _quality(own),
                    "votes": own["votes"].max(),
                    "final": final_figures(own).to_dict("index"),
                }
            )
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    return templates.get_template("report.html").render(sections=sections, titles=_TITLES)


def final_figures(results: pd.DataFrame) -> pd.DataFrame:
    """Return a row per method, with each measure's mean and standard error at the last step.

    `results` must be those of one experiment on one data set.
    """
    last = results[results["votes"] == results["votes"].max()]
    return pd.DataFrame(last.groupby("method", sort=False)[list(_TITLES)].agg(["mean", "sem"]))


def _about(material: Material, experiment: Experiment, own: pd.DataFrame) -> str:
    tasks = own["task"].unique().tolist()
    runs = own["seed"].nunique()
    classes = (
        "All classes at once" if tasks == ["all"] else f"One class against as many other items, for {', '.join(tasks)}"
    )
    if experiment.recorded and material.votes is not None:
        crowd = f"The recorded votes of {material.votes['labeler'].nunique()} people, replayed"
    elif experiment.recorded:
        crowd = f"The data has no recorded votes, so there are {experiment.crowd}"
    else:
        crowd = str(experiment.crowd)
    return f"{classes}. {crowd}. {runs} {'run' if runs == 1 else 'runs'} per curve."


def _curves(own: pd.DataFrame, methods: list[str]) -> str:
    figure = Figure((12, 3.8), layout="constrained")
    for axes, (measure, title) in zip(figure.subplots(1, 3), _TITLES.items(), strict=True):
        for method, runs in own.groupby("method", sort=False):
            number = methods.index(str(method))
            _band(axes, runs, measure, str(method), _COLOURS[number % 10], ("-", "--", ":")[number // 10 % 3])
        axes.set_title(title)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return _embedded(figure)


def _quality(own: pd.DataFrame) -> str | None:
    """Return a chart of Q for the first method that has one, or None unless some simulated labelers are careless."""
    known = own.dropna(subset="q_auroc")
    if known.empty:
        return None
    runs = known[known["method"] == known["method"].iloc[0]]
    figure = Figure((8, 3.2), layout="constrained")
    means, separation = figure.subplots(1, 2)
    _band(means, runs, "q_careful", "careful", _COLOURS[0])
    _band(means, runs, "q_careless", "careless", _COLOURS[3])
    _band(separation, runs, "q_auroc", "", _COLOURS[0])
    means.set_title(f"Mean quality Q, with {runs['method'].iloc[0]}", parse_math=False)
    means.legend(frameon=False)
    separation.set_title("How well Q tells them apart (AUROC)")
    return _embedded(figure)


def _band(axes: Axes, runs: pd.DataFrame, measure: str, name: str, colour: object, style: str = "-") -> None:
    """Plot a measure's mean against the votes spent, with a band of one standard error."""
    by_votes = runs.groupby("votes")[measure]
    mean, error = by_votes.mean(), np.nan_to_num(by_votes.sem())
    axes.plot(mean.index, mean, style, color=colour, label=" " + name.replace("$", r"\$"))
    axes.fill_between(mean.index, mean - error, mean + error, color=colour, alpha=0.15, linewidth=0)
    axes.set_xlabel("Votes spent")
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def _embedded(figure: Figure) -> str:
    """Return the figure as an SVG data URL, which is the same on every run."""
    svg = io.BytesIO()
    with rc_context({"svg.hashsalt": "crewlabel"}):
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
