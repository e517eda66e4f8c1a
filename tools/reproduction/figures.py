"""The pictures of the report."""

from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from reproduction import thesis

COLOURS = ["#0072b2", "#e69f00", "#000000", "#009e73", "#cc79a7"]


def sheet(fields: np.ndarray, side: int = 8) -> np.ndarray:
    """The first units, unsorted, so that nothing is picked. Each has its own contrast."""
    tiles = fields[: side * side] / np.abs(fields[: side * side]).max((1, 2), keepdims=True)
    tiles = np.pad(tiles, ((0, 0), (0, 1), (0, 1)), constant_values=1)
    return np.block([list(row) for row in tiles.reshape(side, side, *tiles.shape[1:])])


def draw_fields(runs: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(12, 4.6), layout="constrained")
    columns = figure.subplots(2, 6).T
    for column, (model, entry) in zip(columns, thesis.TABLE_5_2.items(), strict=True):
        column[0].set_title(model, fontsize=7.5)
        for axes, layer in zip(column, ("retina", "v1"), strict=True):
            fields = np.load(runs.path[model] / "fields" / f"{layer}.npy")
            axes.imshow(sheet(fields), cmap="gray", vmin=-1, vmax=1, interpolation="nearest")
            axes.set(xticks=[], yticks=[])
            axes.set_xlabel(f"{layer.capitalize()}. Thesis: {getattr(entry, layer)}", fontsize=8)
    figure.savefig(path, dpi=110)


def draw_sweeps(sweeps: dict[str, pd.DataFrame], path: Path) -> None:
    panels = {
        "chi_squared": "χ², the thesis's measure",
        "robust_chi_squared": "χ² of robust orientedness",
        "retina_round": "Retina, share round",
        "v1_oriented": "V1, share oriented",
    }
    levels = sorted({noise for runs in sweeps.values() for noise in runs["v1.noise"]})
    colours = dict(zip(levels, cycle(COLOURS)))
    figure = Figure(figsize=(12, 2.8), layout="constrained")
    row = figure.subplots(1, len(panels), sharey=True)
    for axes, (measure, label) in zip(row, panels.items(), strict=True):
        for place, runs in enumerate(sweeps.values()):
            height = place + np.linspace(-0.25, 0.25, len(runs))
            axes.scatter(runs[measure], height, s=10, c=runs["v1.noise"].map(colours))
        axes.set(xlabel=label, yticks=range(len(sweeps)), yticklabels=list(sweeps))
        axes.set_xlim(left=-0.01)
    keys = [Patch(color=colour, label=f"{noise:g}") for noise, colour in colours.items()]
    row[-1].legend(handles=keys, title="V1's noise", loc="upper left", bbox_to_anchor=(1, 1))
    row[0].axvline(0.15, color="grey", linewidth=1)  # the thesis's line between the sweeps
    row[0].invert_yaxis()
    figure.savefig(path, dpi=110)
