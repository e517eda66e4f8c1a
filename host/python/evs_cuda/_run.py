from __future__ import annotations

import contextvars
import json
import math
import numbers
import secrets
import warnings
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import (
    Data,
    Floats,
    Input,
    PathLike,
    Sections,
    as_input,
    as_path,
    compute,
    flattened,
    read_table,
    whole,
)
from ._errors import InputError
from ._measured import Layer, Measured, axes, require_column
from ._progress import WARNING, Listener

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from .pytorch import Network

# A probe's stimuli are meant as they are, however much some resemble badly prepared patches.
probing = contextvars.ContextVar("probing", default=False)


def _with_keywords(message: str) -> str:
    return message.replace("add --picture", "pass picture=True").replace(
        "add --as-is", "pass as_is=True"
    )


class Run(Measured):
    """A trained model with its measurements. `train` and `load` give one.

    It holds all that it needs, so its folder may be moved, and it can be pickled.
    """

    path: str | None
    """The folder that it was trained in, loaded from or last saved to, if any."""

    def __init__(self, native: _native.Run, path: str | None = None) -> None:
        self._native = native
        self._layers = [Layer(*layer) for layer in native.layers()]
        self.path = path

    def __reduce__(self) -> tuple[type[Run], tuple[_native.Run, str | None]]:
        return Run, (self._native, self.path)

    def __repr__(self) -> str:
        return f"<Run: {self._headline()}>"

    def _headline(self) -> str:
        summary = json.loads(self._native.summary())
        caution = f"; it has not learned: {summary['caution']}" if "caution" in summary else ""
        trained = f"{summary['result_epochs']} epochs on {self._native.learned_from()}"
        return f"{self._native.label()}, after {trained}{caution}"

    def _measured(self) -> _native.Run:
        """An estimator's run is measured only if someone asks."""
        if not self._native.units():
            self._native = self._native.measure([], "", None, Listener(quiet=True))
        return self._native

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Every setting, as in config.json. `settings["train.epochs"]` works too."""
        return Sections(json.loads(self._native.summary())["settings"])

    @cached_property
    def summary(self) -> dict[str, Any]:
        """summary.json, with the data's origin, the devices, the timings and any `init`."""
        return json.loads(self._measured().summary())

    @cached_property
    def measurements(self) -> dict[str, float]:
        """The last epoch's metrics and each layer's figures. NaN means "not defined"."""
        return {
            name: math.nan if x is None else x for name, x in self.summary["measurements"].items()
        }

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row for each epoch, as in metrics.csv."""
        return read_table(self._native.metrics())

    @cached_property
    def units(self) -> pd.DataFrame:
        """A row for each unit, with its kind, its fitted shape and its tuning, as in units.csv."""
        return read_table(self._measured().units())

    @property
    def layers(self) -> list[str]:
        """The names that `encode` and `to_torch` take."""
        return [layer.name for layer in self._layers]

    @cached_property
    def fields(self) -> dict[str, Floats]:
        """Each layer's fields, as [units, n, n], with any frames and colours after the units.

        Their files' names, such as "basis", work too.
        """
        return self._native.fields()

    @cached_property
    def weights(self) -> dict[str, Floats]:
        """A copy of its tensors, under their names in model.safetensors."""
        return self._native.weights()

    @cached_property
    def sample(self) -> Floats:
        """Up to 2,048 validation patches, as the model saw them."""
        return self._native.sample()

    def encode(
        self,
        patches: Input,
        layer: str | None = None,
        noise: bool = False,
        *,
        seed: int | None = None,
        stride: int = 1,
        picture: bool = False,
        as_is: bool = False,
        prepared: bool = False,
    ) -> Floats:
        """A layer's responses to patches, or to a whole picture.

        Args:
            patches: An array or a file. Patches are [count, n, n] or [count, n*n], with any frames
                and colours after the count, and prepared as the run's own were. A picture is
                prepared here, and cut into patches. An array of bytes is taken as sRGB, and one
                of fractions as linear in light.
            layer: One of `layers`. By default it is the last that has fields.
            noise: Whether to add the noise that the model learned with.
            seed: Drives that noise. Without one, every call draws new noise.
            stride: Pixels between the patches of a picture.
            picture: Take an array as one picture, even if it could be patches.
            as_is: Accept natural patches that were not prepared as the run's own were.
            prepared: For a run on ready patches: they are whitened and scaled already, as `sample`
                and the result of `prepare` are.

        Returns:
            [count, units] for patches, and [rows, columns, units] for a picture. A picture's
            "reconstruction" is stitched into an image like that from `prepare`.
        """
        if seed is not None and not (
            noise and isinstance(seed, numbers.Integral) and 0 <= seed < 2**64
        ):
            raise InputError("seed must be a whole number from 0, and needs noise=True")
        if noise:
            seed = secrets.randbits(64) if seed is None else int(seed)
        as_is = bool(as_is) or probing.get()
        options = seed, whole(stride, "stride"), bool(picture), as_is, bool(prepared)
        try:
            responses, notes = self._native.encode(as_input(patches), str(layer or ""), *options)
        except InputError as error:
            raise InputError(_with_keywords(str(error))) from None
        for note in notes if not probing.get() else []:
            if note.startswith(WARNING):
                warnings.warn(_with_keywords(note.removeprefix(WARNING)), stacklevel=2)
        return responses

    def patches(self, data: Data, count: int | None = None) -> Floats:
        """Cuts patches from images and prepares them as this run did its own, for `encode`."""
        from ._training import patches

        own = dict(flattened(self.settings))
        if own["data.source"] == "patches":
            raise InputError(
                "the run learned from ready patches: prepare new ones as you did those"
            )
        own |= dict.fromkeys(
            own.keys() & {"data.files", "data.variable", "data.axes", "source"}, ""
        )
        own |= {"data.npy": "frames", "data.validation_patches": 1}
        own |= {"data.frames": self._layers[0].frames, "data.shuffle_frames": False}
        own |= {"data.patches": count} if count is not None else {}
        cut = patches(data=data, settings=own, quiet=True)
        if own["data.sequence"] == "clip_and_next":
            return cut[:, :-1].reshape(-1, *self.sample.shape[1:])
        return cut

    def prepare(self, inputs: Input, *, picture: bool = False) -> Floats:
        """What `encode` would show the model, and so what "reconstruction" is an estimate of.

        That is a picture after the run's logarithm, halving and filter, or ready patches after its
        whitening and scaling.
        """
        return self._native.prepare(as_input(inputs), bool(picture))

    def to_torch(
        self, layer: str | None = None, noise: bool = False, *, prepared: bool = False
    ) -> Network:
        """The layer as a frozen, differentiable PyTorch module that computes what `encode` does.

        It maps [batch, 1, n, n] to [batch, units], with any frames and colours in place of the 1.
        Its attribute `noise` switches the noise. `prepared` is as for `encode`.
        """
        from .pytorch import Network

        return Network(
            self._native.circuit(str(layer or ""), bool(prepared)), self.sample.shape[1:], noise
        )

    def save(self, out: PathLike) -> None:
        """Writes the run's folder, with its report, just as the command line would have.

        Raises:
            InputError: If that would replace any file.
        """
        self._native.save(as_path(out or ""), Listener(quiet=True))
        self.path = as_path(out)

    def plot_loss(self, metric: str = "loss", *, ax: Axes | None = None, **style: Any) -> Axes:
        """A column of `metrics` by epoch, with dots for its validation if it has one."""
        require_column(self.metrics, metric)
        ax = axes(ax)
        (line,) = ax.plot(
            self.metrics["epoch"], self.metrics[metric], **{"label": "training", **style}
        )
        if (validated := self.metrics.get(f"validation_{metric}")) is not None:
            ax.plot(
                self.metrics["epoch"],
                validated,
                "o",
                color=line.get_color(),
                markersize=3,
                label="validation",
            )
        ax.set(xlabel="epoch", ylabel=metric.replace("_", " "))
        return ax


def load(path: PathLike, *, device: str = "auto", threads: int | None = None) -> Run:
    """Reads a finished run's folder, whether Python or the command line wrote it.

    `device` and `threads` say where it will encode, as they do for `train`.
    """
    native = _native.load(as_path(path), compute(device, threads))
    for remark in native.remarks():
        warnings.warn(remark.partition(": ")[2], stacklevel=2)
    return Run(native, as_path(path))
