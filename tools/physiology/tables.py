"""The leaderboard's tables, with means over the seeds."""

import pandas as pd

LEADERBOARD = {
    "score": "Score",
    "score_circular_variance": "Circular variance",
    "score_half_width": "Half-width",
    "score_orthogonal_ratio": "Orthogonal ratio",
    "score_f1_f0": "F1/F0",
    "score_frequency_bandwidth": "Frequency bandwidth",
    "rf_oriented": "Oriented",
    "macaque_distance": "Shapes' χ²",
    "saturation": "Saturation",
    "masking": "Masking",
}
LESIONS = {
    "saturation": "Saturation",
    "c50": "c₅₀",
    "contrast_exponent": "Exponent",
    "masking": "Masking",
    "masked": "Share masked",
}
INFORMATION = {"information_upper": "Upper bound", "information_decoded": "Decoder's estimate"}
MEASUREMENTS = [
    *LEADERBOARD | LESIONS | INFORMATION,
    "score_low",
    "score_high",
    "responsive",
    "nominal_contrast",
]


def cell(values: pd.Series, with_deviation: bool, digits: int) -> str:
    """Empty unless every seed has the figure."""
    if values.isna().any():
        return ""
    mean = f"{round(values.mean(), digits) + 0:.{digits}f}"
    return f"{mean} ± {values.std():.{digits}f}" if with_deviation and len(values) > 1 else mean


def table(rows: pd.DataFrame, columns: dict[str, str], deviations: int, digits: int = 2) -> str:
    """The first `deviations` columns also give the standard deviation."""
    lines = [["Model", "Layer", *columns.values()], ["---"] * (2 + len(columns))]
    for (kind, model, layer), runs in rows.groupby(["table", "model", "layer"], sort=False):
        name = {"presets": f"`{model}`", "controls": f"*{model}*"}.get(str(kind), str(model))
        name += " †" * bool(runs["nominal_contrast"].any())
        cells = [cell(runs[c], i < deviations, digits) for i, c in enumerate(columns)]
        lines.append([name, str(layer), *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def markdown(rows: pd.DataFrame) -> str:
    ranked = rows.query("table != 'lesions'").reset_index(drop=True)
    scores = ranked.groupby(["model", "layer"])["score"].transform(lambda s: s.mean(skipna=False))
    ranked = ranked.loc[scores.sort_values(ascending=False, kind="stable").index]
    noisy = rows.query("table == 'presets'").dropna(subset="information_upper")
    parts = {
        "Leaderboard": table(ranked, LEADERBOARD, deviations=1),
        "Lesions of EVSNet": table(rows.query("table == 'lesions'"), LESIONS, len(LESIONS)),
        "Information, in bits a patch": table(noisy, INFORMATION, len(INFORMATION), digits=1),
    }
    return "\n".join(f"## {title}\n\n{text}\n" for title, text in parts.items())
