"""Writes report.md, which sets the results beside the thesis's."""

from pathlib import Path

import pandas as pd

from reproduction import extension_tables, figures, thesis
from reproduction.checks import Check, spread, verdict
from reproduction.claims import judge
from reproduction.decoders import FITS
from reproduction.markdown import table
from reproduction.results import PARTS, READINGS, SWEEPS, Results, read_results


def shares(runs: pd.DataFrame) -> list[str]:
    kinds = ("round", "oriented", "dead")
    return [
        " / ".join(f"{100 * runs[f'{layer}_{kind}'].mean():.0f}" for kind in kinds)
        for layer in ("retina", "v1")
    ]


def table_5_2(six: pd.DataFrame) -> str:
    def row(model: str, entry: thesis.Entry) -> list[str]:
        runs = six.loc[[model]]
        return [
            f"`{model}`",
            f"{entry.retina}, {entry.v1}",
            *shares(runs),
            f"{entry.distance:.3f}",
            spread(runs.chi_squared, ".3f"),
            f"{runs.chi_squared_low.mean():.2f} to {runs.chi_squared_high.mean():.2f}",
            f"{runs.chi_squared_chance.mean():.3f}",
            spread(runs.robust_chi_squared, ".2f"),
        ]

    head = ["Model", "Thesis's fields", "Retina", "V1", "Thesis's χ²", "χ²", "A run's 95%"]
    return table(
        [*head, "By chance", "Robust χ²"], (row(*item) for item in thesis.TABLE_5_2.items())
    )


def schedules(sweep: pd.DataFrame, longer: pd.DataFrame) -> str:
    def row(model: str, runs: pd.DataFrame) -> list[str]:
        run = runs.loc[[model]]
        epochs = str(run["train.epochs"].iloc[0])
        return [f"`{model}`", epochs, *shares(run), spread(run.chi_squared, ".3f")]

    rows = [row(model, runs) for model in longer.index for runs in (sweep, longer)]
    return table(["Model", "Epochs", "Retina", "V1", "χ²"], rows)


def readings(results: Results) -> str:
    published = pd.Series({model: entry.distance for model, entry in thesis.TABLE_5_2.items()})

    def row(part: str, measure: str = "chi_squared", label: str = "") -> list[str]:
        distances = results[part][measure].groupby(level=0).mean()[published.index]
        misses = [f"{(factor * distances - published).abs().mean():.3f}" for factor in (1, 2)]
        default = results[part].loc[[thesis.DEFAULT]]
        kinds = f"{default.retina_round.mean():.0%}, {default.v1_oriented.mean():.0%}"
        return [f"`{part}`{label}", *(f"{value:.2f}" for value in distances), *misses, kinds]

    rows = [["The thesis", *(f"{value:.2f}" for value in published), "", "", ""]]
    rows += [row(p) for p in ("six-thesis", "six-quick", *READINGS, *FITS) if p in results]
    rows += [
        row(part, "power_chi_squared", ", by the power spectrum")
        for part in ("six-thesis", "six-quick")
        if "power_chi_squared" in results.get(part, ())
    ]
    return table(["Reading", *"123456", "Mean miss", "Without the ½", "Model 1's shares"], rows)


def baseline(results: Results) -> str:
    def row(part: str) -> list[str]:
        runs = results[part].loc[[thesis.DEFAULT]]
        distances = ("chi_squared", "robust_chi_squared", "power_chi_squared")
        return [f"`{part}`", *shares(runs), *(spread(runs[name], ".3f") for name in distances)]

    head = ["Model 1", "Retina", "V1", "χ²", "Robust χ²", "χ² by the power spectrum"]
    return table(head, (row(part) for part in ("six-quick", "untrained") if part in results))


def origins(results: Results) -> str:
    def row(part: str) -> list[str]:
        if part not in results:
            return [f"`{part}`", "not run", "", "", ""]
        runs = results[part]
        columns = ("images", "train.epochs", "device")
        return [f"`{part}`", str(len(runs)), *(str(runs[name].iloc[0]) for name in columns)]

    return table(["Part", "Runs", "Images", "Epochs", "Device"], map(row, PARTS))


def evidence(checks: list[Check]) -> str:
    words = {True: "yes", False: "**no**", None: ""}
    rows = [[check.statement, check.evidence, words[check.passed]] for check in checks]
    return table(["Check", "Evidence", "Passed"], rows)


def write(out: Path) -> Path:
    results = read_results(out)
    claims = judge(results)
    text = [
        "# The thesis, repeated",
        "Written by `tools/reproduce` from `tables/`. ± is a standard deviation, over seeds "
        "or a sweep's models. A layer's shares are round / oriented / dead, in percent.",
        table(["Claim", "Verdict"], [[claim, verdict(checks)] for claim, checks in claims.items()]),
    ]
    for schedule in ("thesis", "quick"):
        if f"six-{schedule}" in results:
            text += [f"## Table 5.2, on `{schedule}`", table_5_2(results[f"six-{schedule}"])]
            text += [f"![The first 64 fields of each layer](fields-{schedule}.png)"]
    if "untrained" in results:
        text += ["## The untrained network", baseline(results)]
    if sweeps := {name: results[part] for name, part in SWEEPS.items() if part in results}:
        figures.draw_sweeps(sweeps, out / "sweeps.png")
        text += ["## The sweeps of 36 models", "![A dot for each model](sweeps.png)"]
    if "sweep-default" in results and "noisy-v1-thesis" in results:
        text += ["## A noisy V1, on both schedules"]
        text += [schedules(results["sweep-default"], results["noisy-v1-thesis"])]
    text += ["## Other readings", "χ² of the six models. Each makes one change to `six-quick`."]
    text += [readings(results), "## Evidence"]
    for claim, checks in claims.items():
        text += [f"### {claim}", evidence(checks)]
    text += extension_tables.sections(results)
    text += ["## What was run", origins(results)]
    (out / "report.md").write_text("\n\n".join(text) + "\n", encoding="utf-8")
    return out / "report.md"
