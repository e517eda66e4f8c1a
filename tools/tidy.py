"""Runs clang-tidy on every source file of a build, or on those named after it.

The whole build is checked in its unity files, since parsing the libraries' headers takes most of
the time. A file that is named is checked alone.

Clang cannot parse the toolkit's device headers, so CUDA files are checked as the emulator compiles
them.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The commands are GCC's, and its std::stable_sort calls a function that it marks as deprecated.
FLAGS = [
    "-Wno-unknown-warning-option",
    "-Wno-unused-command-line-argument",
    "-Wno-deprecated-declarations",
]


def sources_of(file: str) -> list[str]:
    """The files that a unity build joins."""
    return re.findall(r'#include "(.+)"', Path(file).read_text()) if "/Unity/" in file else [file]


def host_commands(build: Path, alone: bool) -> dict[str, dict[str, str]]:
    entries = json.loads((build / "compile_commands.json").read_text())
    return {
        file: entry | {"file": file, "command": entry["command"].replace(entry["file"], file)}
        for entry in entries
        for file in (sources_of(entry["file"]) if alone else [entry["file"]])
        if "CMakeFiles/evs_cuda_gpu" not in entry["command"]
        and any(build not in Path(source).parents for source in sources_of(file))
    }


def main() -> int:
    commands = host_commands(Path(sys.argv[1]).resolve(), alone=len(sys.argv) > 2)
    files = [str(Path(name).resolve()) for name in sys.argv[2:]] or list(commands)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(commands.values())))

        def passes(file: str) -> bool:
            options = ["--quiet", "-p", folder, *(f"--extra-arg={flag}" for flag in FLAGS)]
            done = subprocess.run(["clang-tidy-22", *options, file], capture_output=True, text=True)
            if done.returncode != 0:
                print(done.stdout or done.stderr, flush=True)
            return done.returncode == 0

        failures = list(pool.map(passes, files)).count(False)
    print(f"clang-tidy: {len(files)} files, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
