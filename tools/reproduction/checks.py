"""The kinds of check that a claim is judged by.

"Mostly" is more than half, of a layer's units or of a sweep's models. A check on one model must
pass on each of its runs: every seed of `quick`, and the thesis's schedule. An undefined measure
fails its check.
"""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from reproduction.results import Results

Test = Callable[[pd.DataFrame], pd.Series]


class Check(NamedTuple):
    statement: str
    evidence: str = "not run"
    passed: bool | None = None


def verdict(checks: list[Check]) -> str:
    passed = [check.passed for check in checks if check.passed is not None]
    if not passed:
        return "not run"
    words = "holds" if all(passed) else "partly holds" if any(passed) else "does not hold"
    if len(passed) < len(checks):
        return f"{words}, on {len(passed)} of {len(checks)} checks"
    return words


def spread(values: pd.Series, form: str) -> str:
    mean = f"{values.mean(skipna=False):{form}}"
    return f"{mean} ± {values.std():{form}}" if len(values) > 1 else mean


def of_model(r: Results, model: str, statement: str, test: Test, form: str, *shown: str) -> Check:
    tables = {
        name: r[f"six-{name}"].loc[[model]] for name in ("quick", "thesis") if f"six-{name}" in r
    }
    if not tables:
        return Check(statement)
    evidence = "; ".join(
        f"`{schedule}` {' against '.join(spread(runs[name], form) for name in shown)}"
        for schedule, runs in tables.items()
    )
    return Check(statement, evidence, bool(test(pd.concat(tables.values())).all()))


def mostly(r: Results, model: str, statement: str, share: str) -> Check:
    return of_model(r, model, statement, lambda t: t[share] > 0.5, ".0%", share)


def exceeds(r: Results, model: str, statement: str, more: str, less: str, form: str) -> Check:
    return of_model(r, model, statement, lambda t: t[more] > t[less], form, more, less)


def in_most(r: Results, part: str, statement: str, test: Test) -> Check:
    if part not in r:
        return Check(statement)
    passed = test(r[part])
    return Check(statement, f"{passed.sum()} of {len(passed)}", bool(passed.mean() > 0.5))


def with_input_noise(r: Results, statement: str, measure: str, sign: int) -> Check:
    """The measure moves that way at each step of input noise, for most settings of the others."""
    if "sweep-input-noise" not in r:
        return Check(statement)
    table = r["sweep-input-noise"].pivot(
        index=["retina.noise", "v1.noise"], columns="input_noise", values=measure
    )
    passed = (sign * table.diff(axis=1).iloc[:, 1:] > 0).all(axis=1)
    medians = " → ".join(f"{value:.2f}" for value in table.median())
    evidence = f"{medians}; at both steps in {passed.sum()} of {len(passed)}"
    return Check(statement, evidence, bool(passed.mean() > 0.5))


def costly_stand_out(r: Results, part: str, layer: str, statement: str, measure: str) -> Check:
    """Models with low noise and a high cost in that layer lie a deviation above the rest."""
    if part not in r:
        return Check(statement)
    runs, values = r[part], r[part][f"{layer}_{measure}"]
    chosen = (runs[f"{layer}.noise"] == 0.5) & (runs[f"{layer}.metabolic_weight"] == 2)
    own, rest = values[chosen], values[~chosen]
    evidence = f"{spread(own, '.2f')} against {spread(rest, '.2f')}"
    return Check(statement, evidence, bool(own.mean() > rest.mean() + rest.std()))
