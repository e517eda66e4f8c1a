"""Each claim of the thesis as checks on the results.

"Mostly" is more than half, of a layer's units or of a sweep's models. A check on one model must
pass on the thesis's schedule and on every seed of `quick`. An undefined measure fails its check.
"""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from reproduction import thesis
from reproduction.experiments import Results

Test = Callable[[pd.DataFrame], pd.Series]
RANDOM_REGULARITY = 1.91  # of points that are thrown independently


class Check(NamedTuple):
    statement: str
    evidence: str
    passed: bool


def verdict(checks: list[Check]) -> str:
    passed = [check.passed for check in checks]
    return "holds" if all(passed) else "partly holds" if any(passed) else "does not hold"


def spread(values: pd.Series, form: str) -> str:
    return f"{values.mean():{form}} ± {values.std():{form}}"


def sweep(results: Results, name: str) -> pd.DataFrame:
    grid = results.grid[results.grid["v1.metabolic_weight"] != 1]
    return grid[grid.index.str.startswith(thesis.SWEEPS[name])]


def of_model(r: Results, model: str, statement: str, test: Test, form: str, *shown: str) -> Check:
    long, seeds = r.long.loc[[model]], r.seeds.loc[[model]]
    evidence = " against ".join(
        f"{long[name].iloc[0]:{form}} ({spread(seeds[name], form)})" for name in shown
    )
    return Check(statement, evidence, bool(test(pd.concat([long, seeds])).all()))


def mostly(r: Results, model: str, statement: str, share: str) -> Check:
    return of_model(r, model, statement, lambda t: t[share] > 0.5, ".0%", share)


def exceeds(r: Results, model: str, statement: str, more: str, less: str, form: str) -> Check:
    return of_model(r, model, statement, lambda t: t[more] > t[less], form, more, less)


def in_most(statement: str, passed: pd.Series) -> Check:
    return Check(statement, f"{passed.sum()} of {len(passed)}", bool(passed.mean() > 0.5))


def two_kinds(r: Results, model: str, name: str) -> list[Check]:
    runs = sweep(r, name)
    return [
        mostly(r, model, "The retina is mostly centre-surround", "retina_centre_surround"),
        mostly(r, model, "V1 is mostly oriented", "v1_oriented"),
        exceeds(
            r, model, "V1 has the higher orientedness", "v1_orientedness", "retina_orientedness", ".2f"
        ),
        in_most(
            "Both kinds lead in most of the sweep",
            (runs.retina_centre_surround > 0.5) & (runs.v1_oriented > 0.5),
        ),
        in_most(
            "V1 has the higher orientedness in most of the sweep",
            runs.v1_orientedness > runs.retina_orientedness,
        ),
    ]


def input_noise(r: Results) -> list[Check]:
    runs = r.grid[r.grid["v1.metabolic_weight"] == 1]

    def trend(statement: str, measure: str, sign: int) -> Check:
        table = runs.pivot(index=["retina.noise", "v1.noise"], columns="input_noise", values=measure)
        check = in_most(statement, (sign * table.diff(axis=1).iloc[:, 1:] > 0).all(axis=1))
        medians = " → ".join(f"{value:.2f}" for value in table.median())
        return check._replace(evidence=f"{medians}; at both steps in {check.evidence}")

    return [
        trend("The retina's absolute skewness falls", "retina_skewness", -1),
        trend("V1's absolute skewness falls", "v1_skewness", -1),
        trend("The retina's centres widen (σ, pixels)", "retina_centre_sigma", 1),
        trend("V1's envelopes widen (σ, pixels)", "v1_envelope", 1),
    ]


def mosaics(r: Results) -> list[Check]:
    model = thesis.DEFAULT
    checks = [
        exceeds(r, model, "More ON by skewness", "retina_skewed_on", "retina_skewed_off", ".0f"),
        exceeds(r, model, "More ON by the fits", "retina_on_count", "retina_off_count", ".0f"),
        exceeds(r, model, "OFF has the larger radius", "retina_off_radius", "retina_on_radius", ".2f"),
    ]

    def tiling(kind: str) -> list[Check]:
        covered, regularity = f"retina_{kind.lower()}_covered", f"retina_{kind.lower()}_regularity"
        regular = f"{kind} is more regular than chance, {RANDOM_REGULARITY}"
        return [
            mostly(r, model, f"{kind} covers most of the patch at half height", covered),
            of_model(r, model, regular, lambda t: t[regularity] > RANDOM_REGULARITY, ".1f", regularity),
        ]

    return checks + tiling("ON") + tiling("OFF")


