from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from ._arguments import Data, PathLike, Settings, as_path, compute, read_table
from ._errors import InputError
from ._measured import axes, require_column
from ._progress import Callback, Listener
from ._run import Run, load
from ._training import Config, order_for

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class _Runs(Mapping[str, Run]):
    """A large sweep's runs need not all be in memory, so each is opened when it is asked for."""

    def __init__(self, names: list[str], folder: str, open_run: Callable[[str], Run]) -> None:
        self._names = dict.fromkeys(names)
        self._folder = folder
        self._open = open_run

    def __getitem__(self, name: str) -> Run:
        if name not in self._names:
            raise KeyError(name)
        return self._open(os.path.join(self._folder, name))

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class Sweep:
    """The runs of a grid. `sweep` gives one."""

    results: pd.DataFrame
    """A row for each run, with its status, its settings and its measurements, as in results.csv."""
    groups: pd.DataFrame
    """Their means and standard deviations over seeds, as in groups.csv."""
    runs: Mapping[str, Run]
    """The finished runs, under the names in `results`."""

    def __init__(
        self, results: pd.DataFrame, groups: pd.DataFrame, runs: Mapping[str, Run]
    ) -> None:
        self.results, self.groups, self.runs = results, groups, runs

    def __repr__(self) -> str:
        return f"<Sweep: {len(self.runs)} of {len(self.results)} runs finished>"

    def _repr_html_(self) -> str:
        varies = self.results.nunique(dropna=False) > 1
        shown = self.results.loc[:, varies | self.results.columns.isin(["name", "status"])]
        return shown.to_html(max_rows=20, max_cols=14, index=False)

    def plot(self, measurement: str, against: str, *, ax: Axes | None = None, **style: Any) -> Axes:
        """A measurement against a setting, with a dot for each run and a line through the means."""
        for column in (measurement, against):
            require_column(self.results, column)
        runs = self.results[self.results["status"] == "finished"]
        means = runs.groupby(against)[measurement].mean()
        ax = axes(ax)
        (line,) = ax.plot(means.index, means, **style)
        ax.scatter(runs[against], runs[measurement], s=12, color=line.get_color())
        ax.set(xlabel=against, ylabel=measurement.replace("_", " "))
        return ax


def sweep(
    config: Config = None,
    data: Data = None,
    settings: Settings = None,
    out: PathLike | None = None,
    device: str = "auto",
    *,
    threads: int | None = None,
    resume: bool = False,
    cohort: int = 0,
    streams: int = 0,
    callback: Callback | None = None,
    quiet: bool = False,
) -> Sweep:
    """Trains and measures every run of a grid.

    The arguments are those of `train`, but a list in `settings` is an axis of the grid, as in
    {"lambda": [0.1, 0.3], "seed": [0, 1, 2]}. The callback's dict names its "run". A run that
    fails gives a warning, and has its reason in `results`.

    Without `out` all runs stay in memory, and Ctrl-C loses them. Give it for a long sweep.

    Args:
        cohort: The most models that share a GPU stream, or 0 to choose.
        streams: The most streams on each GPU, or 0 to choose.
    """
    if not (0 <= cohort <= 1024 and 0 <= streams <= 256):
        raise InputError("cohort must be from 0 to 1024, and streams from 0 to 256")
    order = order_for(config, data, settings, out, resume, compute(device, threads))
    with Listener(quiet, callback) as listener:
        text, groups, held, failure = order.sweep(cohort, streams, listener)
    if failure:
        warnings.warn(failure, stacklevel=2)
    results = read_table(text)
    names = list(results.loc[results["status"] == "finished", "name"])
    if out is None:
        return Sweep(results, read_table(groups), {name: Run(held[name]) for name in names})
    folder = os.path.join(os.path.abspath(as_path(out)), "runs")
    runs = _Runs(names, folder, partial(load, device=device, threads=threads))
    return Sweep(results, read_table(groups), runs)
