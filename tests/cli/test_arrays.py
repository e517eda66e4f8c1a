"""Images in files of arrays, however their axes and variables are arranged."""

import json
import struct
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import FEW_PATCHES, TINY, evs, refused, sets, summary
from inputs import light_of, quantized, read, save_safetensors, scenes, srgb
from PIL import Image
from scipy.io import savemat
from scipy.ndimage import gaussian_filter

LIGHT = scenes(24, (72, 72))
STACK = np.moveaxis(LIGHT, 0, -1)
OBLONG = scenes(50, (40, 48))
COLOUR = np.stack([LIGHT, LIGHT**2, LIGHT**0.5], -1)
LUMINANCE = COLOUR @ [0.2126, 0.7152, 0.0722]
NOISE = np.random.default_rng(0).random((600, 500))


def mat(compressed=False, **variables):
    return lambda path: savemat(path, variables, do_compression=compressed)


def npy(array):
    return lambda path: np.save(path, array)


def cells(images):
    array = np.empty(len(images), object)
    array[:] = list(images)
    return array


def hdf5(fill, matlab=True):
    def write(path):
        with h5py.File(path, "w", userblock_size=512) as file:
            fill(file)
        with open(path, "r+b") as header:
            header.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" if matlab else b"")

    return write


def v73_cells(file):
    references = [file.create_dataset(f"#refs#/{i}", data=x.T).ref for i, x in enumerate(LIGHT)]
    file.create_dataset("data/scenes", data=[references], dtype=h5py.ref_dtype)


