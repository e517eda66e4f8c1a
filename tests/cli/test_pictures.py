"""Pictures give the light that they say they hold, or a refusal with the cause and the cure."""

import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from helpers import evs, refused, summary
from inputs import (
    SRGB_PRIMARIES,
    add_png_chunk,
    icc_profile,
    light_of,
    quantized,
    read,
    scenes,
    srgb,
)
from PIL import Image, ImageCms, ImageOps

STACK = scenes(20)
LIGHT = STACK[0]
BYTES = quantized(srgb(LIGHT), np.uint8)
DEEP = quantized(LIGHT, np.uint16)
DEEP_SRGB = quantized(srgb(LIGHT), np.uint16)
SRGB_PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
REC_709 = [0.2126, 0.7152, 0.0722]


def pillow(array, mode=None, **options):
    return lambda path: Image.fromarray(array).convert(mode).save(path, **options)


def tiff(array, profile=None, **options):
    tags = [(34675, 7, len(profile), profile, True)] if profile else []
    return lambda path: tifffile.imwrite(path, array, extratags=tags, **options)


def edited_tiff(array, options=None, **tags):
    def write(path):
        tifffile.imwrite(path, array, **(options or {}))
        with tifffile.TiffFile(path, mode="r+b") as file:
            for name, value in tags.items():
                file.pages[0].tags[name].overwrite(value)

    return write


def packed(values, bits, **options):
    whole = np.round(values * (2**bits - 1)).astype(np.int64)
    digits = (whole[..., None] >> np.arange(bits)[::-1] & 1).reshape(len(values), -1)
    rows = np.packbits(digits.astype(np.uint8), axis=1)
    return edited_tiff(rows, options, ImageWidth=values.shape[1], BitsPerSample=bits)


def tagged_png(array, kind, data):
    def write(path):
        Image.fromarray(array).save(path)
        add_png_chunk(path, kind, data)

    return write


def netpbm(header, body):
    return lambda path: Path(path).write_bytes(header + body)


def bmp_in_runs(path):
    """Each row is a stretch of 53 pixels as they are, and then three runs of one."""
    rows = [
        b"\0\x35" + r[:53].tobytes() + b"\0" + bytes([1, r[53], 1, r[54], 1, r[55]]) for r in BYTES
    ]
    Image.fromarray(BYTES).save(path)
    header = Path(path).read_bytes()[: 54 + 1024]
    Path(path).write_bytes(header[:30] + b"\1" + header[31:] + b"\0\0".join(rows[::-1]) + b"\0\1")


def gamma(power):
    return struct.pack(">I", round(1e5 / power))


