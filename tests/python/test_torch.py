import numpy as np
import pytest
from small import BRIEF, OWN, gabor, probe, settings_for, train

import evs_cuda as evs

torch = pytest.importorskip("torch")
plenoptic = pytest.importorskip("plenoptic")
from torch import nn  # noqa: E402

from evs_cuda.pytorch import layer  # noqa: E402

VARIANTS = [
    *((preset, {}) for preset in OWN),
    ("quick", {"retina.activation": "leaky_relu", "v1.activation": "sigmoid", "retina.slope": 0.3}),
    ("quick", {"stages": "retina,v1,v2", "v1.map": "linear", "v2.activation": "softplus"}),
    ("quick", {"retina.normalization": "fixed", "v1.normalization": "learned"}),
    ("lca", {"threshold": "hard"}),
    ("lca", {"threshold": "non_negative", "time_step": 1, "units": 60}),
    ("sparse-coding", {"units": 80}),
    ("autoencoder", {"activation": "relu", "input_noise": 0.2}),
    ("autoencoder", {"activation": "sigmoid"}),
    ("ica", {"extended": "yes", "components": 5}),
    ("lgn-v1", {"feedback": "mirrored"}),
    ("lgn-v1", {"steps": 1}),
    ("complex-cells", {"rule": "bcm"}),
]


def assert_encodes_alike(run, inputs):
    for name in run.layers:
        network = run.to_torch(name)
        batch = torch.from_numpy(inputs)[:, None]
        np.testing.assert_allclose(network(batch), run.encode(inputs, name), atol=1e-4, rtol=0)
        assert not any(weights.requires_grad for weights in network.parameters())
        for dtype in (torch.float32, torch.float64):
            plenoptic.validate.validate_model(network, (1, *batch.shape[1:]), dtype)


@pytest.mark.parametrize(("preset", "changes"), VARIANTS, ids=str)
def test_every_layer_of_every_model_gives_encodes_output(preset, changes, images):
    run = train(preset, images, settings_for(preset) | changes)
    assert_encodes_alike(run, run.sample)
    batch = torch.from_numpy(run.sample).requires_grad_()
    run.to_torch()(batch).square().sum().backward()
    assert batch.grad.isfinite().all()
    assert batch.grad.any() == (changes.get("steps") != 1)


@pytest.mark.parametrize("source_layer", ["retina.drive", "v1"])
def test_so_do_subspaces_of_another_run(tiny, images, source_layer):
    source = {"source": tiny, "source_layer": source_layer, "components": 4, "subspace_size": 2}
    run = train("subspace-ica", images, settings_for("subspace-ica") | source)
    assert_encodes_alike(run, run.sample)


def test_so_does_the_default_network(learned):
    assert_encodes_alike(learned, learned.sample)


def test_it_whitens_and_scales_as_encode_does(learned):
    patches = learned.sample[:, :8, :8].copy()
    run = train(
        "lca",
        patches,
        {"units": 9, "train.epochs": 1, "data.scale": 2, "data.whiten_patches": "yes"} | BRIEF,
    )
    assert_encodes_alike(run, patches)
    on_sample = run.to_torch(prepared=True)(torch.from_numpy(run.sample))
    np.testing.assert_allclose(on_sample, run.encode(run.sample), atol=1e-4)


def test_complex_cells_on_a_signed_source(images):
    source = train("ica", images, settings_for("ica"))
    run = train(
        "complex-cells",
        images,
        {"source": source, "units": 3, "train.epochs": 1, "data.patches": 100} | BRIEF,
    )
    assert_encodes_alike(run, run.sample)


def test_the_gradient_is_the_true_one(tiny):
    patch = torch.from_numpy(tiny.sample[:2, None]).double().requires_grad_()
    assert torch.autograd.gradcheck(tiny.to_torch("reconstruction"), patch)


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("quick", {"retina.noise": 0.1, "v1.noise": 0.1}),
        ("quick", {"retina.noise": 0, "v1.noise": 0}),
        ("karklin-simoncelli", {"output_noise": 0.3}),
        ("autoencoder", {"input_noise": 0.2}),
    ],
    ids=str,
)
def test_its_noise_is_encodes(preset, changes, images):
    run = train(preset, images, settings_for(preset) | changes)
    same = run.sample[:1].repeat(20000, 0)
    network = run.to_torch(noise=True)
    torch.manual_seed(0)
    drawn, expected = network(torch.from_numpy(same)).numpy(), run.encode(same, noise=True, seed=0)
    spread = expected.std(0).mean()
    assert spread > 0.01
    np.testing.assert_allclose(drawn.std(0), expected.std(0), atol=0.06 * spread)
    np.testing.assert_allclose(drawn.mean(0), expected.mean(0), atol=0.1 * spread)
    network.noise = False
    np.testing.assert_allclose(network(torch.from_numpy(same[:1])), run.encode(same[:1]), atol=1e-4)


def test_a_module_can_be_probed_as_it_is(tiny):
    found = probe(tiny.to_torch(), patches=tiny.sample, settings=BRIEF).units
    expected = tiny.units.query("layer == 'v1'")
    np.testing.assert_allclose(found["response_mean"], expected["response_mean"], atol=1e-5)


def test_a_wrong_shape_is_refused(tiny):
    with pytest.raises(evs.InputError, match=r"must be \[batch, 1, 6, 6\], not \[2, 3, 6, 6\]"):
        tiny.to_torch()(torch.ones(2, 3, 6, 6))


def test_a_layer_of_a_network_is_probed_at_its_central_column():
    network = nn.Sequential(
        nn.Conv2d(3, 2, 15, padding=7, bias=False),
        nn.Dropout(),
        nn.ReLU(inplace=True),
        nn.Linear(999, 1),
    )
    fields = np.stack([gabor(0, 0, 15), gabor(1, np.pi / 2, 15)])
    network[0].weight.data[:] = torch.from_numpy(fields)[:, None]
    units = probe(layer(network, "2"), size=15).units
    assert list(units["preferred_orientation"]) == [0, 90]
    assert list(units["f1_f0"]) == pytest.approx([np.pi / 2] * 2, abs=0.01)
    assert layer(network, "0")(-fields).diagonal().max() < 0  # it is taken before the ReLU
    assert all(module.training and not module._forward_hooks for module in network.modules())
    with pytest.raises(evs.InputError, match="it has 0, 1, 2, 3"):
        layer(network, "conv1")
    assert list(evs.analyze(network[0].weight, quiet=True).units["kind"]) == ["oriented"] * 2
