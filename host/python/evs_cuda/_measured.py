"""What a run shares with analysed filters and probed models: fields, units and their pictures."""

from __future__ import annotations

import base64
import html
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _native
from ._arguments import Floats
from ._errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class Layer(NamedTuple):
    name: str
    title: str
    field_kind: str  # empty if it has no fields
    frames: int = 1


def axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def require_column(table: pd.DataFrame, column: str) -> None:
    if column not in table:
        raise InputError(f'there is no column "{column}"; there are {", ".join(table.columns)}')


def sheet_html(fields: Floats, caption: str, frames: int = 1) -> str:
    picture = base64.b64encode(_native.sheet_png(fields[:100], frames)).decode()
    return (
        '<figure style="display:inline-block;vertical-align:top;max-width:24em;margin:0 1em 1em 0">'
        f'<img src="data:image/png;base64,{picture}" alt="Fields" style="max-width:100%">'
        f"<figcaption>{html.escape(caption)}</figcaption></figure>"
    )


def _pictures(fields: Floats, frames: int) -> Floats:
    """[units, frames, n, n, colours], with each unit scaled to its own peak."""
    clips = fields.reshape(len(fields), frames, -1, *fields.shape[-2:])
    peaks = np.abs(clips).max(axis=(1, 2, 3, 4), keepdims=True)
    return np.moveaxis((clips / np.where(peaks > 0, peaks, 1)).astype(np.float32), 2, -1)


