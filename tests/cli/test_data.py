"""Files as people really have them give the patches that clean ones do."""

import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from helpers import FEW_PATCHES, TINY, evs, refused, sets, summary, texture
from PIL import Image

GREY = texture(0)
LINEAR = np.where(GREY <= 10, GREY / 255 / 12.92, ((GREY / 255 + 0.055) / 1.055) ** 2.4)
DEEP = np.round(LINEAR * 65535).astype(np.uint16)


def patches(*data, more=()):
    size = [] if str(data[0]).endswith(".npy") else FEW_PATCHES
    evs("patches", *size, *more, "--data", *data, "--out", "patches.npy", "--force")
    return np.load("patches.npy")


def pillow(array, mode=None, **options):
    return lambda path: Image.fromarray(array).convert(mode).save(path, **options)


def tiff(array, **options):
    return lambda path: tifffile.imwrite(path, array, **options)


def rotated(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GREY)).save(path, exif=exif, quality=100)


RGB = np.stack([GREY] * 3, -1)
FORMS = {
    "rgb.PNG": pillow(GREY, "RGB"),
    "palette.png": pillow(GREY, "P"),
    "alpha.png": pillow(GREY, "RGBA"),
    "grey alpha é.png": pillow(GREY, "LA"),
    "16 bits.png": lambda path: Image.fromarray(DEEP).save(path),
    "plain.jpg": pillow(GREY, quality=100),
    "progressive.JPEG": pillow(GREY, "RGB", quality=100, progressive=True),
    "rotated.jpg": rotated,
    "rotated.tif": rotated,
    "lzw.tiff": pillow(GREY, "RGB", compression="tiff_lzw"),
    "palette.tif": pillow(GREY, "P"),
    "inverted.tif": tiff(255 - GREY, photometric="miniswhite"),
    "tiled.tif": tiff(DEEP, tile=(32, 48), compression="zlib", byteorder=">"),
    "planar.tif": tiff(RGB.transpose(2, 0, 1), photometric="rgb", planarconfig="separate"),
    "float.tif": tiff(LINEAR.astype(np.float32)),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_an_image_gives_the_same_patches(name):
    Image.fromarray(GREY).save("clean.png")
    FORMS[name](name)
    every_patch = sets("data.min_contrast=0")  # or JPEG's loss could change which are kept
    loss = 0.03 if "jp" in name.lower() else 1e-3
    assert np.allclose(
        patches(name, more=every_patch), patches("clean.png", more=every_patch), atol=loss
    )


def test_patches_are_linear_windows_divided_by_their_maximum():
    Image.fromarray(GREY).save("image.png")
    for transfer, light in {"auto": LINEAR, "linear": GREY / 255}.items():
        windows = np.lib.stride_tricks.sliding_window_view(light, (6, 6)).reshape(-1, 6, 6)
        windows = windows / windows.max((1, 2), keepdims=True)
        for patch in patches("image.png", more=sets(f"data.transfer={transfer}")):
            assert abs(windows - patch).max((1, 2)).min() < 1e-5
            assert patch.std() >= 0.1


def test_van_hateren_files_are_big_endian_and_lose_their_border():
    image = texture(1, (1024, 1536)).astype(np.uint16) * 37
    image.astype(">u2").tofile("image.iml")
    Image.fromarray(image[2:-2, 2:-2]).save("image.png")
    assert np.allclose(patches("image.iml"), patches("image.png"), atol=1e-6)


def test_no_validation_patch_is_a_training_patch(finished, images):
    training = {patch.tobytes() for patch in patches(images)}
    assert not training & {patch.tobytes() for patch in np.load(finished / "sample_patches.npy")}


def test_a_messy_folder_and_a_stack_of_pages_give_the_clean_patches(images):
    Path("messy/b sub").mkdir(parents=True)
    for number, name in ((2, "ç.PNG"), (1, "b sub/x.png"), (0, "a.png")):
        shutil.copy(images / f"{number}.png", f"messy/{name}")
    for stray in ("README", ".DS_Store", "._a.png"):
        Path("messy", stray).write_text("not an image")
    tifffile.imwrite(
        "stack.tif", np.stack([texture(i) for i in range(3)]), photometric="minisblack"
    )
    expected = patches(images)
    assert np.array_equal(patches("messy", more=["--threads", 1]), expected)
    assert np.array_equal(patches("stack.tif"), expected)


def test_other_images_make_up_for_flat_and_small_ones(images):
    Image.new("L", (50, 50), 128).save("flat.png")
    Image.fromarray(GREY[:3, :3]).save("small.png")
    done = evs("patches", *FEW_PATCHES, "--data", images, "flat.png", "small.png", "--out", "p.npy")
    assert "1 of 5 images had too little contrast" in done.stderr
    assert "1 of 5 images had no room" in done.stderr
    assert np.load("p.npy").std((1, 2)).min() >= 0.1


@pytest.mark.parametrize("name", ["cut.png", "cut.jpg", "cut.tif"])
def test_a_cut_off_image_is_named(name):
    Image.fromarray(GREY).save(name)
    Path(name).write_bytes(Path(name).read_bytes()[:900])
    refused("train", *TINY, "--data", name, cause=name)


@pytest.mark.parametrize("dtype", ["<f2", ">f4", "<f8", "u1", "i1", ">i2", "<u4", ">i8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_ready_patches_of_any_type_are_used_as_they_are(dtype, order, rng):
    values = rng.integers(0, 4, (50, 4, 4))
    np.save("in.npy", np.array(values, dtype, order=order))
    assert np.array_equal(patches("in.npy"), values[:45])


def test_the_run_records_how_it_read_its_images(finished):
    assert summary(finished)["data"]["images_taken_as_srgb"] == 3


def test_an_output_never_replaces_an_input(rng):
    np.save("in.npy", rng.random((50, 16)))
    refused("patches", "--data", "in.npy", "--out", "./in.npy", cause="would replace")


@pytest.mark.parametrize("preset", ["quick", "lca", "ica", "karklin-simoncelli", "lgn-v1-2021"])
def test_written_patches_are_not_prepared_twice(preset, images):
    evs("patches", preset, *FEW_PATCHES, "--data", images, "--out", "once.npy")
    evs("patches", preset, "--data", "once.npy", "--out", "twice.npy")
    assert np.array_equal(np.load("twice.npy"), np.load("once.npy")[:90])


def test_pictures_are_never_passed_over_in_silence(images):
    shutil.copytree(images, "pictures/walk")
    Path("pictures/walk/summary.json").write_text("{}")
    Path("pictures/new.HEIC").write_bytes(bytes(99))
    said = evs("patches", *FEW_PATCHES, "--data", "pictures", "--out", "p.npy").stderr
    assert "from 3 images" in said
    assert "Passed over 1 file, new.HEIC" in said


def test_an_interlaced_png_gives_the_same_patches():
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    pixels = texture(0)
    adam7 = [
        (0, 0, 8, 8),
        (0, 4, 8, 8),
        (4, 0, 8, 4),
        (0, 2, 4, 4),
        (2, 0, 4, 2),
        (0, 1, 2, 2),
        (1, 0, 2, 1),
    ]
    rows = b"".join(b"\0" + row.tobytes() for y, x, dy, dx in adam7 for row in pixels[y::dy, x::dx])
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", *pixels.shape[::-1], 8, 0, 0, 0, 1))
    body = chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    Path("interlaced.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + body)
    Image.fromarray(pixels).save("plain.png")
    for name in ("interlaced", "plain"):
        evs("patches", *FEW_PATCHES, "--data", f"{name}.png", "--out", f"{name}.npy")
    assert np.array_equal(np.load("interlaced.npy"), np.load("plain.npy"))
