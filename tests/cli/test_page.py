"""The reports, in a real browser."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import evs, gabors, sets, table

webdriver = pytest.importorskip("selenium.webdriver")
pytestmark = pytest.mark.skipif(not shutil.which("chromedriver"), reason="there is no Chromium")

WIDTHS = pytest.mark.parametrize("width", [1300, 400])


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in (
        "--headless=new",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--window-size=1300,1000",
    ):
        options.add_argument(flag)
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


def find(parent, selector):
    return parent.find_elements("css selector", selector)


def visit(browser, folder, width=1300, unfold=True):
    metrics = {"width": width, "height": 850, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get("about:blank")
    browser.get(Path(folder, "report.html").resolve().as_uri())
    for closed in find(browser, "details:not([open]) > summary") if unfold else []:
        closed.click()
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    assert browser.get_log("browser") == []
    assert browser.execute_script("return [...document.images].every((i) => i.naturalWidth > 0)")
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_a_report_opens_with_its_finding_and_links_to_its_figures(browser, default_run):
    visit(browser, default_run)
    assert find(browser, "h1")[0].text.startswith("Retina is mostly centre-surround")
    assert find(browser, "#synthetic")[0].is_displayed()
    linked = {Path(a.get_attribute("href")).name for a in find(browser, "figcaption a")}
    assert linked == {path.name for path in (default_run / "figures").iterdir()}


def test_the_first_screen_has_the_sheets_the_scorecard_and_the_loss(browser, default_run):
    visit(browser, default_run, unfold=False)
    is_shown = "return arguments[0].checkVisibility()"
    shown = [a for a in find(browser, "figcaption a") if browser.execute_script(is_shown, a)]
    names = [Path(a.get_attribute("href")).stem for a in shown]
    assert names == ["retina", "v1", "scorecard", "loss"]
    assert all(a.rect["y"] + a.rect["height"] <= 850 for a in shown)
    assert "Macaque score" in find(browser, "#overview table")[0].text
    assert browser.execute_script("return document.documentElement.scrollHeight") < 1500


def test_trouble_is_on_the_first_screen(browser, tiny):
    evs("train", *tiny, *sets("v1.metabolic_weight=1e6", "v1.noise=0"), "--epochs", 300, status=0)
    visit(browser, "run", unfold=False)
    assert "of its units are dead" in find(browser, "header .trouble")[0].text
    assert not find(browser, ".sound")


@WIDTHS
def test_clicking_a_tile_shows_that_unit(browser, default_run, width):
    visit(browser, default_run, width)
    live = [
        r for r in table(default_run / "units.csv") if r["layer"] == "v1" and r["kind"] != "dead"
    ]
    expected = sorted(live, key=lambda r: -abs(float(r["skewness"])))[8 * 16 + 8]
    sheet = find(browser, "img.clickable")[1]
    browser.execute_script("arguments[0].scrollIntoView()", sheet)
    webdriver.ActionChains(browser).move_to_element(sheet).move_by_offset(10, 2).click().perform()
    assert find(browser, "dialog h2")[0].text == f"v1, unit {expected['unit']}: {expected['kind']}"
    assert len(find(browser, "dialog .curves svg")) >= 5
    assert find(browser, "dialog")[0].rect["width"] <= width
    drawn = browser.execute_script(
        "return [...document.querySelector('canvas').getContext('2d').getImageData(0,0,16,16).data]"
    )
    field = np.load(default_run / "fields/v1.npy")[int(expected["unit"])].ravel()
    assert np.allclose(drawn[::4], 127.5 + 127.5 * field / abs(field).max(), atol=0.51)


@WIDTHS
def test_the_table_sorts_and_its_rows_open_from_the_keyboard(browser, default_run, width):
    visit(browser, default_run, width)
    units = find(browser, "table:has(tr.clickable)")[0]
    ranked = sorted(table(default_run / "units.csv"), key=lambda r: float(r["skewness"]))
    for expected in (ranked[0], ranked[-1]):
        find(units, "th button")[3].click()
        first = find(units, "tbody tr:first-child")[0]
        assert [cell.text for cell in find(first, "td")[:2]] == [
            expected["layer"],
            expected["unit"],
        ]
    first.send_keys(webdriver.Keys.ENTER)
    assert f"unit {ranked[-1]['unit']}:" in find(browser, "dialog h2")[0].text


def test_a_hostile_name_stays_text(browser):
    name = "<!--<script><img src=x onerror=alert(1)>"
    Path("<").mkdir()
    np.save(f"</script>{name}.npy", gabors(4))
    evs("analyze", f"</script>{name}.npy")
    visit(browser, "analysis")
    assert name in find(browser, "h1")[0].text
    assert f"</script>{name}.npy" in find(browser, "main")[0].text


def test_a_sweeps_thumbnails_lead_to_its_runs(browser, tiny):
    evs("sweep", *tiny, *sets("grid.v1.noise=1,2", "grid.seed=0,1"), "--epochs", 1)
    visit(browser, "sweep")
    assert find(browser, "h1")[0].text.startswith("4 of 4 runs finished")
    assert find(browser, "figure.plot")
    find(browser, ".thumbnail")[3].click()
    assert table("sweep/results.csv")[3]["name"] in browser.current_url
    assert find(browser, "img.clickable")


def choose(browser, **labels):
    for menu, label in labels.items():
        (option,) = (o for o in find(browser, f"select[name={menu}] option") if o.text == label)
        option.click()


@WIDTHS
def test_a_sweeps_page_plots_what_is_chosen(browser, tiny, width):
    grid = sets("grid.v1.noise=0.5,8,2", "grid.retina.activation=sigmoid,leaky_relu")
    evs("sweep", *tiny, *grid, *sets("grid.seed=0,1"), "--epochs", 1)
    visit(browser, "sweep", width)
    headline = find(browser, "h1")[0].text
    assert "They differ in the retina's activation and V1's noise. As V1's noise went" in headline

    choose(browser, measurement="Loss", x="V1's noise", split="the retina's activation")
    groups = sorted(table("sweep/groups.csv"), key=lambda g: g["retina.activation"])
    losses = [float(row["loss"]) for row in table("sweep/results.csv")]
    heights = sorted(float(dot.get_attribute("cy")) for dot in find(browser, ".drawing circle"))
    assert np.corrcoef(heights, sorted(losses, reverse=True))[0, 1] < -0.9999
    assert len(find(browser, ".drawing .mean")) == 2
    assert "(n = 2)" in find(browser, ".chooser p")[0].text

    choose(browser, view="a heat map")
    browser.refresh()  # as the page of a running sweep does
    assert len(find(browser, ".drawing .cell")) == 6
    shown = [float(text.text) for text in find(browser, ".drawing .cell + text")]
    assert sorted(shown) == pytest.approx(sorted(float(g["loss"]) for g in groups), rel=0.01)

    choose(browser, measurement="V1: similarity to macaque V1")
    assert "not defined" in find(browser, ".chooser p")[0].text
    assert browser.get_log("browser") == []


@WIDTHS
def test_a_comparison_and_a_model_of_signals_fit_the_window(browser, finished, rng, width):
    np.save("gabors.npy", gabors(24))
    evs("compare", finished, "gabors.npy")
    visit(browser, "comparison", width)
    assert "gabors.npy: gabors is tuned most like macaque V1" in find(browser, "h1")[0].text
    like_with_like = find(browser, "table")[0]
    find(like_with_like, "th button")[5].click()
    assert [row.text for row in find(like_with_like, "td:nth-child(6)")][1:] == ["–", "–"]

    np.save("signals.npy", rng.laplace(size=(600, 3)))
    evs("train", "ica", "--data", "signals.npy", "--epochs", 2)
    visit(browser, "run", width)
    assert "3 channels" in find(browser, "h1")[0].text
