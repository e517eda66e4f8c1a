"""The checks of each part, in the order in which they run."""

from collections.abc import Callable, Iterable
from functools import partial

from . import agreement, benchmarks, correctness, nvidia, peers, schedule
from .context import PRECISIONS, Context
from .runner import CORRECTNESS, Check, Parts

SANITIZERS = ("memcheck", "synccheck", "racecheck")
OTHER_NAMES = {"tests": "selftest", "alternatives": "bench"}


def each(
    pattern: str, check: Callable[[str, Context], None], values: Iterable[str]
) -> dict[str, Check]:
    return {pattern.format(value): partial(check, value) for value in values}


ALL: Parts = {
    CORRECTNESS: {
        "selftest": correctness.selftest,
        "auto": correctness.auto,
        **each("sweep-{}", agreement.sweep, PRECISIONS),
        **each("quick-{}", correctness.quick, PRECISIONS),
        **each("resume-{}", correctness.resume, PRECISIONS),
        "dependent-launch": correctness.dependent_launch,
        "crowded": correctness.crowded,
        **each("preset-{}", agreement.preset, agreement.PRESETS),
        "preset-lca-fp16": agreement.lca_in_fp16,
        "encode": agreement.encode,
        "analyze": agreement.analyze,
        **each("{}-fused", nvidia.sanitize_fused, SANITIZERS),
        **each("{}", nvidia.sanitize, SANITIZERS),
    },
    "benchmarks": {
        "bench-rates": benchmarks.rates,
        **each("bench-{}", benchmarks.usual_grids, PRECISIONS),
        "bench-update": benchmarks.update,
        "bench-single": benchmarks.single,
        "bench-options": benchmarks.options,
        "bench-cohorts": benchmarks.cohorts,
        "thesis": schedule.one_model,
        schedule.GRID: schedule.grid,
        "table-5-2": schedule.table_5_2,
        "bench-cublas": benchmarks.cublas,
        "thesis-study": schedule.study,
    },
    "peers": {
        "profile": nvidia.profile,
        "profile-details": nvidia.profile_details,
        **each("peers-{}", peers.compare, peers.GRIDS),
    },
}


def named(word: str, names: list[str]) -> list[str]:
    """The check of that name or, if there is none, all that begin with the word."""
    word = OTHER_NAMES.get(word, word)
    found = [word] if word in names else [n for n in names if n.startswith(f"{word}-")]
    if not found:
        raise ValueError(f"there is no check {word}; choose from {', '.join(names)}")
    return found


def select(parts: list[str] | None, only: list[str] | None) -> Parts:
    chosen = {part: checks for part, checks in ALL.items() if not parts or part in parts}
    names = [name for checks in chosen.values() for name in checks]
    wanted = {name for word in only for name in named(word, names)} if only else set(names)
    return {
        part: {name: check for name, check in checks.items() if name in wanted}
        for part, checks in chosen.items()
        if wanted & checks.keys()
    }
