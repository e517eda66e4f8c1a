"""What a check works with: the program, the device, the time that is left, and its verdicts."""

import functools
import math
import re
import shlex
import time
from dataclasses import dataclass, field
from pathlib import Path

from . import process, report
from .output import Output
from .process import Limits, Outcome, Stop

PRECISIONS = ("fp32", "tf32", "fp16")
FIRST_WITH_TF32 = 80


class Failed(Exception):
    """The fault is ours."""


class NotRun(Exception):
    """This host cannot run the check."""


class OutOfTime(Exception):
    """The part's time ended first."""


def require_success(outcome: Outcome) -> None:
    if outcome.stop is Stop.OUT_OF_TIME and not fault_of(outcome):
        raise OutOfTime(f"stopped after {outcome.seconds:.0f} s")
    if outcome.stop or outcome.status != 0:
        last = "".join(outcome.output.splitlines()[-1:])
        raise Failed(f"{ending_of(outcome)}; {fault_of(outcome) or f'its last line was: {last}'}")


def fault_of(outcome: Outcome) -> str:
    lines = outcome.output.splitlines()
    fault = report.first_fault(lines)
    return "" if fault is None else lines[fault]


def ending_of(outcome: Outcome) -> str:
    if outcome.stop:
        return "out of time" if outcome.stop is Stop.OUT_OF_TIME else "it hung"
    status = outcome.status or 0
    return f"killed by signal {-status}" if status < 0 else f"exit status {status}"


@dataclass
class Context:
    program: Path
    images: Path
    device: str
    work: Path
    output: Output
    hang_seconds: float
    deadline: float = math.inf
    entry: report.Entry = field(default_factory=lambda: report.Entry("", ""))
    seconds_of: dict[str, float] = field(default_factory=dict)  # the checks that passed

    @property
    def on_gpu(self) -> bool:
        return self.device.startswith("cuda")

    @property
    def emulated(self) -> bool:
        return self.device.startswith("emulated")

    @functools.cached_property
    def precisions(self) -> tuple[str, ...]:
        """From the kind of device, so that a refusal by the program is a failure."""
        if not self.on_gpu:
            return PRECISIONS if self.emulated else ("fp32",)
        listing = self.run(self.program, "devices").output
        found = re.search(rf"^{re.escape(self.device)}\b.*\bsm_(\d+)", listing, re.MULTILINE)
        return ("fp32",) if found and int(found[1]) < FIRST_WITH_TF32 else PRECISIONS

    def need_precision(self, precision: str) -> None:
        if precision not in self.precisions:
            raise NotRun(f"{self.device} has no {precision}")

    def need_gpu(self) -> None:
        if not self.on_gpu:
            raise NotRun("it needs a real GPU")

    def time_left(self) -> float:
        return self.deadline - time.monotonic()

    def attempt(self, *command: object, long: bool = False, patience: float = 1) -> Outcome:
        """Logs a command and its output, and leaves the verdict to the caller.

        A command has hung if it is silent for `patience` times hang_seconds. On a GPU, one that
        is not `long` must also end in that time, since progress lines can go on during a hang.
        """
        if self.time_left() <= 0:
            raise OutOfTime("the time did not reach it")
        words = [str(word) for word in command]
        self.note("$ " + shlex.join(words).replace(f"{self.work}/", ""))
        silence = patience * self.hang_seconds
        whole = silence if self.on_gpu and not long else math.inf
        limits = Limits(silence, whole, self.time_left())
        outcome = process.run(words, self.work, limits, self.output.log_output)
        excerpt = report.excerpt(outcome.output)
        self.entry.transcript += excerpt
        if self.output.log_is_full():
            self.output.log("\n".join(["\n[The log is full. An excerpt:]", *excerpt, ""]).encode())
        self.note(f"({ending_of(outcome)}, {outcome.seconds:.1f} s)")
        return outcome

    def run(self, *command: object, long: bool = False, patience: float = 1) -> Outcome:
        outcome = self.attempt(*command, long=long, patience=patience)
        require_success(outcome)
        return outcome

    def evs(
        self, command: str, *args: object, device: str = "", long: bool = False, patience: float = 1
    ) -> Outcome:
        words = [self.program, command, *args, "--device", device or self.device]
        return self.run(*words, long=long, patience=patience)

    def note(self, line: str) -> None:
        self.entry.transcript.append(line)
        self.output.log(f"{line}\n".encode(errors="replace"))

    def finding(self, line: str) -> None:
        """A line for the report's measurements."""
        self.entry.findings.append(line)
        self.output.log(f"{line}\n".encode())

    def record(self, result: object) -> None:
        self.output.add_result(self.entry.name, result)

    def keep(self, source: Path, name: str) -> None:
        if not self.output.keep(source, name):
            self.note(f"{name} is too large to keep")

    def require(self, holds: bool, claim: str) -> None:
        self.note(("holds: " if holds else "DOES NOT HOLD: ") + claim)
        if not holds:
            raise Failed(f"it does not hold that {claim}")

    def require_within(self, difference: float, bound: float, what: str) -> None:
        self.require(difference <= bound, f"{what} within {bound:g} (found {difference:.2g})")
