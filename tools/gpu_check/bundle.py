"""Packs the programs, their libraries and the images for a host that has only CUDA and Python."""

import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[1]
PAYLOAD = "payload.tar.xz"
PROGRAMS = ["evs_cuda", "evs_tests", "libevs_cuda_gpu.so"]
LARGEST_MIB = 50
HOSTS_OWN = re.compile(r"lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s|cublas\w*|cufft|nvJitLink)\.so")
LAUNCHER = """#!/bin/sh
root=$(dirname "$0")/..
export LD_LIBRARY_PATH="$root/lib:${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}CUDA_FOLDERS"
exec "$root/programs/$(basename "$0")" "$@"
"""


def commit() -> str:
    command = ["git", "-C", str(TOOLS), "describe", "--always", "--dirty"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def libraries_of(programs: list[Path]) -> dict[str, str]:
    listing = subprocess.check_output(["ldd", *programs], text=True)
    found = re.findall(r"(\S+) => (/.*) \(0x", listing)
    return {name: path for name, path in found if not HOSTS_OWN.match(name)}


def pack(build: Path, images: Path, folder: Path) -> int:
    if folder.exists():
        sys.exit(f"{folder} exists: name a new folder")
    for package in ("gpu_check", "peers"):
        shutil.copytree(
            TOOLS / package, folder / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    shutil.copy(TOOLS / "gpu-check", folder)
    (folder / "COMMIT").write_text(commit())
    programs = [build / name for name in PROGRAMS]
    with tarfile.open(folder / PAYLOAD, "w:xz", dereference=True) as archive:
        for program in programs:
            archive.add(program, f"programs/{program.name}")
        for name, path in libraries_of(programs).items():
            archive.add(path, f"lib/{name}")
        archive.add(images, "images")
    size = sum(path.stat().st_size for path in folder.rglob("*")) / 2**20
    print(f"{folder} takes {size:.1f} MiB of the {LARGEST_MIB} allowed. Run {folder / 'gpu-check'}")
    return 0 if size <= LARGEST_MIB else 1


def unpack(folder: Path, work: Path) -> tuple[Path, Path]:
    """Returns the folders of the programs and of the images."""
    shutil.unpack_archive(folder / PAYLOAD, work)
    # Launchers keep the bundled libraries away from Python and from NVIDIA's tools.
    (work / "bin").mkdir()
    wheels = [str(p) for entry in sys.path for p in Path(entry).glob("nvidia/*/lib")]
    launcher = LAUNCHER.replace("CUDA_FOLDERS", ":".join(["/usr/local/cuda/lib64", *wheels]))
    for name in ("evs_cuda", "evs_tests"):
        (work / "bin" / name).write_text(launcher)
        (work / "bin" / name).chmod(0o755)
    return work / "bin", work / "images"
