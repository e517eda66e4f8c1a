"""Reads the program's numbers and compares them, with no NumPy, which the host may lack."""

import array
import csv
import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

Values = Sequence[float]


def read_npy(path: Path) -> Values:
    data = path.read_bytes()
    start = 10 + int.from_bytes(data[8:10], "little")
    if b"'<f4'" not in data[:start]:
        raise ValueError(f"{path} does not hold float32")
    return array.array("f", data[start:])


def read_tensors(path: Path) -> dict[str, Values]:
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header, body = json.loads(data[8:start]), data[start:]
    header.pop("__metadata__", None)
    return {name: array.array("f", body[slice(*t["data_offsets"])]) for name, t in header.items()}


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def read_column(path: Path, name: str) -> Values:
    """Without the empty cells, which are undefined."""
    return [float(row[name]) for row in read_table(path) if row[name]]


def worst(differences: Iterable[float]) -> float:
    """Infinite if any is NaN, which max() may pass over, or if there is nothing to compare."""
    return max((math.inf if math.isnan(d) else d for d in differences), default=math.inf)


def relative(error: float, scale: float) -> float:
    return error / scale if scale else (0 if error == 0 else math.inf)


def each_difference(got: Values, expected: Values) -> float:
    """The largest error as a share of its own expected value."""
    return worst(relative(abs(a - b), abs(b)) for a, b in zip(got, expected, strict=True))


def largest_difference(got: Values, expected: Values) -> float:
    """The largest error as a share of the largest expected value."""
    error = worst(abs(a - b) for a, b in zip(got, expected, strict=True))
    return relative(error, worst(map(abs, expected)))


def rms_difference(got: Values, expected: Values) -> float:
    return relative(math.dist(got, expected), math.hypot(*expected))
