from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import (
    Floats,
    Input,
    PathLike,
    Settings,
    as_array,
    as_assignments,
    as_input,
    as_path,
    compute,
    flattened,
    is_path,
    read_table,
    real,
    whole,
)
from ._errors import InputError
from ._measured import Layer, Measured, axes, require_column, sheet_html
from ._progress import Listener
from ._run import Run, load, probing

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

COLOURS = ("grey", "rgb", "cones")  # in the engine's order


class Analysis(Measured):
    """The measurements of filters, from `analyze`, or of anyone's model, from `probe`."""

    def __init__(self, native: _native.Study) -> None:
        self._native = native
        self._layers = [Layer(*layer[:4]) for layer in native.layers()]
        self._finding = native.finding()

    def __getstate__(self) -> dict[str, Any]:
        """The engine's part then keeps only what `compare` needs."""
        return vars(self) | {
            "units": self.units,
            "measurements": self.measurements,
            "fields": self.fields,
        }

    def __repr__(self) -> str:
        return f"<Analysis: {self._headline()}>"

    def _headline(self) -> str:
        return self._finding

    @cached_property
    def units(self) -> pd.DataFrame:
        """A row for each unit, with its kind, its fitted shape and its tuning, as in units.csv."""
        return read_table(self._native.units())

    @cached_property
    def measurements(self) -> dict[str, float]:
        """Each layer's figures, under names such as "model_oriented". NaN means "not defined"."""
        return self._native.measurements()

    @cached_property
    def fields(self) -> dict[str, Floats]:
        """Each layer's fields, as [units, n, n], with any frames and colours after the units."""
        return {layer[0]: layer[4] for layer in self._native.layers()}

    def save(self, out: PathLike) -> None:
        """Writes report.html, units.csv and the figures. `compare` takes a probe's folder too.

        Raises:
            InputError: If the folder holds the results of anything else.
        """
        self._native.save(as_path(out or ""), Listener(quiet=True))


class Comparison:
    """Models side by side. `compare` gives one."""

    table: pd.DataFrame
    """A row for each layer of each model, as in comparison.csv."""

    def __init__(self, table: pd.DataFrame, fields: list[Floats | None]) -> None:
        self.table = table
        self._fields = fields

    def _labels(self) -> list[str]:
        return [
            f"{run}: {layer}"
            for run, layer in zip(self.table["run"], self.table["layer"], strict=True)
        ]

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(self._labels())}>"

    def _repr_html_(self) -> str:
        shown = ["run", "layer", "units", "round", "oriented", "dead", "f1_f0", "sparseness"]
        sheets = [
            sheet_html(fields, label)
            for fields, label in zip(self._fields, self._labels(), strict=True)
            if fields is not None
        ]
        return self.table.filter(shown).to_html(
            index=False, float_format="{:.2f}".format
        ) + "".join(sheets)

    def plot(self, measurement: str, *, ax: Axes | None = None, **style: Any) -> Axes:
        """A bar for each layer, from a column of `table`. An undefined value says so."""
        require_column(self.table, measurement)
        values = self.table[measurement].to_numpy()
        ax = axes(ax)
        ax.barh(range(len(values)), np.nan_to_num(values), **style)
        for row in np.flatnonzero(np.isnan(values)):
            ax.text(0, float(row), " not defined", va="center")
        ax.set_yticks(range(len(values)), self._labels(), parse_math=False)
        ax.set(xlabel=measurement.replace("_", " "), ylim=(len(values) - 0.5, -0.5))
        return ax


Entrant: TypeAlias = Run | Analysis | Input


def _usual_name(entrant: Any) -> str:
    if is_path(entrant):
        return ""  # the engine names it after its file
    if isinstance(entrant, Run):
        return entrant.path or entrant.settings["model"]
    return entrant._layers[0].name if isinstance(entrant, Analysis) else "filters"


def _named(entrants: tuple[Any, ...]) -> list[tuple[str, Any]]:
    """A dict names its own. The others get their usual names, numbered where those are the same."""
    if len(entrants) == 1 and isinstance(entrants[0], Mapping):
        return [(str(name), entrant) for name, entrant in entrants[0].items()]
    if len(entrants) == 1 and isinstance(entrants[0], list | tuple):
        several = any(is_path(item) or isinstance(item, Measured) for item in entrants[0])
        entrants = tuple(entrants[0]) if several else entrants
    names = [_usual_name(entrant) for entrant in entrants]
    return [
        (
            f"{name}_{names[: i + 1].count(name)}" if name and names.count(name) > 1 else name,
            entrants[i],
        )
        for i, name in enumerate(names)
    ]


@overload
def analyze(
    run: Run,
    /,
    *,
    settings: Settings = ...,
    out: PathLike | None = ...,
    device: str = ...,
    threads: int | None = ...,
    quiet: bool = ...,
) -> Run: ...
@overload
def analyze(
    *filters: Input | Mapping[str, Input],
    settings: Settings = ...,
    out: PathLike | None = ...,
    device: str = ...,
    threads: int | None = ...,
    quiet: bool = ...,
) -> Analysis: ...
def analyze(
    *filters: Any,
    settings: Settings = None,
    out: PathLike | None = None,
    device: str = "auto",
    threads: int | None = None,
    quiet: bool = False,
) -> Analysis | Run:
    """Measures filters, as linear cells whose responses are rectified.

    Args:
        filters: Up to seven arrays of [units, n, n] or files of them, or one dict that names them.
            Each becomes a layer. [units, 3, n, n] is in colour, and [units, frames, n, n] is in
            space and time. One run, or its folder, is measured again and returned as a Run.
        settings: Those that start with "analysis.", and for filters data.colour and data.frames.
        out: A folder for the report. By default nothing is written.
    """
    assignments, where = as_assignments(flattened(settings)), compute(device, threads)
    named = _named(filters)
    if not named:
        raise InputError("give filters, or a run")
    if len(named) > 1 and any(isinstance(x, Measured) for _, x in named):
        raise InputError(
            "analyze takes one run, or filters. compare sets several models side by side"
        )
    first = named[0][1]
    with Listener(quiet) as listener:
        if len(named) == 1 and is_path(first) and os.path.isdir(as_path(first)):
            first = load(first)
        if len(named) == 1 and isinstance(first, Run):
            return Run(first._native.measure(assignments, as_path(out), where, listener))
        study = _native.analyze(
            [(name, as_input(x)) for name, x in named], assignments, where, listener
        )
        if out is not None:
            study.save(as_path(out), listener)
    return Analysis(study)


