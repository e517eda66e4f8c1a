"""Each claim of the thesis as checks on the results."""

from reproduction import thesis
from reproduction.checks import (
    Check,
    Test,
    costly_stand_out,
    exceeds,
    in_most,
    mostly,
    of_model,
    with_input_noise,
)
from reproduction.results import SWEEPS, Results

RANDOM_REGULARITY = 1.91  # of points that are thrown independently


def two_kinds(r: Results, model: str, sweep: str) -> list[Check]:
    higher = "V1 has the higher orientedness"
    return [
        mostly(r, model, "The retina is mostly centre-surround", "retina_round"),
        mostly(r, model, "V1 is mostly oriented", "v1_oriented"),
        exceeds(r, model, higher, "v1_orientedness", "retina_orientedness", ".2f"),
        in_most(
            r,
            SWEEPS[sweep],
            "Both kinds lead in most of the sweep",
            lambda t: (t.retina_round > 0.5) & (t.v1_oriented > 0.5),
        ),
        in_most(
            r,
            SWEEPS[sweep],
            f"{higher} in most of the sweep",
            lambda t: t.v1_orientedness > t.retina_orientedness,
        ),
    ]


def input_noise(r: Results) -> list[Check]:
    return [
        with_input_noise(r, "The retina's absolute skewness falls", "retina_skewness", -1),
        with_input_noise(r, "V1's absolute skewness falls", "v1_skewness", -1),
        with_input_noise(r, "The retina's centres widen (σ, pixels)", "retina_centre_sigma", 1),
        with_input_noise(r, "V1's envelopes widen (σ, pixels)", "v1_envelope", 1),
    ]


def mosaics(r: Results) -> list[Check]:
    model = thesis.DEFAULT
    checks = [
        exceeds(r, model, "More ON by skewness", "retina_skewed_on", "retina_skewed_off", ".0f"),
        exceeds(r, model, "More ON by the fits", "retina_on_count", "retina_off_count", ".0f"),
        exceeds(
            r, model, "OFF has the larger radius", "retina_off_radius", "retina_on_radius", ".2f"
        ),
    ]

    def tiling(kind: str) -> list[Check]:
        covered, regularity = f"retina_{kind.lower()}_covered", f"retina_{kind.lower()}_regularity"
        regular = f"{kind} is more regular than chance, {RANDOM_REGULARITY}"
        return [
            mostly(r, model, f"{kind} covers most of the patch at half height", covered),
            of_model(
                r, model, regular, lambda t: t[regularity] > RANDOM_REGULARITY, ".1f", regularity
            ),
        ]

    return checks + tiling("ON") + tiling("OFF")


def like_layers(r: Results) -> list[Check]:
    def both(model: str, sweep: str, kind: str, share: str) -> list[Check]:
        part, label = SWEEPS[sweep], sweep[0].upper() + sweep[1:]
        return [
            mostly(r, model, f"{label}: the retina is mostly {kind}", f"retina_{share}"),
            mostly(r, model, f"{label}: V1 is mostly {kind}", f"v1_{share}"),
            in_most(
                r,
                part,
                f"{label}: both are, in most of the sweep",
                lambda t: (t[f"retina_{share}"] > 0.5) & (t[f"v1_{share}"] > 0.5),
            ),
            in_most(
                r,
                part,
                f"{label}: χ² is below 0.1 in most of the sweep",
                lambda t: t.chi_squared < 0.1,
            ),
        ]

    return [
        *both(thesis.TWO_RELUS, "two leaky ReLUs", "oriented", "oriented"),
        *both(thesis.TWO_SIGMOIDS, "two sigmoids", "centre-surround", "round"),
    ]


def costly_sigmoids(r: Results) -> list[Check]:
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
    for sweep, layer, label in (
        ("two sigmoids", "v1", "V1s"),
        ("no bottleneck", "retina", "retinas"),
    ):
        for statement, measure in (
            ("have more oriented units", "oriented"),
            ("have a higher orientedness", "orientedness"),
            ("are sparser", "sparseness"),
        ):
            text = f"Such {label} {statement} than their sweep's rest, by a deviation"
            checks.append(costly_stand_out(r, SWEEPS[sweep], layer, text, measure))
    return checks


def distances(r: Results) -> list[Check]:
    def of_entry(model: str, entry: thesis.Entry) -> Check:
        like = entry.retina == entry.v1
        statement = f"`{model}` is {'below 0.1' if like else 'at least 0.2'}"
        test: Test = (lambda t: t.chi_squared < 0.1) if like else (lambda t: t.chi_squared >= 0.2)
        return of_model(r, model, statement, test, ".3f", "chi_squared")

    return [
        *(of_entry(model, entry) for model, entry in thesis.TABLE_5_2.items()),
        in_most(
            r,
            SWEEPS["default"],
            "Most of the default sweep is above 0.15",
            lambda t: t.chi_squared > 0.15,
        ),
        *(
            in_most(r, SWEEPS[sweep], f"Most with {sweep} are not", lambda t: t.chi_squared <= 0.15)
            for sweep in ("two leaky ReLUs", "two sigmoids")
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
        "f. The result holds with no bottleneck": two_kinds(
            r, thesis.NO_BOTTLENECK, "no bottleneck"
        ),
        "g. The distance tells like layers from unlike ones": distances(r),
    }
