"""Runs checks one after another, whatever becomes of each, and keeps the report current."""

import time
import traceback
from collections.abc import Callable

from . import output, report
from .context import Context, Failed, NotRun, OutOfTime
from .report import Entry, Verdict

Check = Callable[[Context], None]
Parts = dict[str, dict[str, Check]]

CORRECTNESS = "correctness"
PASSED, FAILED, INCOMPLETE = 0, 1, 3


def judge(check: Check, c: Context) -> tuple[Verdict, str]:
    try:
        check(c)
    except NotRun as reason:
        return Verdict.NOT_RUN, str(reason)
    except OutOfTime as reason:
        return Verdict.OUT_OF_TIME, str(reason)
    except Failed as reason:
        return Verdict.FAILED, str(reason)
    except Exception as error:
        c.note(traceback.format_exc())
        return Verdict.FAILED, repr(error)
    return Verdict.PASSED, ""


def run_check(check: Check, entry: Entry, c: Context) -> None:
    c.entry, began = entry, time.monotonic()
    c.output.log(f"\n## {entry.name}\n".encode())
    entry.verdict, entry.reason = judge(check, c)
    entry.seconds = time.monotonic() - began
    if entry.verdict is Verdict.PASSED:
        c.seconds_of[entry.name] = entry.seconds
    line = f"{entry.name}: {entry.result()}"
    c.output.log(f"{line}\n".encode(errors="replace"))
    print(line, flush=True)


def exit_status(entries: list[Entry]) -> int:
    verdicts = {e.verdict for e in entries}
    if Verdict.FAILED in verdicts:
        return FAILED
    unreached = any(e.part == CORRECTNESS and e.verdict is Verdict.OUT_OF_TIME for e in entries)
    return INCOMPLETE if unreached or Verdict.PASSED not in verdicts else PASSED


def run_parts(parts: Parts, c: Context, title: str, seconds: float, began: float) -> int:
    """Each part has `seconds`. The first part's count from `began`, to include the unpacking."""
    entries = {name: Entry(name, part) for part, checks in parts.items() for name in checks}

    def write_report() -> None:
        c.output.write(output.REPORT, report.markdown(title, list(entries.values())))

    write_report()
    for checks in parts.values():
        c.deadline = began + seconds
        for name, check in checks.items():
            try:
                run_check(check, entries[name], c)
            finally:
                write_report()
        began = time.monotonic()
    print(f"Report: {c.output.folder / output.REPORT}")
    return exit_status(list(entries.values()))
