"""Packs the programs, their libraries and the images for a host that has only CUDA and Python."""

import re
import shlex
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[1]
PAYLOAD = "payload.tar.xz"
PROGRAMS = ["evs_cuda", "libevs_cuda_gpu.so"]
BUNDLED = (TOOLS / PAYLOAD).exists()
CONFIGS = (TOOLS if BUNDLED else TOOLS.parent) / "configs"
LARGEST_MIB = 50
HOSTS_OWN = re.compile(r"lib(c|m|dl|rt|pthread|cublas\w*|cufft|nvJitLink)\.so")
LAUNCHER = """#!/bin/sh
export LD_LIBRARY_PATH={own}:"${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}"{cuda}
exec {program} "$@"
"""


def commit() -> str:
    if BUNDLED:
        return (TOOLS / "COMMIT").read_text()
    if not shutil.which("git"):
        return "unknown"
    command = ["git", "-C", str(TOOLS), "describe", "--always", "--dirty"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip() or "unknown"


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
    shutil.copytree(CONFIGS, folder / "configs")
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


def unpack(work: Path) -> tuple[Path, Path]:
    """Returns the program and the folder of images."""
    shutil.unpack_archive(TOOLS / PAYLOAD, work)
    # A launcher keeps the bundled libraries away from Python and from NVIDIA's tools.
    wheels = [str(p) for entry in sys.path for p in Path(entry).glob("nvidia/*/lib")]
    launcher = work / "evs_cuda"
    launcher.write_text(
        LAUNCHER.format(
            own=shlex.quote(f"{work}/programs:{work}/lib"),
            cuda=shlex.quote(":".join(["/usr/local/cuda/lib64", *wheels])),
            program=shlex.quote(f"{work}/programs/evs_cuda"),
        )
    )
    launcher.chmod(0o755)
    return launcher, work / "images"