def like_layers(r: Results) -> list[Check]:
    def both(model: str, name: str, kind: str, share: str) -> list[Check]:
        runs, label = sweep(r, name), name[0].upper() + name[1:]
        return [
            mostly(r, model, f"{label}: the retina is mostly {kind}", f"retina_{share}"),
            mostly(r, model, f"{label}: V1 is mostly {kind}", f"v1_{share}"),
            in_most(
                f"{label}: both are, in most of the sweep",
                (runs[f"retina_{share}"] > 0.5) & (runs[f"v1_{share}"] > 0.5),
            ),
            in_most(f"{label}: χ² is below 0.1 in most of the sweep", runs.chi_squared < 0.1),
        ]

    return [
        *both(thesis.TWO_RELUS, "two leaky ReLUs", "oriented", "oriented"),
        *both(thesis.TWO_SIGMOIDS, "two sigmoids", "centre-surround", "centre_surround"),
    ]


def costly_sigmoids(r: Results) -> list[Check]:
    def against_rest(name: str, layer: str, statement: str, measure: str, form: str) -> Check:
        runs = sweep(r, name)
        chosen = (runs[f"{layer}.noise"] == 0.5) & (runs[f"{layer}.metabolic_weight"] == 2)
        own, rest = runs[f"{layer}_{measure}"][chosen], runs[f"{layer}_{measure}"][~chosen]
        evidence = f"{spread(own, form)} against {spread(rest, form)}"
        return Check(statement, evidence, bool(own.mean() > rest.mean() + rest.std()))

    checks = [
        mostly(r, thesis.COSTLY_V1, "A costly sigmoid V1 is mostly oriented", "v1_oriented"),
        mostly(r, thesis.COSTLY_RETINA, "A costly retina is mostly oriented", "retina_oriented"),
        exceeds(
            r,
            thesis.COSTLY_V1,
            "That V1's Gabors are sparser than its round units",
            "v1_oriented_sparseness",
            "v1_round_sparseness",
            ".2f",
        ),
    ]
    for name, layer, label in (("two sigmoids", "v1", "V1s"), ("no bottleneck", "retina", "retinas")):
        for statement, measure, form in (
            ("have more oriented units", "oriented", ".0%"),
            ("have a higher orientedness", "orientedness", ".2f"),
            ("are sparser", "sparseness", ".2f"),
        ):
            text = f"Such {label} {statement} than their sweep's rest, by a deviation"
            checks.append(against_rest(name, layer, text, measure, form))
    return checks


def distances(r: Results) -> list[Check]:
    def of_entry(model: str, entry: thesis.Entry) -> Check:
        like = entry.retina == entry.v1
        statement = f"`{model}` is {'below 0.1' if like else 'at least 0.2'}"
        test: Test = (lambda t: t.chi_squared < 0.1) if like else (lambda t: t.chi_squared >= 0.2)
        return of_model(r, model, statement, test, ".3f", "chi_squared")

    return [
        *(of_entry(model, entry) for model, entry in thesis.TABLE_5_2.items()),
        in_most("Most of the default sweep is above 0.15", sweep(r, "default").chi_squared > 0.15),
        *(
            in_most(f"Most with {name} are not", sweep(r, name).chi_squared <= 0.15)
            for name in ("two leaky ReLUs", "two sigmoids")
        ),
    ]


def judge(r: Results) -> dict[str, list[Check]]:
    return {
        "a. A sigmoid then a leaky ReLU gives centre-surround, then Gabor fields": two_kinds(
            r, thesis.DEFAULT, "default"
        ),
        "b. More input noise makes fields more diffuse": input_noise(r),
        "c. ON units are more numerous and smaller than OFF units, and each kind tiles": mosaics(r),
        "d. Two leaky ReLUs give Gabors twice, and two sigmoids centre-surround": like_layers(r),
        "e. Low noise at a high cost turns a sigmoid layer to sparse Gabors": costly_sigmoids(r),
        "f. The result holds with no bottleneck": two_kinds(r, thesis.NO_BOTTLENECK, "no bottleneck"),
        "g. The distance tells like layers from unlike ones": distances(r),
    }