def _squares(values: ArrayLike, name: str) -> NDArray[Any]:
    """Flat rows, or squares with one colour, as [count, n, n]."""
    array = as_array(values, name)
    side = round(array.shape[-1] ** 0.5) if array.ndim == 2 else 0
    if side and side**2 == array.shape[1]:
        return array.reshape(-1, side, side)
    return array[:, 0] if array.ndim == 4 and array.shape[1] == 1 else array


def probe(
    function: Callable[[Floats], Any],
    size: int | None = None,
    background: float | None = None,
    contrast: float | None = None,
    *,
    name: str = "model",
    colour: str = "grey",
    frames: int = 1,
    patches: ArrayLike | None = None,
    fields: ArrayLike | None = None,
    window: float = 0,
    repeats: int = 1,
    batch: int = 256,
    settings: Settings = None,
    out: PathLike | None = None,
    threads: int | None = None,
    quiet: bool = False,
) -> Analysis:
    """Shows gratings and noise to any model, and takes the measurements that a run gets.

    Args:
        function: From float32 stimuli of [count, size, size] to responses of [count, ...], which
            are flattened to units. It is called on this thread, and its exceptions pass through.
            A PyTorch module is taken as it is, and `evs_cuda.pytorch.layer` picks a layer of one.
        size: Pixels on a side. By default it is that of `patches` or `fields`, or else 16.
        background: The level of the blank screen. By default it is that of `patches`, or else 0.5.
        contrast: A stimulus's standard deviation. By default it is that of `patches`, or else 0.18.
        name: What the tables and the report call the model.
        colour: With "rgb" or "cones", stimuli are [count, 3, size, size].
        frames: With more than one, stimuli are clips of [count, frames, size, size], with the
            latest frame last, and any colours after the frames.
        patches: Natural patches, as the model takes them, for its sparseness and its robustness.
        fields: One for each unit, shaped as a stimulus is. By default they are the spike-triggered
            averages, which are empty for a complex cell.
        window: σ of a Gaussian that multiplies every stimulus, in pixels, or 0 for none.
        repeats: For a noisy model, how many responses to each stimulus are averaged.
        batch: The most stimuli in one call.
        settings: Those that start with "analysis.".
        out: A folder for the report. By default nothing is written.

    Raises:
        InputError: If a response has the wrong shape or is not finite.
    """
    if not callable(function):
        raise InputError(
            f"probe needs a function, not {type(function).__name__}; analyze takes filters and runs"
        )
    if not name:
        raise InputError("name must not be empty")
    if (torch := sys.modules.get("torch")) and isinstance(function, torch.nn.Module):
        from .pytorch import layer

        function = layer(function)
    if colour not in COLOURS:
        raise InputError(f"colour must be one of {', '.join(COLOURS)}, not {colour!r}")
    plan = _native.Probe()
    plan.set_colour(COLOURS.index(colour))
    plan.frames = whole(frames, "frames")
    plan.name, plan.window = str(name), real(window, "window")
    plan.repeats, plan.batch = whole(repeats, "repeats"), whole(batch, "batch")
    plan.size = None if size is None else whole(size, "size")
    plan.background = None if background is None else real(background, "background")
    plan.contrast = None if contrast is None else real(contrast, "contrast")
    if patches is not None:
        plan.set_patches(_squares(patches, "patches"))
    if fields is not None:
        plan.set_fields(_squares(fields, "fields"))

    def respond(stimuli: Floats) -> NDArray[Any]:
        return as_array(function(stimuli), f'what "{name}" returned')

    token = probing.set(True)
    try:
        with Listener(quiet) as listener:
            study = _native.probe(
                respond,
                plan,
                as_assignments(flattened(settings)),
                compute("cpu", threads),
                listener,
            )
            if out is not None:
                study.save(as_path(out), listener)
    finally:
        probing.reset(token)
    return Analysis(study)


def compare(
    *entrants: Entrant | Mapping[str, Entrant],
    settings: Settings = None,
    out: PathLike | None = None,
    device: str = "auto",
    threads: int | None = None,
    quiet: bool = False,
) -> Comparison:
    """Sets models side by side, under one set of measurements.

    Args:
        entrants: Runs, results of `probe` or `analyze`, and arrays of filters; or the folders of
            runs and probes, and files of filters. One dict in their place gives them your names.
        settings: Those that start with "analysis.". What was probed keeps its own.
        out: A folder for the table and the report. By default nothing is written.
    """
    named = [
        (name, x._native if isinstance(x, Run | Analysis) else as_input(x))
        for name, x in _named(entrants)
    ]
    with Listener(quiet) as listener:
        text, fields = _native.compare(
            named,
            as_assignments(flattened(settings)),
            as_path(out),
            compute(device, threads),
            listener,
        )
    return Comparison(read_table(text), fields)
