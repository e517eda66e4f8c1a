"""Writes report.md, which sets the results beside the thesis's."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from reproduction import figures, thesis
from reproduction.claims import judge, spread, verdict
from reproduction.experiments import Results


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def shares(runs: pd.DataFrame, layer: str) -> str:
    kinds = ("centre_surround", "oriented", "dead")
    return " / ".join(f"{100 * runs[f'{layer}_{kind}'].mean():.0f}" for kind in kinds)


def table_5_2(results: Results) -> str:
    rows = []
    for model, entry in thesis.TABLE_5_2.items():
        long, seeds = results.long.loc[[model]], results.seeds.loc[[model]]
        run = long.iloc[0]
        rows.append(
            [
                f"`{model}`",
                f"{entry.retina}, {entry.v1}",
                shares(long, "retina"),
                shares(long, "v1"),
                f"{entry.distance:.3f}",
                f"{run.chi_squared:.3f} [{run.chi_squared_low:.2f}, {run.chi_squared_high:.2f}]",
                f"{run.chi_squared_chance:.3f}",
                spread(seeds.chi_squared, ".3f"),
                f"{run.robust_chi_squared:.2f}",
            ]
        )
    head = ["Model", "Thesis's fields", "Retina", "V1", "Thesis's χ²", "χ² [95%]", "By chance"]
    return table([*head, "On `quick`", "Robust χ²"], rows)


def readings(results: Results) -> str:
    published = pd.Series({model: entry.distance for model, entry in thesis.TABLE_5_2.items()})

    def row(name: str, runs: pd.DataFrame) -> list[str]:
        distances = runs.chi_squared.groupby(level=0).mean()[published.index]
        misses = [f"{(factor * distances - published).abs().mean():.3f}" for factor in (1, 2)]
        default = runs.loc[[thesis.DEFAULT]]
        kinds = f"{default.retina_centre_surround.mean():.0%}, {default.v1_oriented.mean():.0%}"
        return [name, *(f"{value:.2f}" for value in distances), *misses, kinds]

    every = {"ours, `thesis`": results.long, **results.decoders}
    every |= {"ours, `quick`": results.seeds, **results.readings}
    rows = [["the thesis", *(f"{value:.2f}" for value in published), "", "", ""]]
    rows += [row(name, runs) for name, runs in every.items()]
    return table(["Reading", *"123456", "Mean miss", "Without the ½", "Model 1's shares"], rows)


def write(results: Results, out: Path) -> Path:
    figures.draw_fields(results, out / "fields.png")
    figures.draw_sweeps(results, out / "sweeps.png")
    claims, run = judge(results), results.grid.iloc[0]
    parts = [
        "# The thesis, repeated",
        f"From {run.images} images, on {run.device}, in {run['train.precision']}. The 171 models "
        f"had {run['train.epochs']} epochs. Each sweep's folder has a report of its own.",
        table(["Claim", "Verdict"], [[claim, verdict(c)] for claim, c in claims.items()]),
        "## Table 5.2",
        "On the thesis's schedule. Shares are centre-surround / oriented / dead, in percent.",
        table_5_2(results),
        "![The fields of the six models](fields.png)",
        "![The four sweeps of 36 models](sweeps.png)",
        "## Other readings",
        "χ² for the six models, in the order above. Each row changes the last `ours` above it.",
        readings(results),
        "## Evidence",
        "A figure is from the thesis's schedule, with the mean and deviation of `quick`'s seeds in "
        "brackets. Counts are of a sweep's models.",
    ]
    for claim, checks in claims.items():
        rows = [[c.statement, c.evidence, "yes" if c.passed else "**no**"] for c in checks]
        parts += [f"### {claim}: {verdict(checks)}", table(["Check", "Evidence", "Passed"], rows)]
    (out / "report.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    return out / "report.md"
