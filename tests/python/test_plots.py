import base64
import io
import re

import numpy as np
import pytest
from PIL import Image
from small import settings_for, train

import evs_cuda as evs


def test_a_notebook_shows_a_sheet_for_each_layer(learned):
    page = learned._repr_html_()
    sheets = [
        Image.open(io.BytesIO(base64.b64decode(png))) for png in re.findall(r'base64,([^"]+)', page)
    ]
    assert [np.asarray(sheet).std() > 10 for sheet in sheets] == [True, True]
    assert "built-in synthetic images" in page


def test_a_sheet_holds_the_chosen_fields_in_order(learned):
    ax = learned.plot_fields(
        "v1", kind="oriented", sort_by="gabor_orientation", columns=5, cmap="RdBu_r"
    )
    units = learned.units.query("layer == 'v1' and kind == 'oriented'").sort_values(
        "gabor_orientation", kind="stable"
    )
    field = learned.fields["v1"][units["unit"].iloc[6]]
    np.testing.assert_allclose(ax.images[0].get_array()[17:33, 17:33], field / np.abs(field).max())
    assert ax.images[0].get_cmap().name == "RdBu_r"


def test_the_plots_show_the_runs_own_numbers(learned):
    v1 = learned.units.query("layer == 'v1' and rf_n_x >= 0")
    assert set(v1["rf_kind"]) > {"oriented"}
    np.testing.assert_allclose(
        learned.plot_shapes().collections[-1].get_offsets(), v1[["rf_n_x", "rf_n_y"]]
    )
    assert sum(
        bar.get_height() for bar in learned.plot_histogram("f1_f0").patches
    ) == pytest.approx(1)
    assert list(learned.plot_loss().lines[0].get_ydata()) == list(learned.metrics["loss"])
    spots = learned.measurements["retina_on_count"] + learned.measurements["retina_off_count"]
    assert len(learned.plot_mosaic("retina").patches) == spots > 0


def test_what_cannot_be_plotted_is_named(tiny, rng):
    with pytest.raises(evs.InputError, match="one of retina, v1"):
        tiny.plot_fields("reconstruction")
    with pytest.raises(evs.InputError, match="no column"):
        tiny.plot_histogram("colour")
    signals = train(
        "ica",
        rng.laplace(size=(500, 3)),
        {k: v for k, v in settings_for("ica").items() if "data" not in k},
    )
    assert "<img" not in signals._repr_html_()
    with pytest.raises(evs.InputError, match="signals"):
        signals.plot_fields()
