"""The report's sections on what goes past the thesis."""

from collections.abc import Iterable, Iterator

import pandas as pd

from reproduction import thesis
from reproduction.checks import spread
from reproduction.extensions import PATHWAYS
from reproduction.markdown import table
from reproduction.results import Results

Columns = dict[str, tuple[str, str]]  # by heading: a measurement, and its format
Rows = Iterable[tuple[str, pd.DataFrame]]

OF_STAGE: Columns = {
    "Round": ("round", ".0%"),
    "Centre-surround": ("centre_surround", ".0%"),
    "Oriented": ("oriented", ".0%"),
    "Dead": ("dead", ".0%"),
    "Sparseness": ("sparseness", ".2f"),
    "F1/F0": ("raw_f1_f0", ".2f"),
    "Bits decoded": ("information_decoded", ".1f"),
    "Error": ("reconstruction", ".3f"),
}
OF_NORMALIZATION: Columns = {
    "Error": ("reconstruction", ".3f"),
    "R(1)/R(0.5)": ("v1_saturation", ".3f"),
    "Masking": ("v1_masking", ".2f"),
    "Oriented": ("v1_oriented", ".0%"),
    "Macaque score": ("v1_score", ".2f"),
    "Like over unlike": ("like_over_unlike", ".2f"),
}
OF_INFORMATION: Columns = {
    "Capacity": ("information_channel", ".0f"),
    "Bits decoded": ("information_decoded", ".1f"),
    "Round": ("round", ".0%"),
    "Oriented": ("oriented", ".0%"),
}
OF_POLARITY: Columns = {
    "Skewness": ("skewness", ".2f"),
    "ON": ("retina_on_count", ".1f"),
    "OFF": ("retina_off_count", ".1f"),
    "ON per OFF": ("retina_on_off_ratio", ".2f"),
    "ON radius": ("retina_on_radius", ".2f"),
    "OFF radius": ("retina_off_radius", ".2f"),
}
OF_COMPLEX_CELLS: Columns = {
    "F1/F0 below 1": ("complex_f1_f0_below_1", ".0%"),
    "Circular variance": ("complex_circular_variance", ".2f"),
    "Of those below 1": ("complex_invariant_circular_variance", ".2f"),
    "Shuffled": ("complex_shuffled_circular_variance", ".2f"),
    "Alignment": ("complex_alignment", ".2f"),
}


def over_seeds(columns: Columns, rows: Rows) -> str:
    def cells(runs: pd.DataFrame) -> Iterator[str]:
        for name, form in columns.values():
            yield spread(runs[name], form) if name in runs else ""

    return table(["", *columns], ([label, *cells(runs)] for label, runs in rows))


def stages_of(label: str, runs: pd.DataFrame) -> Rows:
    for stage in ("retina", "v1", "v2"):
        if f"{stage}_round" in runs:
            own = runs.filter(regex=f"^{stage}_|^reconstruction$")
            yield (
                f"{label}, {stage}",
                own.rename(columns=lambda c, s=stage: c.removeprefix(f"{s}_")),
            )


def information(six: pd.DataFrame) -> list[str]:
    rows = [
        row
        for number, model in enumerate(thesis.TABLE_5_2, 1)
        for row in stages_of(f"Model {number}", six.loc[[model]])
    ]
    correlations = [
        [
            stage,
            *(
                f"{own.oriented.corr(own[f'information_{bits}'], method='spearman'):.2f}"
                for bits in ("channel", "decoded")
            ),
        ]
        for stage, own in stages_of("All runs", six)
    ]
    head = ["Rank correlation of the oriented share with", "Capacity", "Bits decoded"]
    return [over_seeds(OF_INFORMATION, rows), table(head, correlations)]


def sections(results: Results) -> Iterator[str]:
    known = dict(results)
    if "six-quick" in results:
        known["default"] = results["six-quick"].loc[[thesis.DEFAULT]]
        yield from ["## Information and kinds of field", *information(results["six-quick"])]

    def present(*parts: str) -> list[tuple[str, pd.DataFrame]]:
        return [(f"`{part}`", known[part]) for part in parts if part in known]

    networks = present("default", "three-stages", "linear-maps")
    polarities = present("default", "negated")
    for _, runs in present("cone-compression"):
        polarities += [
            (f"Compression {k}", own) for k, own in runs.groupby("data.cone_compression")
        ]
    for title, columns, rows in (
        ("Other stages", OF_STAGE, [row for network in networks for row in stages_of(*network)]),
        (
            "Divisive normalisation",
            OF_NORMALIZATION,
            present("default", "normalization", "normalization-zeroed"),
        ),
        ("ON and OFF", OF_POLARITY, polarities),
        ("Complex cells", OF_COMPLEX_CELLS, present("subspace-ica", "topographic-ica", *PATHWAYS)),
    ):
        if rows:
            yield from [f"## {title}", over_seeds(columns, rows)]
