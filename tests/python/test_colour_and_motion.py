import numpy as np
import pytest
from small import BRIEF, OWN, drive, gabor, probe, settings_for, train

import evs_cuda as evs

SCENES = np.random.default_rng(0).random((3, 40, 50, 3)).repeat(2, 1).repeat(2, 2)


@pytest.mark.parametrize("preset", OWN)
def test_every_model_learns_from_colours_and_clips_and_encodes_them(preset):
    settings = settings_for(preset, data__colour="cones", data__patch_size=4, data__frames=2)
    if preset == "complex-cells":  # its own tiny source would be silent
        del settings["source_epochs"]
        simple = settings_for("ica", data__colour="cones", data__patch_size=4)
        settings["source"] = train("ica", SCENES, simple)
    run = train(preset, SCENES, settings | {"data.axes": "nhwc", "data.motion": "drift"})
    shape = (3, 4, 4) if preset == "complex-cells" else (2, 3, 4, 4)
    assert {fields.shape[1:] for fields in run.fields.values()} == {shape}
    assert all(np.ptp(fields, axis=(-2, -1)).any() for fields in run.fields.values())
    assert "colour_kind" in run.units
    assert ("direction_index" in run.units) == (preset != "complex-cells")
    samples = run.patches(SCENES, 10)
    assert samples.shape == (10, *shape)
    np.testing.assert_array_equal(run.encode(samples), run.encode(samples.reshape(10, -1)))
    assert run.plot_fields().images[0].get_array().shape[-1] == 3


def test_a_picture_is_encoded_and_put_together_again_in_colour():
    settings = settings_for("pca", data__colour="rgb", data__patch_size=2, units=11)
    run = train("pca", SCENES, settings | {"train.epochs": 150, "train.learning_rate": 0.5})
    prepared = run.prepare(SCENES[0])
    assert prepared.shape == (3, 40, 50)
    assert (run.encode(SCENES[0], "reconstruction") - prepared).std() < 0.25 * prepared.std()
    drawn = sum(len(dots.get_offsets()) for dots in run.plot_cone_weights().collections)
    assert drawn == run.units["colour_kind"].notna().sum() > 0


def test_a_source_refuses_clips_of_another_length():
    source = train("pca", SCENES, settings_for("pca", data__frames=2, data__motion="drift"))
    clips = np.random.default_rng(0).random((200, 5, 6, 6))
    with pytest.raises(evs.InputError, match=r"source takes \[count, 2, 6, 6\]"):
        train("subspace-ica", clips, {"source": source})


def test_evsnet_sees_light_although_amplified_colours_go_below_zero():
    run = train("quick", SCENES**4, settings_for("quick", data__colour="rgb"))
    assert (run.sample < 0).mean() > 0.1
    assert run.measurements["retina_nominal_contrast"] == 0


def test_a_probe_finds_the_cone_weights_of_a_function():
    weights = np.array([0.5, -0.4, 0.1])
    field = weights[:, None, None] * gabor(0, size=8)
    found = probe(lambda x: drive(x, field)[:, None], 8, colour="cones").units
    np.testing.assert_allclose(found[["cone_l", "cone_m", "cone_s"]], [weights], atol=0.02)
    assert found["colour_kind"].item() == "red-green"
    with pytest.raises(evs.InputError, match="grey, rgb, cones"):
        probe(np.abs, colour="lms")


def test_direction_is_found_in_cells_that_saturate_and_in_complex_ones():
    def moving(phase, step=np.pi / 2):
        return np.array([gabor(phase - step * frame, 0, 8) for frame in range(4)])

    def cells(clips):
        even, odd = (drive(clips - 0.5, moving(phase)) for phase in (0, np.pi / 2))
        still = drive(clips - 0.5, moving(0, 0))
        return np.transpose([np.tanh(3 * even), np.tanh(even**2 + odd**2), np.tanh(3 * still)])

    found = probe(cells, 8, frames=4, settings=BRIEF).units
    assert (found["direction_index"][:2] > 0.8).all()
    assert (found["preferred_direction"][:2] == 0).all()
    assert found["direction_contrast"][0] < 0.1
    assert found["direction_index"][2] < 0.05
