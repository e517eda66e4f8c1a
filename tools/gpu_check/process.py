"""Runs one command, passes on its output as it comes, and stops it if it takes too long."""

import contextlib
import enum
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HEAD_BYTES, TAIL_BYTES = 2**21, 2**16  # what is kept of a command that floods its output


class Stop(enum.Enum):
    SILENT = enum.auto()
    TOO_LONG = enum.auto()
    OUT_OF_TIME = enum.auto()


@dataclass(frozen=True)
class Limits:
    """In seconds."""

    silence: float
    whole: float
    time_left: float

    def passed(self, silent: float, running: float) -> Stop | None:
        if silent > self.silence:
            return Stop.SILENT
        if running > self.whole:
            return Stop.TOO_LONG
        return Stop.OUT_OF_TIME if running > self.time_left else None


@dataclass(frozen=True)
class Outcome:
    output: str
    status: int | None
    stop: Stop | None
    seconds: float


class Capture:
    def __init__(self, echo: Callable[[bytes], None]) -> None:
        self.echo = echo
        self.head, self.tail, self.size = bytearray(), b"", 0

    def add(self, data: bytes) -> None:
        room = HEAD_BYTES - len(self.head)
        self.echo(data[:room])
        self.head += data[:room]
        self.tail = (self.tail + data[room:])[-TAIL_BYTES:]
        self.size += len(data)

    def finish(self) -> str:
        lost = self.size - len(self.head) - len(self.tail)
        rest = (f"\n[{lost} bytes left out]\n".encode() if lost else b"") + self.tail
        self.echo(rest)
        return (self.head + rest).decode(errors="replace")


def watch(process: subprocess.Popen, capture: Capture, limits: Limits) -> Stop | None:
    assert process.stdout
    began = heard = time.monotonic()
    while True:
        ended = process.poll() is not None
        ready = select.select([process.stdout], [], [], 0 if ended else 0.1)[0]
        if data := os.read(process.stdout.fileno(), 2**16) if ready else b"":
            capture.add(data)
            heard = time.monotonic()
        elif ended:
            return None  # not at the pipe's end, which a child that outlives it may put off
        elif ready:
            time.sleep(0.002)
        now = time.monotonic()
        if stop := limits.passed(now - heard, now - began):
            return stop


def kill(process: subprocess.Popen) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    # A process that is stuck in the GPU's driver may never die.
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(5)


def run(words: list[str], folder: Path, limits: Limits, echo: Callable[[bytes], None]) -> Outcome:
    began, capture = time.monotonic(), Capture(echo)
    process = subprocess.Popen(
        words,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=folder,
        env=os.environ | {"PYTHONUNBUFFERED": "1"},
        start_new_session=True,
    )
    try:
        stop = watch(process, capture, limits)
    finally:
        kill(process)
    return Outcome(capture.finish(), process.returncode, stop, time.monotonic() - began)
