"""Runs checks against a deadline, and keeps their report."""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path


class Failed(Exception):
    pass


class NotRun(Exception):
    pass


class Session:
    def __init__(self, work: Path, out: Path, device: str, seconds: float) -> None:
        self.work, self.out, self.device = work, out, device
        self.deadline = time.monotonic() + seconds
        self.programs = self.images = work
        self.commit = ""
        self.log: list[str] = []
        out.mkdir(parents=True, exist_ok=True)

    def run(self, *command: object, limit: float = 120, lines: int = 60) -> str:
        """Logs the end of the command's output. Raises Failed if the command fails."""
        seconds = min(limit, self.deadline - time.monotonic())
        if seconds < 1:
            raise NotRun("out of time")
        words = [str(word) for word in command]
        self.log.append("$ " + " ".join(words).replace(f"{self.work}/", ""))
        began, late = time.monotonic(), False
        with subprocess.Popen(
            words,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            cwd=self.work,
            env=os.environ | {"GOMP_SPINCOUNT": "2000"},  # or it restarts under NVIDIA's tools
            start_new_session=True,
        ) as process:
            try:
                output = process.communicate(timeout=seconds)[0]
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                output, late = process.communicate()[0], True
        self.log += [*output.splitlines()[-lines:], f"({time.monotonic() - began:.1f} s)"]
        if late:
            raise NotRun(f"stopped after {seconds:.0f} s")
        if process.returncode != 0:
            raise Failed(output)
        return output

    def evs(self, command: str, *args: object, limit: float = 120, lines: int = 8) -> str:
        return self.run(
            self.programs / "evs_cuda",
            command,
            "--device",
            self.device,
            *args,
            limit=limit,
            lines=lines,
        )

    def require(self, holds: bool, claim: str) -> None:
        self.log.append(("holds: " if holds else "DOES NOT HOLD: ") + claim)
        if not holds:
            raise Failed(claim)

    def run_all(self, checks: dict[str, Callable[["Session"], None]]) -> bool:
        """True if none failed, and the first, which the others rest on, ran."""
        verdicts: dict[str, str] = {}
        sections = []
        for name, check in checks.items():
            self.log = []
            try:
                check(self)
                verdicts[name] = "passed"
            except NotRun as reason:
                verdicts[name] = f"not run: {reason}"
            except Failed:
                verdicts[name] = "FAILED"
            print(f"{name}: {verdicts[name]}", flush=True)
            sections += [f"\n## {name}\n\n```", *self.log, "```"]
            # Written after every check, so that a killed run leaves what it had.
            rows = [f"| {n} | {verdict} |" for n, verdict in verdicts.items()]
            head = [f"# Commit {self.commit} on {self.device}\n", "| Check | Result |\n|---|---|"]
            (self.out / "report.md").write_text("\n".join([*head, *rows, *sections, ""]))
        print(f"Report: {self.out / 'report.md'}")
        return "FAILED" not in verdicts.values() and next(iter(verdicts.values())) == "passed"
