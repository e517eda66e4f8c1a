"""From what a user passes to what the engine takes, and from the engine's tables to DataFrames."""

from __future__ import annotations

import io
import numbers
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Floats: TypeAlias = NDArray[np.float32]
PathLike: TypeAlias = str | os.PathLike[str]
Input: TypeAlias = PathLike | ArrayLike
Data: TypeAlias = Input | Sequence[Input] | None
Settings: TypeAlias = Mapping[str, Any] | None


def is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def as_path(path: PathLike | None) -> str:
    """None, for no folder, becomes the empty text."""
    if path is None:
        return ""
    if not is_path(path) or not os.fspath(path):
        raise InputError(f"{path!r:.80} is not a path")
    return os.path.expanduser(os.fsdecode(path))


def as_array(values: Any, name: str = "the array") -> NDArray[Any]:
    """It copies only an array whose type or layout the engine cannot read."""
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked values: fill them first")
    if hasattr(values, "detach"):  # a tensor of PyTorch's, which may be on a GPU
        values = values.detach().cpu()
        values = values.float() if "bfloat16" in str(values.dtype) else values
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} is no array of numbers: {error}") from error
    if array.dtype.kind not in "buif":
        held = type(values).__name__ if array.ndim == 0 else f"an array of {array.dtype}"
        raise InputError(f"{name} must hold real numbers, but is {held}")
    readable = float if array.itemsize > 8 else array.dtype.newbyteorder("=")
    return np.require(array, readable, "A")


def as_input(value: Any) -> str | NDArray[Any]:
    return as_path(value) if is_path(value) else as_array(value)


def as_inputs(data: Any) -> list[str | NDArray[Any]]:
    """A list is one of files or pictures, unless it is plainly the rows of one array."""
    if data is None:
        return []
    if is_path(data) or hasattr(data, "__array__") or not isinstance(data, Iterable):
        return [as_input(data)]
    if isinstance(data, Mapping):
        raise InputError("data must be paths or arrays, and not a dict: give its values")
    items = [as_input(item) for item in data]
    if not items:
        raise InputError("data is empty. Leave it out to learn from the built-in synthetic images")
    shapes = {None if isinstance(item, str) else item.shape for item in items}
    shape = shapes.pop() if len(shapes) == 1 else None
    are_rows = shape is not None and (len(shape) < 2 or (len(items) >= 100 and max(shape) <= 64))
    return [np.stack(items)] if are_rows else items


def whole(value: Any, name: str) -> int:
    if not (
        isinstance(value, numbers.Real) and abs(float(value)) < 2**31 and value == int(float(value))
    ):
        raise InputError(f"{name} must be a whole number, not {value!r:.80}")
    return int(float(value))


def real(value: Any, name: str) -> float:
    if not isinstance(value, numbers.Real):
        raise InputError(f"{name} must be a number, not {value!r:.80}")
    return float(value)


def compute(device: str, threads: int | None) -> _native.Compute:
    if threads is not None and not (isinstance(threads, numbers.Integral) and 1 <= threads <= 1024):
        raise InputError(f"threads must be a whole number from 1 to 1024, not {threads!r}")
    return _native.Compute(str(device), int(threads or 0))


def flattened(settings: Settings, section: str = "") -> Iterator[tuple[str, Any]]:
    """Nested sections and dotted keys mean the same."""
    if settings is not None and not isinstance(settings, Mapping):
        raise InputError(f"settings must be a dict such as {{'seed': 1}}, not {settings!r:.80}")
    for key, value in (settings or {}).items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{section}{key}.")
        else:
            yield f"{section}{key}", value


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple | range) or (
        isinstance(value, np.ndarray) and value.ndim > 0
    )


def _text(key: str, value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if is_path(value):
        return f'"{os.fsdecode(value)}"'
    if isinstance(value, numbers.Real):
        return str(value)
    raise InputError(f"{key} needs one number, word or truth value, not {value!r:.80}")


def as_assignments(settings: Iterable[tuple[str, Any]]) -> list[str]:
    """As --set takes them."""
    return [f"{key}={_text(key, value)}" for key, value in settings]


def read_table(text: str) -> pd.DataFrame:
    import pandas as pd  # it takes as long to import as a small run does to train

    names = dict.fromkeys(["layer", "run", "name", "model", "init", "source", "failure"], str)
    return pd.read_csv(io.StringIO(text), dtype=names, keep_default_na=False, na_values=[""])


class Sections(dict[str, Any]):
    """Settings as config.json nests them. A dotted key such as "train.epochs" works too."""

    def __missing__(self, key: str) -> Any:
        return dict(flattened(self))[key]

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or key in dict(flattened(self))

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401
