"""The folder of results. Few and small files are easy to fetch from a remote host."""

import json
import shutil
from pathlib import Path

LARGEST_BYTES = 16 * 2**20
REPORT, LOG, RESULTS, PROFILE = "report.md", "full.log", "results.json", "step.ncu-rep"
FILES = [REPORT, LOG, RESULTS, PROFILE, "quick-fp32.html", "quick-tf32.html", "quick-fp16.html"]


class Output:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        for name in FILES:  # or an earlier run's would pass for this one's
            (folder / name).unlink(missing_ok=True)
        self.log_file = (folder / LOG).open("wb", buffering=0)
        self.results: dict[str, list[object]] = {}

    def log(self, data: bytes) -> None:
        self.log_file.write(data[: LARGEST_BYTES - self.log_file.tell()])

    def log_output(self, data: bytes) -> None:
        """Leaves the last quarter of the log to the commands' excerpts and the verdicts."""
        if not self.log_is_full():
            self.log(data)

    def log_is_full(self) -> bool:
        return self.log_file.tell() > LARGEST_BYTES * 3 // 4

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_bytes(text.encode()[:LARGEST_BYTES])

    def add_result(self, check: str, result: object) -> None:
        self.results.setdefault(check, []).append(result)
        self.write(RESULTS, json.dumps(self.results, indent=1))

    def keep(self, source: Path, name: str) -> bool:
        """False if the file is too large."""
        if name not in FILES:
            raise ValueError(f"{name} is not one of the output's files")
        fits = source.stat().st_size <= LARGEST_BYTES
        if fits:
            shutil.copy(source, self.folder / name)
        return fits
