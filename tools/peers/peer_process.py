"""A peer's process, which compiles beside the others and is then timed alone."""

import json
import os
import queue
import subprocess
import sys
import threading

PREFIX = "peer: "  # marks its answers among whatever a library prints
# Each library would otherwise take most of the GPU's memory, or all cores to compile.
SHARING = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TORCHINDUCTOR_COMPILE_THREADS": "1"}


class PeerProcess:
    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            env=SHARING | dict(os.environ),
        )
        self.answers: queue.Queue[dict | None] = queue.Queue()
        self.last_line = "killed"
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self) -> None:
        for line in self.process.stdout or []:
            if line.startswith(PREFIX):
                self.answers.put(json.loads(line.removeprefix(PREFIX)))
            elif line.strip():
                self.last_line = line.strip()
                print("   ", line.rstrip(), file=sys.stderr)
        self.answers.put(None)

    def answer(self, seconds: float) -> dict:
        try:
            answer = self.answers.get(timeout=max(seconds, 0))
        except queue.Empty:
            raise ChildProcessError("did not finish in time") from None
        if answer is None:
            raise ChildProcessError(f"did not run: {self.last_line}")
        return answer

    def measure(self, seconds: float) -> dict:
        assert self.process.stdin
        self.process.stdin.close()
        return self.answer(seconds)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
