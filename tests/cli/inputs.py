"""Scenes and filters to save in many forms, and what the program makes of them."""

import json
import struct
import zlib
from pathlib import Path

import numpy as np
from helpers import evs, sets
from scipy.ndimage import gaussian_filter


def scenes(count, shape=(48, 56), seed=0):
    """Smooth, unrelated amounts of light from 0.05 to 1."""
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=(count, *shape)), (0, 2, 2))
    return 0.05 + 0.95 * (noise - noise.min()) / np.ptp(noise)


def quantized(values, dtype):
    return np.round(values * np.iinfo(dtype).max).astype(dtype)


def srgb(light):
    return 1.055 * light ** (1 / 2.4) - 0.055


def scattered_gabors(count, height=12, width=12, frequency=0.2):
    rng = np.random.default_rng(count)
    y, x = np.mgrid[:height, :width]
    x0, y0 = rng.uniform(3, min(height, width) - 4, (2, count, 1, 1))
    angle, phase = rng.uniform(0, 2 * np.pi, (2, count, 1, 1))
    across = (x - x0) * np.cos(angle) + (y - y0) * np.sin(angle)
    envelope = np.exp(-((x - x0) ** 2 + (y - y0) ** 2) / 8)
    return envelope * np.cos(2 * np.pi * frequency * across + phase)


UNSCALED = sets("data.normalization=none", "data.patch_size=6", "data.patches=200")


def read(data, *settings):
    """Patches of the light itself, and what the program said."""
    words = [*UNSCALED, *sets("data.validation_patches=20", *settings), "--data", data]
    said = evs("patches", *words, "--out", ".read.npy", "--force").stderr
    return np.load(".read.npy"), said


def light_of(images):
    """The same patches of these images, from the plainest of files."""
    Path(".plain").mkdir(exist_ok=True)
    for old in Path(".plain").iterdir():
        old.unlink()
    for i, image in enumerate(images):
        np.save(f".plain/{i:04}.npy", image)
    return read(".plain", "data.axes=hw", "data.transfer=linear")[0]


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def add_png_chunk(path, kind, data, last=False):
    content = Path(path).read_bytes()
    at = len(content) - 12 if last else 33
    Path(path).write_bytes(content[:at] + png_chunk(kind, data) + content[at:])


SRGB_PRIMARIES = [(0.4361, 0.2225, 0.0139), (0.3851, 0.7169, 0.0971), (0.1431, 0.0606, 0.7141)]


def icc_profile(gamma, primaries=None):
    """A power law, for grey or for red, green and blue of these XYZ values."""

    def xyz(values):
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(v * 65536) for v in values))

    curve = b"curv\0\0\0\0" + struct.pack(">IH2x", 1, round(gamma * 256))
    tags = {b"wtpt": xyz((0.9642, 1, 0.8249))} | ({} if primaries else {b"kTRC": curve})
    for letter, primary in zip((b"r", b"g", b"b"), primaries or (), strict=False):
        tags |= {letter + b"TRC": curve, letter + b"XYZ": xyz(primary)}
    start, table, body = 132 + 12 * len(tags), b"", b""
    for name, data in tags.items():
        table += name + struct.pack(">II", start + len(body), len(data))
        body += data
    space = b"RGB " if primaries else b"GRAY"
    header = struct.pack(">I4xI", start + len(body), 0x02100000) + b"mntr" + space + b"XYZ "
    header = (header.ljust(36, b"\0") + b"acsp").ljust(68, b"\0") + tags[b"wtpt"][8:]
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + body


def save_safetensors(path, **tensors):
    """Each tensor is a pair of the format's name for its type, and an array."""
    header, body = {}, b""
    for name, (kind, array) in tensors.items():
        span = [len(body), len(body) + array.nbytes]
        header[name] = {"dtype": kind, "shape": array.shape, "data_offsets": span}
        body += array.tobytes()
    text = json.dumps(header).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + body)