def _tiled(pictures: Floats, columns: int) -> Floats:
    """For imshow, from [count, n, n, colours]. Nothing is drawn between them."""
    count, size, _, colours = pictures.shape
    rows = -(-count // columns)
    tiles = np.full((rows * columns, size + 1, size + 1, colours), np.nan, np.float32)
    tiles[:count, :size, :size] = pictures
    sheet = tiles.reshape(rows, columns, *tiles.shape[1:]).swapaxes(1, 2)
    sheet = sheet.reshape(rows * (size + 1), -1, colours)[:-1, :-1]
    return sheet[..., 0] if colours == 1 else np.nan_to_num((sheet + 1) / 2, nan=1)


class Measured:
    """Each plot draws on the matplotlib axes `ax`, or on new ones, and returns them.

    With no `layer`, the last one that has fields is meant. Further keywords go to matplotlib.
    """

    _layers: list[Layer]

    @property
    def fields(self) -> dict[str, Floats]:
        raise NotImplementedError

    @property
    def units(self) -> pd.DataFrame:
        raise NotImplementedError

    def _headline(self) -> str:
        raise NotImplementedError

    def _layer(self, name: str | None) -> Layer:
        shown = {layer.name: layer for layer in self._layers if layer.field_kind}
        if name is not None and name not in shown:
            raise InputError(f'the layer must be one of {", ".join(shown)}, not "{name}"')
        return shown[name or list(shown)[-1]]

    def _units_of(self, layer: Layer) -> pd.DataFrame:
        return self.units[self.units["layer"] == layer.name]

    def _shaped_units(self, layer: Layer) -> pd.DataFrame:
        if "kind" not in self.units:
            raise InputError("the run learned from signals, so its fields have no shape to show")
        return self._units_of(layer)

    def _repr_html_(self) -> str:
        parts = [f"<p><b>{html.escape(self._headline())}</b></p>"]
        for layer in self._layers:
            if not layer.field_kind or self.fields[layer.name].ndim < 3:
                continue
            kinds = self._units_of(layer)["kind"]
            counts = ", ".join(f"{n} {kind}" for kind, n in kinds.value_counts().items())
            shown = " The first 100 are shown." if len(kinds) > 100 else ""
            caption = f"{layer.title}: {counts}. The fields are {layer.field_kind}.{shown}"
            parts.append(sheet_html(self.fields[layer.name], caption, layer.frames))
        return "".join(parts)

    def plot_fields(
        self,
        layer: str | None = None,
        *,
        kind: str | None = None,
        count: int | None = None,
        columns: int | None = None,
        sort_by: str | None = None,
        ax: Axes | None = None,
        **style: Any,
    ) -> Axes:
        """A sheet of fields, each scaled to its own peak, with zero as mid-grey.

        A field in space and time is a strip of its frames, with the latest on the right.

        Args:
            kind: Show only the "on", "off", "oriented", "other" or "dead" units.
            count: Show only so many, evenly spaced.
            columns: Fields in a row of the sheet.
            sort_by: A column of `units` to order them by, such as "gabor_orientation".
        """
        chosen = self._layer(layer)
        units = self._shaped_units(chosen)
        units = units[units["kind"] == kind] if kind else units
        if units.empty:
            raise InputError(f'{chosen.title} has no units of the kind "{kind}"')
        if sort_by:
            require_column(units, sort_by)
            units = units.sort_values(sort_by, kind="stable")
        count = min(count or len(units), len(units))
        shown = units["unit"].to_numpy()[np.arange(count) * len(units) // count]
        clips = _pictures(self.fields[chosen.name][shown], chosen.frames)
        columns = columns or int(np.ceil(np.sqrt(count / chosen.frames)))
        sheet = _tiled(clips.reshape(-1, *clips.shape[2:]), columns * chosen.frames)
        ax = axes(ax)
        ax.imshow(
            sheet, **{"cmap": "gray", "vmin": -1, "vmax": 1, "interpolation": "none", **style}
        )
        ax.set_axis_off()
        ax.set_title(chosen.title, parse_math=False)
        return ax

    def plot_histogram(
        self, column: str, layer: str | None = None, *, ax: Axes | None = None, **style: Any
    ) -> Axes:
        """The share of a layer's live units by a column of `units`, such as "f1_f0"."""
        require_column(self.units, column)
        chosen = self._layer(layer)
        units = self._units_of(chosen)
        values = (units[units["kind"] != "dead"] if "kind" in units else units)[column].dropna()
        ax = axes(ax)
        weights = np.ones(len(values)) / max(len(values), 1)
        ax.hist(values, weights=weights, **{"bins": 20, "label": chosen.title, **style})
        ax.set(xlabel=column.replace("_", " "), ylabel="share of live units")
        return ax

    def plot_shapes(
        self,
        layer: str | None = None,
        *,
        macaque: bool = True,
        ax: Axes | None = None,
        **style: Any,
    ) -> Axes:
        """The receptive fields' shapes, blobs too, over the macaque's simple cells (Ringach 2002).

        n_x and n_y are a Gabor's width and length, in cycles of its stripes.
        """
        chosen = self._layer(layer)
        units = self._shaped_units(chosen)
        if "rf_n_x" not in units:
            raise InputError("an earlier version measured this run: plot evs.analyze(run) instead")
        units = units.dropna(subset="rf_n_x")
        ax = axes(ax)
        if macaque:
            edges, counts = _native.macaque_shapes()
            edges = [0, *edges[1:]]  # the first bin holds all smaller shapes too
            cells = np.ma.masked_equal(np.transpose(counts), 0)
            ax.pcolormesh(
                edges, edges, cells, cmap="Greys", vmin=-2, vmax=2 * cells.max(), zorder=0
            )
        ax.scatter(units["rf_n_x"], units["rf_n_y"], **{"s": 8, "label": chosen.title, **style})
        ax.set(xlabel="$n_x$ (across the stripes)", ylabel="$n_y$ (along the stripes)")
        ax.set(xlim=(0, 1.6), ylim=(0, 1.6))
        return ax

    def plot_cone_weights(
        self, layer: str | None = None, *, ax: Axes | None = None, **style: Any
    ) -> Axes:
        """Each unit's weights on L and M. That on S is its distance from the diamond."""
        chosen = self._layer(layer)
        units = self._units_of(chosen)
        if "cone_l" not in units or units["cone_l"].isna().all():
            raise InputError(f"{chosen.title} has no live units that see colour: see data.colour")
        ax = axes(ax)
        ax.plot([1, 0, -1, 0, 1], [0, 1, 0, -1, 0], color="0.7", linewidth=1)
        for kind, colour, marker in (
            ("achromatic", "0.3", "o"),
            ("red-green", "#d55e00", "s"),
            ("blue-yellow", "#0072b2", "^"),
        ):
            own = units[units["colour_kind"] == kind]
            look = {"s": 10, "color": colour, "marker": marker, "label": kind, **style}
            ax.scatter(own["cone_l"], own["cone_m"], **look)
        ax.set(xlabel="L weight", ylabel="M weight", aspect="equal")
        return ax

    def plot_mosaic(
        self, layer: str | None = None, *, ax: Axes | None = None, **style: Any
    ) -> Axes:
        """The centres of the round units, as circles of one σ: solid for ON and dashed for OFF."""
        from matplotlib.patches import Circle

        chosen = self._layer(layer)
        units = self._shaped_units(chosen)
        ax = axes(ax)
        for kind, colour, line in (("on", "#d55e00", "-"), ("off", "#0072b2", "--")):
            circles = units.loc[units["kind"] == kind, ["dog_x", "dog_y", "dog_centre_sigma"]]
            for i, (x, y, sigma) in enumerate(circles.to_numpy()):
                look = {"color": colour, "linestyle": line, "label": None if i else kind.upper()}
                ax.add_patch(Circle((x, y), sigma, **{"fill": False, **look, **style}))
        edge = self.fields[chosen.name].shape[-1] - 0.5
        ax.set(
            xlim=(-0.5, edge),
            ylim=(edge, -0.5),
            aspect="equal",
            xlabel="x (pixels)",
            ylabel="y (pixels)",
        )
        return ax