FORMS = {
    "white_is_zero.tif": tiff(255 - BYTES, photometric="miniswhite"),
    "white_is_zero_16.tif": tiff(65535 - DEEP, photometric="miniswhite"),
    "signed_8.tif": tiff(quantized(LIGHT, np.int8)),
    "signed_16.tif": tiff(quantized(LIGHT, np.int16)),
    "wide_64.tif": tiff((LIGHT * 0.999 * 2.0**64).astype(np.uint64)),
    "half.tif": tiff(LIGHT.astype(np.float16), bigtiff=True),
    "packed_10.tif": packed(LIGHT, 10, rowsperstrip=5),
    "packed_12.tif": packed(LIGHT, 12),
    "packed_14.tif": packed(1 - LIGHT, 14, photometric="miniswhite", byteorder=">"),
    "packed_24.tif": packed(LIGHT, 24, byteorder=">"),
    "odd_tag.tif": edited_tiff(DEEP, {"resolution": (1, 1)}, ResolutionUnit=9),
    "srgb_16.tif": tiff(np.dstack([DEEP_SRGB] * 3), SRGB_PROFILE, photometric="rgb"),
    "grey_with_rgb_profile.tif": tiff(DEEP_SRGB, SRGB_PROFILE),
    "srgb_16.png": tagged_png(DEEP_SRGB, b"sRGB", b"\0"),
    "gamma_2.2_16.png": tagged_png(DEEP_SRGB, b"gAMA", gamma(2.2)),
    "gamma_1.8.png": tagged_png(quantized(LIGHT ** (1 / 1.8), np.uint8), b"gAMA", gamma(1.8)),
    "linear_8.png": tagged_png(quantized(LIGHT, np.uint8), b"gAMA", gamma(1)),
    "grey_profile.png": pillow(quantized(LIGHT ** (1 / 3), np.uint8), icc_profile=icc_profile(3)),
    "linear_profile.jpg": pillow(
        quantized(LIGHT, np.uint8), "RGB", quality=100, icc_profile=icc_profile(1, SRGB_PRIMARIES)
    ),
    "linear_profile.webp": pillow(
        quantized(LIGHT, np.uint8), "RGB", lossless=True, icc_profile=icc_profile(1, SRGB_PRIMARIES)
    ),
    "png_inside.jpg": pillow(BYTES, format="PNG"),
    "no_extension": pillow(BYTES, format="TIFF"),
    "cmyk.jpg": pillow(BYTES, "CMYK", quality=100),
    "cmyk.tif": pillow(BYTES, "CMYK"),
    "grey.pgm": pillow(BYTES),
    "colour.ppm": pillow(BYTES, "RGB"),
    "deep.ppm": netpbm(b"P6 56 48 65535\n", DEEP.repeat(3).astype(">u2").tobytes()),
    "ten_bits.pgm": netpbm(b"P5 56 48 1023\n", np.round(LIGHT * 1023).astype(">u2").tobytes()),
    "text.pgm": netpbm(b"P2\n# a comment\n56 48\n255\n", b"".join(b"%d " % v for v in BYTES.flat)),
    "grey.bmp": pillow(BYTES),
    "runs.bmp": bmp_in_runs,
    "colour.BMP": pillow(BYTES, "RGB"),
    "lossless.webp": pillow(BYTES, lossless=True),
    "still.gif": pillow(BYTES),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_light_that_it_holds(name):
    FORMS[name](name)
    assert np.allclose(read(name)[0], light_of([LIGHT]), atol=0.015 if "jpg" in name else 0.006)


def test_the_setting_overrides_a_tag():
    FORMS["srgb_16.png"]("a.png")
    assert np.allclose(read("a.png", "data.transfer=linear")[0], light_of([srgb(LIGHT)]), atol=1e-4)


def test_tags_that_say_srgb_change_no_bit_of_an_ordinary_picture():
    colour = quantized(np.dstack(STACK[:3]), np.uint8)
    pillow(colour)("plain.png")
    pillow(colour, icc_profile=SRGB_PROFILE)("profile.png")
    tagged_png(colour, b"gAMA", gamma(2.2))("gamma.png")
    for name in ("profile.png", "gamma.png"):
        assert np.array_equal(read(name)[0], read("plain.png")[0])


def test_a_profile_decides_what_the_colours_weigh():
    colour = np.dstack(STACK[:3])
    red, green, blue = SRGB_PRIMARIES
    profile = icc_profile(2, [green, blue, red])
    tiff(quantized(colour**0.5, np.uint16), profile, photometric="rgb")("a.tif")
    patches, said = read("a.tif")
    assert np.allclose(patches, light_of([colour[..., [2, 0, 1]] @ REC_709]), atol=1e-3)
    assert "by their own colour profile" in said


def test_a_damaged_profile_is_reported():
    pillow(BYTES, quality=100, icc_profile=b"no profile" * 20)("a.jpg")
    patches, said = read("a.jpg")
    assert np.allclose(patches, light_of([LIGHT]), atol=0.015)
    assert "1 of 1 images have a colour profile that is damaged" in said


@pytest.mark.parametrize(
    "write",
    [
        lambda dark: tiff(255 - dark, photometric="miniswhite"),
        lambda dark: pillow(dark > 0),
        lambda dark: pillow(dark > 0, compression="group4"),
        lambda dark: packed(dark // 17 / 15, 4),
    ],
)
def test_black_is_not_transparent(write):
    write(np.where(BYTES < 180, 0, 255).astype(np.uint8))("a.tif")
    assert np.allclose(read("a.tif")[0], light_of([1.0 * (BYTES >= 180)]))


@pytest.mark.parametrize("code", range(2, 9))
@pytest.mark.parametrize("name", ["before.png", "after.png", "a.webp"])
def test_a_picture_is_turned_upright(name, code):
    picture, exif = Image.fromarray(BYTES), Image.Exif()
    exif[0x0112] = code
    picture.save("turned.png", exif=exif)
    Image.fromarray(np.asarray(ImageOps.exif_transpose(Image.open("turned.png")))).save("right.png")
    if name == "after.png":
        picture.save(name)
        add_png_chunk(name, b"eXIf", exif.tobytes()[6:], last=True)
    else:
        picture.save(name, exif=exif, lossless=True)
    assert np.allclose(read(name)[0], read("right.png")[0], atol=1e-6)


def animation(path):
    frames = [Image.fromarray(frame) for frame in quantized(srgb(STACK), np.uint8)]
    frames[0].save(path, save_all=True, append_images=frames[1:], lossless=True)


PAGES = quantized(STACK, np.uint16)
STACKS = {
    "imagej.tif": tiff(PAGES, imagej=True, truncate=True, byteorder=">"),
    "imagej_pages.tif": tiff(PAGES, imagej=True),
    "one_directory.tif": tiff(PAGES, truncate=True),
    "planes.tif": tiff(PAGES, photometric="minisblack", planarconfig="separate"),
    "channels.tif": tiff(np.dstack(PAGES), photometric="minisblack", planarconfig="contig"),
    "moving.gif": animation,
    "moving.webp": animation,
}


@pytest.mark.parametrize("name", STACKS)
def test_every_picture_of_a_stack_is_read(name):
    STACKS[name](name)
    patches, said = read(name)
    assert np.allclose(patches, light_of(STACK), atol=0.006)
    assert f"{name} as 20 images" in said


def test_frames_that_are_not_read_are_counted():
    animation("a.png")
    assert "1 of 1 images are followed in their file by frames" in read("a.png")[1]


def test_a_mixed_folder_is_read_whole_and_accounted_for():
    Path("all").mkdir()
    for name in ("png_inside.jpg", "cmyk.jpg", "grey.pgm", "grey.bmp", "srgb_16.png"):
        FORMS[name](f"all/{name}")
    Path("all/phone.jpg").write_bytes(b"\0\0\0\x18ftypheic" + bytes(50))
    for stray in ("notes.txt", "index.html", "walk.mp4"):
        Path("all", stray).write_text("no picture")
    patches, said = read("all")
    assert np.allclose(patches, light_of([LIGHT] * 5), atol=0.015)
    for words in (
        "2 PNG files",
        "2 files, such as index.html",
        "phone.jpg",
        "walk.mp4",
        "5 as sRGB",
    ):
        assert words in said
    assert "from 2 images" in read("all", "data.files=*.pgm,*.bmp")[1]


def test_a_run_keeps_its_account(finished):
    assert summary(finished)["data"]["read"] == ["Read 3 PNG files as 3 images", "Took 3 as sRGB"]
    assert "Read 3 PNG files" in (finished / "report.html").read_text()


def test_a_run_in_the_folder_is_no_data(finished, images):
    shutil.copytree(images, "all")
    shutil.copytree(finished, "all/run")
    evs("patches", "--set", "data.patches=999", "--data", "all", "--out", "all/patches.npy")
    assert np.array_equal(read("all")[0], read(images)[0])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("my walk.mp4", b"\0\0\0\x18ftypisom", "ffmpeg -i 'my walk.mp4' frames/frame%d.png"),
        ("a.heic", b"\0\0\0\x18ftypheic", "Save it as PNG or TIFF"),
        ("raw.nef", b"MM\0*", "dcraw"),
        ("lfs.png", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("failed.jpg", b"<!DOCTYPE html>", "failed download"),
        ("empty.tif", b"", "it is empty"),
    ],
)
def test_what_is_not_read_gets_its_cure(name, content, cause):
    Path(name).write_bytes(content)
    refused("train", "--data", name, cause=cause)
    refused("train", "--data", ".", cause=cause.split("'")[0])


def test_a_compression_that_is_missing_is_not_called_damage():
    edited_tiff(DEEP, Compression=34712)("a.tif")
    refused("train", "--data", "a.tif", cause="its compression (number 34712) is not read")


@pytest.mark.parametrize(
    "name",
    ["grey.pgm", "text.pgm", "colour.BMP", "runs.bmp", "lossless.webp", "still.gif", "imagej.tif"],
)
def test_a_cut_off_picture_is_refused(name):
    (FORMS | STACKS)[name](name)
    content = Path(name).read_bytes()
    Path(name).write_bytes(content[: len(content) * 2 // 3])
    refused("train", "--data", name, cause="cut off")


def with_bytes(write, at, data):
    def rewritten(path):
        write(path)
        content = Path(path).read_bytes()
        Path(path).write_bytes(content[:at] + data + content[at + len(data) :])

    return rewritten


HUGE = {
    "a.pgm": netpbm(b"P5 60000 60000 255\n", bytes(100)),
    "a.bmp": with_bytes(pillow(BYTES), 18, struct.pack("<ii", 60000, 60000)),
    "a.gif": with_bytes(pillow(BYTES), 6, struct.pack("<HH", 60000, 60000)),
    "a.tif": edited_tiff(DEEP, ImageWidth=60000, ImageLength=60000, RowsPerStrip=60000),
}


@pytest.mark.parametrize("name", HUGE)
def test_a_huge_picture_is_refused_from_its_header(name):
    HUGE[name](name)
    refused("train", "--data", name, cause="60000 x 60000 pixels, and the limit is")
