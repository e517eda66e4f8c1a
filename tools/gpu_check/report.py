"""What each check did, as Markdown."""

import enum
import re
from dataclasses import dataclass, field

HEAD_LINES, FAULT_LINES, TAIL_LINES, LINE_WIDTH = 15, 10, 25, 240
FAULT = re.compile(r"FAILED|evs_cuda: |========= (?!COMPUTE-SAN|\w+ SUMMARY)\S|==ERROR==|Traceback")


class Verdict(enum.Enum):
    PASSED = "passed"
    FAILED = "FAILED"
    NOT_RUN = "not run"
    OUT_OF_TIME = "OUT OF TIME"
    UNFINISHED = "UNFINISHED"


@dataclass
class Entry:
    name: str
    part: str
    verdict: Verdict = Verdict.UNFINISHED
    reason: str = ""
    seconds: float = 0
    findings: list[str] = field(default_factory=list)
    transcript: list[str] = field(default_factory=list)

    def result(self) -> str:
        reason = " ".join(self.reason.split())[:LINE_WIDTH]
        return self.verdict.value + (f": {reason}" if reason else "")


def first_fault(lines: list[str]) -> int | None:
    return next((i for i, line in enumerate(lines) if FAULT.match(line)), None)


def excerpt(output: str) -> list[str]:
    """The head, the tail and the first fault, which is often the cause of all later ones."""
    lines = output.splitlines()
    shown = {*range(HEAD_LINES), *range(len(lines) - TAIL_LINES, len(lines))}
    if (fault := first_fault(lines)) is not None:
        shown.update(range(fault - 1, fault + FAULT_LINES))
    kept = []
    for i, line in enumerate(lines):
        if i in shown:
            kept.append(line[:LINE_WIDTH])
        elif i - 1 in shown:
            kept.append("[...]")
    return kept


def section(name: str, lines: list[str]) -> list[str]:
    return [f"\n### {name}\n\n```", *lines, "```"] if lines else []


def markdown(title: str, entries: list[Entry]) -> str:
    lines = [f"# {title}\n", "| Part | Check | Result | Seconds |\n|---|---|---|---|"]
    for e in entries:
        lines.append(f"| {e.part} | {e.name} | {e.result().replace('|', '/')} | {e.seconds:.0f} |")
    if any(e.findings for e in entries):
        lines.append("\n## Measurements")
        lines += [line for e in entries for line in section(e.name, e.findings)]
    lines.append("\n## Commands")
    lines += [line for e in entries for line in section(e.name, e.transcript)]
    return "\n".join([*lines, ""])
