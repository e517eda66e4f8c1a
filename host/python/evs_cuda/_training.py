from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _native
from ._arguments import (
    Data,
    Floats,
    PathLike,
    Settings,
    as_assignments,
    as_inputs,
    as_path,
    compute,
    flattened,
    is_list,
    is_path,
    read_table,
)
from ._errors import InputError, TrainingFailed
from ._progress import Callback, Listener
from ._run import Run

if TYPE_CHECKING:
    import pandas as pd

Config: TypeAlias = PathLike | Mapping[str, Any] | Sequence[PathLike | Mapping[str, Any]] | None


def _plain(value: Any) -> Any:
    """What JSON can hold of paths, and of NumPy's arrays and numbers."""
    if is_path(value):
        return as_path(value)
    if is_list(value):
        return list(value)
    if isinstance(value, np.number | np.bool_):
        return json.loads(str(value).lower())  # the shortest digits: float32's 0.1 means 0.1
    raise InputError(f"a setting cannot be {value!r:.80}")


def _as_configs(config: Config) -> list[str]:
    items: Any = [] if config is None else config if isinstance(config, list | tuple) else [config]
    return [
        json.dumps(dict(c), default=_plain) if isinstance(c, Mapping) else as_path(c) for c in items
    ]


def order_for(
    config: Config,
    data: Data,
    settings: Settings,
    out: PathLike | None,
    resume: bool,
    where: _native.Compute,
) -> _native.Order:
    order = _native.Order(as_inputs(data), as_path(out), bool(resume), where)

    def named(key: str, value: Any) -> Any:
        if is_list(value):
            return [named(key, item) for item in value]
        if isinstance(value, Run):
            return order.name_of(value._native, value.path or "")
        is_folder = key.endswith(("init", "source")) and is_path(value) and value
        return as_path(value) if is_folder else value

    items: Any = config if isinstance(config, list | tuple) or config is None else [config]
    config = [
        {k: named(k, v) for k, v in flattened(c)} if isinstance(c, Mapping) and "init" in c else c
        for c in items or []
    ]
    given = {key: named(key, value) for key, value in flattened(settings)}
    # A run's own settings are a record, like its config.json, and not all of them are demands.
    is_record = "data.source" in given
    axes = [
        key for key in given if key != "runs" and (key.startswith("grid.") or is_list(given[key]))
    ]
    grid = {key.removeprefix("grid."): given.pop(key) for key in axes}
    as_json = {key: given.pop(key) for key in list(given) if is_record or key == "runs"}
    as_json |= {"grid": grid} if grid else {}
    order.configure(
        _as_configs(config) + _as_configs(as_json or None), as_assignments(given.items())
    )
    return order


def finished(native: _native.Run, path: str | None = None) -> Run:
    """Raises TrainingFailed, which then holds the run, if that has not learned."""
    run = Run(native, path)
    if failure := json.loads(native.summary()).get("failure"):
        error = TrainingFailed(f"the run failed, because {failure}")
        error.run = run
        raise error
    return run


def train(
    config: Config = None,
    data: Data = None,
    settings: Settings = None,
    out: PathLike | None = None,
    device: str = "auto",
    *,
    threads: int | None = None,
    resume: bool = False,
    callback: Callback | None = None,
    quiet: bool = False,
) -> Run:
    """Trains one model and measures it.

    Args:
        config: A preset such as "lca", a JSON file, a dict of what such a file holds, or a list of
            these. By default it is EVSNet on its quick schedule. `presets()` lists the presets.
        data: Folders, pictures, files of arrays or NumPy arrays, which are read as .npy files of
            them would be. By default it is the built-in synthetic images.
        settings: Changes to the configuration, such as {"units": 64, "train.epochs": 10}.
            `settings(config)` lists them. {"init": run} starts from another run's weights.
        out: A folder for the run, its checkpoints and its report. By default nothing is written.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: How many of the CPU's threads to use. By default it is one for each core.
        resume: Continue the run in `out`.
        callback: Called after each epoch with a dict of "epoch", "epochs", "loss" and the other
            metrics. An exception from it stops training, and passes through.
        quiet: Show no progress.

    Raises:
        InputError: If a setting or the data is wrong, before any training.
        TrainingFailed: If the model diverges, or ends without having learned.
    """
    order = order_for(config, data, settings, out, resume, compute(device, threads))
    with Listener(quiet, callback) as listener:
        return finished(order.train(True, listener), as_path(out) or None)


def patches(
    config: Config = None,
    data: Data = None,
    settings: Settings = None,
    *,
    threads: int | None = None,
    quiet: bool = False,
) -> Floats:
    """The patches that `train` would learn from, as [count, n, n]. The arguments are its own."""
    order = order_for(config, data, settings, None, False, compute("cpu", threads))
    with Listener(quiet) as listener:
        return order.patches(listener)


def presets() -> pd.DataFrame:
    """The built-in configurations, with a description of each."""
    return read_table(_native.presets()).set_index("preset")


def settings(config: Config = None) -> pd.DataFrame:
    """Every setting of a configuration, with its value, its meaning and what it may be."""
    import pandas as pd

    columns = ["setting", "value", "meaning", "allowed"]
    return pd.DataFrame(_native.settings(_as_configs(config)), columns=columns).set_index("setting")