RAGGED = [image[: 40 + i] for i, image in enumerate(LIGHT)]
STRIPES = np.tile(2 + np.cos(np.arange(400) * np.pi / 10), (60, 1))
RECORDS = np.array([(x, 1.0) for x in LIGHT], dtype=[("image", object), ("label", object)])
FORMS = {
    "stack.mat": (mat(images=STACK), LIGHT),
    "compressed.mat": (mat(True, images=STACK.astype("f4"), note="text"), LIGHT),
    "count_first.mat": (mat(images=LIGHT), LIGHT),
    "oblong_count_first.mat": (mat(images=OBLONG), OBLONG),
    "cube.mat": (mat(images=OBLONG[:40, :, :40]), OBLONG[:40, :, :40]),
    "columns.mat": (mat(images=STACK.reshape(-1, 24, order="F")), LIGHT),
    "rows.mat": (mat(images=STACK.reshape(-1, 24, order="F").T), LIGHT),
    "four_axes.mat": (mat(images=STACK[:, :, None]), LIGHT),
    "colour_stack.mat": (mat(images=np.moveaxis(COLOUR, 0, -1)), LUMINANCE),
    "colour.mat": (mat(photo=COLOUR[0]), LUMINANCE[:1]),
    "three_scenes.mat": (mat(images=STACK[..., :3]), LIGHT[:3]),
    "deep.mat": (mat(images=quantized(STACK, np.uint16)), LIGHT),
    "in_struct.mat": (mat(data={"images": STACK}, window=LIGHT[0, :24, :24]), LIGHT),
    "beside_responses.mat": (mat(images=STACK, responses=NOISE), LIGHT),
    "cells.mat": (mat(True, scenes=cells(RAGGED)), RAGGED),
    "labelled_cells.mat": (
        mat(c=cells([x for image in RAGGED for x in ("name", 1, image)])),
        RAGGED,
    ),
    "colour_cells.mat": (
        mat(c=cells([x[: 40 + i] for i, x in enumerate(COLOUR)])),
        [x[: 40 + i] for i, x in enumerate(LUMINANCE)],
    ),
    "stripes.mat": (mat(image=STRIPES), [STRIPES]),
    "struct_array.mat": (mat(trials=RECORDS), LIGHT),
    "version_4.mat": (lambda path: savemat(path, {"a": LIGHT[0]}, format="4"), LIGHT[:1]),
    "h5py.mat": (hdf5(lambda f: f.create_dataset("x", data=STACK.T, compression="gzip")), LIGHT),
    "h5py_cells.mat": (hdf5(v73_cells), LIGHT),
    "plain.h5": (hdf5(lambda f: f.create_dataset("a/b", data=LIGHT.astype(">f4")), False), LIGHT),
    "whole.npy": (npy(LIGHT), LIGHT),
    "count_last.npy": (npy(STACK), LIGHT),
    "oblong.npy": (npy(np.asfortranarray(OBLONG)), OBLONG),
    "flattened.npy": (npy(LIGHT.reshape(24, -1)), LIGHT),
    "one.npy": (npy(LIGHT[0, :64, :64]), LIGHT[:1, :64, :64]),
    "pytorch.npy": (npy(np.moveaxis(COLOUR, -1, 1)), LUMINANCE),
    "keras.npz": (lambda path: np.savez_compressed(path, x=COLOUR, y=np.arange(24)), LUMINANCE),
    "a.safetensors": (lambda path: save_safetensors(path, x=("F64", LIGHT)), LIGHT),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_arrangement_gives_the_same_images(name):
    write, images = FORMS[name]
    write(name)
    patches, said = read(name)
    assert np.allclose(patches, light_of(images), atol=1e-4)
    assert f"in {name} as {len(images)} image" in said


def test_the_run_says_what_it_read_and_passed_over():
    FORMS["in_struct.mat"][0]("a.mat")
    said = read("a.mat")[1]
    assert (
        "data.images [72, 72, 24] in a.mat as 24 images of 72 x 72 pixels (data.axes=hwn)" in said
    )
    assert "Passed over 1 other array in a.mat: window [24, 24]" in said


def test_three_planes_of_bytes_are_a_photograph():
    photo = quantized(STACK[..., :3], np.uint8)
    savemat("a.mat", {"photo": photo})
    Image.fromarray(photo).save("a.png")
    assert np.array_equal(read("a.mat")[0], read("a.png")[0])
    assert "as 3 images" in read("a.mat", "data.axes=hwn")[1]


def test_the_frames_of_a_movie_are_told_by_its_shape():
    movie = gaussian_filter(scenes(30, (70, 90)), (3, 0, 0))
    savemat("first.mat", {"movie": movie})
    np.save("last.npy", np.moveaxis(movie, 0, -1))
    for name in ("first.mat", "last.npy"):
        assert np.allclose(read(name)[0], light_of(movie))


def test_a_movie_with_as_many_frames_as_rows_keeps_its_programs_order():
    movie = gaussian_filter(scenes(60, (60, 80)), (2, 0, 0))
    np.save("a.npy", movie)
    patches, said = read("a.npy")
    assert np.allclose(patches, light_of(movie))
    assert "may be misread: its last axis" in said


@pytest.mark.parametrize("images", [OBLONG, scenes(600, (20, 28)), COLOUR])
@pytest.mark.parametrize("turn", [np.transpose, np.asarray])
def test_flattened_pictures_that_are_no_grey_squares_are_not_taken_for_one(images, turn):
    savemat("a.mat", {"x": turn(images.T.reshape(-1, len(images)))})
    refused("train", "--data", "a.mat", cause="Reshape it to height x width")


@pytest.mark.parametrize("name", ["a.mat", "a.npz"])
def test_many_variables_are_read_by_a_pattern(name):
    variables = {f"image{i}": image for i, image in enumerate(OBLONG)}
    savemat(name, variables, do_compression=True) if name == "a.mat" else np.savez(
        name, **variables
    )
    assert np.allclose(read(name, "data.variable=image*")[0], light_of(OBLONG))


def test_equal_variables_must_be_chosen_among():
    savemat("cones.mat", dict(zip("LMS", LIGHT, strict=False)))
    cause = "L [72, 72], M [72, 72], S [72, 72]. Choose with --set data.variable=L"
    refused("train", "--data", "cones.mat", cause=cause)
    assert np.allclose(read("cones.mat", "data.variable=M")[0], light_of(LIGHT[1:2]))
    assert np.allclose(read("cones.mat", "data.variable=L,S")[0], light_of(LIGHT[:3:2]))
    assert np.allclose(read("cones.mat", "data.variable=*")[0], light_of(LIGHT[:3]))
    refused("train", "--data", "cones.mat", *sets("data.variable=X"), cause="it holds L [72, 72]")


def test_a_sweep_may_vary_the_variable_and_resumes():
    savemat("cones.mat", {"L": LIGHT[0], "M": LIGHT[1]})
    evs("sweep", *TINY, *sets("grid.data.variable=L,M"), "--epochs", 1, "--data", "cones.mat")
    assert len({summary(run)["data"]["hash"] for run in Path("sweep/runs").iterdir()}) == 2
    assert "0 to train" in evs("sweep", "--resume").stderr


def test_more_axes_need_their_letters():
    savemat("a.mat", {"clips": STACK.reshape(72, 72, 2, 12, order="F")})
    refused("train", "--data", "a.mat", cause="data.axes a letter for each")
    for letters in ("hwnn", "HWNN"):
        assert np.allclose(read("a.mat", f"data.axes={letters}")[0], light_of(LIGHT))
    refused("train", "--data", "a.mat", *sets("data.axes=hwn"), cause="[72, 72, 2, 12]")
    refused("train", "--data", "a.mat", *sets("data.axes=xyzt"), cause="letters such as nhw")


def lay_out(arrays, pictures, **more):
    Path("set/thumbs").mkdir(parents=True)
    for i in range(arrays):
        savemat(f"set/{i}.mat", {"image": LIGHT[i], **more})
    for i in range(pictures):
        Image.fromarray(quantized(srgb(LIGHT[10 + i]), np.uint8)).save(f"set/thumbs/{i}.png")


def test_arrays_beside_a_preview_are_the_data():
    lay_out(6, 1)
    savemat("set/labels.mat", {"labels": np.ones((6, 2))})
    patches, said = read("set")
    assert np.allclose(patches, light_of(LIGHT[:6]))
    assert "Passed over 1 file, 0.png" in said
    assert "Passed over 1 file, labels.mat" in said


def test_an_array_beside_many_pictures_is_counted():
    lay_out(1, 6)
    patches, said = read("set")
    assert np.allclose(patches, light_of(LIGHT[10:16]), atol=0.006)
    assert "Passed over 1 file, 0.mat" in said


def test_segmentations_beside_photographs_are_not_the_data():
    lay_out(0, 3)
    for i in range(3):
        savemat(f"set/{i}.mat", {"truth": cells([{"labels": np.indices((72, 72))[0] // 30}] * 5)})
    assert np.allclose(read("set")[0], light_of(LIGHT[10:13]), atol=0.006)


def test_a_set_with_a_thumbnail_for_each_array_asks_which_is_meant():
    lay_out(4, 4, other=LIGHT[9])
    refused("train", "--data", "set", cause="'data.files=*.png' or --set 'data.files=*.mat'")
    assert np.allclose(read("set", "data.variable=image")[0], light_of(LIGHT[:4]))
    assert np.allclose(read("set", "data.files=*.png")[0], light_of(LIGHT[10:14]), atol=0.006)


def whitened_patches(stack, *settings):
    savemat("a.mat", {"images": stack})
    words = [*FEW_PATCHES, *sets(*settings), "--data", "a.mat", "--out", "p.npy", "--force"]
    return evs("patches", "lca", *words).stderr, np.load("p.npy")


def test_images_without_their_mean_are_still_whitened():
    said, patches = whitened_patches(STACK - STACK.mean((0, 1)))
    assert np.allclose(patches, whitened_patches(STACK, "data.logarithm=false")[1], atol=1e-3)
    assert "not whitened, so they were prepared without the logarithm" in said


def test_whitening_can_be_forced_or_prevented():
    white = NOISE.reshape(100, 100, 30) - 0.5
    said, kept = whitened_patches(white)
    assert "whitened already" in said
    forced = whitened_patches(white, "data.whitened=no")[1]
    assert np.allclose(forced, whitened_patches(white + 1, "data.logarithm=false")[1], atol=1e-3)
    assert np.allclose(whitened_patches(white + 1, "data.whitened=yes")[1], kept, atol=1e-3)
    assert not np.allclose(kept, forced, atol=0.1)


PATCHES = scenes(400, (8, 8)).astype(np.float32)
READY = {
    "a.npz": lambda path: np.savez(path, patches=PATCHES),
    "columns.mat": mat(X=PATCHES.T.reshape(64, 400)),
    "channel.npy": npy(PATCHES[:, None]),
}


@pytest.mark.parametrize("name", READY)
def test_ready_patches_come_in_any_container(name):
    READY[name](name)
    evs("train", "pca", *sets("units=2"), "--epochs", 1, "--data", name)
    assert np.array_equal(np.load("run/sample_patches.npy"), PATCHES[360:])
    np.save("plain.npy", PATCHES)
    for source, out in ((name, "a_code.npy"), ("plain.npy", "b_code.npy")):
        evs("encode", "run", "--input", source, "--layer", "code", "--out", out)
    assert np.array_equal(np.load("a_code.npy"), np.load("b_code.npy"))


def test_small_whole_images_can_be_told_from_patches():
    np.save("a.npy", LIGHT[:, :64, :64])
    refused("train", "--data", "a.npy", cause="whole images")
    for setting in ("data.axes=nhw", "data.npy=frames"):
        assert np.allclose(read("a.npy", setting)[0], light_of(LIGHT[:, :64, :64]))


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("complex.mat", mat(x=STACK + 1j), "x is complex"),
        ("vectors.mat", mat(a=np.ones(9), b=2.0), "it holds a [1, 9], b [1, 1]"),
        ("objects.npy", npy(cells(RAGGED)), "numpy.savez"),
        ("octave.mat", lambda p: Path(p).write_text("# Created by Octave 8"), "save -v7"),
    ],
)
def test_what_holds_no_images_is_refused_for_the_right_reason(name, write, cause):
    write(name)
    refused("train", "--data", name, cause=cause)


@pytest.mark.parametrize("name", ["stack.mat", "compressed.mat", "h5py.mat", "keras.npz"])
def test_a_damaged_file_is_refused(name):
    FORMS[name][0](name)
    content = Path(name).read_bytes()
    middle = len(content) // 2
    Path(name).write_bytes(content[:middle])
    refused("train", "--data", name, cause="cut off")
    if name != "stack.mat":  # which has no checksum
        Path(name).write_bytes(content[:middle] + bytes(999) + content[middle + 999 :])
        refused("train", "--data", name, cause="damaged")


def test_huge_arrays_are_refused_from_their_headers():
    hdf5(lambda f: f.create_dataset("x", (10**6, 10**6), "f4", chunks=(9, 9)))("h5.mat")
    savemat("v5.mat", {"x": STACK})
    content = Path("v5.mat").read_bytes()
    huge = struct.pack("<3i", 10**5, 10**5, 10**4)
    Path("v5.mat").write_bytes(content.replace(struct.pack("<3i", 72, 72, 24), huge, 1))
    with zipfile.ZipFile("a.npz", "w") as archive, archive.open("x.npy", "w") as member:
        header = {"descr": "<f4", "fortran_order": False, "shape": (9, 10**6, 10**6)}
        np.lib.format.write_array_header_1_0(member, header)
    for name, cause in (("h5.mat", "limit"), ("v5.mat", "memory"), ("a.npz", "cut off")):
        refused("train", "--data", name, cause=cause)


def test_a_large_stack_is_read_in_parts():
    def fill(file):
        stack = file.create_dataset("x", (40, 1000, 1000), "u1", chunks=(1, 1000, 1000))
        for i in range(40):
            stack[i] = 5 * i + np.indices((1000, 1000)).sum(0) % 2

    hdf5(fill)("a.mat")
    levels = read("a.mat", "data.transfer=linear")[0].min((1, 2)) * 255
    assert np.allclose(levels, 5 * (np.arange(200) % 40), atol=1e-3)


@pytest.mark.parametrize("setting", ["data.variable=x", "data.axes=hw"])
def test_settings_for_arrays_are_refused_for_pictures(setting, images):
    refused("train", "--data", images, *sets(setting), cause="would have no effect")


def test_the_choices_are_stored_with_the_run():
    savemat("a.mat", {"L": LIGHT, "M": LIGHT})
    evs("train", *TINY, *sets("data.variable=M"), "--epochs", 1, "--data", "a.mat")
    assert json.loads(Path("run/config.json").read_text())["data"]["variable"] == "M"
    assert "Read M [24, 72, 72]" in evs("train", "--resume", "--epochs", 2).stderr
