"""The reports, in a real browser."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import evs, gabors, sets, table

webdriver = pytest.importorskip("selenium.webdriver")
pytestmark = pytest.mark.skipif(not shutil.which("chromedriver"), reason="there is no Chromium")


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


def visit(browser, folder):
    browser.get(Path(folder, "report.html").resolve().as_uri())
    assert browser.get_log("browser") == []
    assert browser.execute_script("return [...document.images].every((i) => i.naturalWidth > 0)")
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_a_report_opens_with_its_finding_and_links_to_its_figures(browser, default_run):
    visit(browser, default_run)
    assert find(browser, "h1")[0].text.startswith("Retina is mostly centre-surround")
    assert find(browser, "#synthetic")[0].is_displayed()
    linked = {Path(a.get_attribute("href")).name for a in find(browser, "figcaption a")}
    assert linked == {path.name for path in (default_run / "figures").iterdir()}


def test_clicking_a_tile_shows_that_unit(browser, default_run):
    visit(browser, default_run)
    live = [
        r for r in table(default_run / "units.csv") if r["layer"] == "v1" and r["kind"] != "dead"
    ]
    expected = sorted(live, key=lambda r: -abs(float(r["skewness"])))[8 * 16 + 8]
    sheet = find(browser, "img.clickable")[1]
    browser.execute_script("arguments[0].scrollIntoView()", sheet)
    webdriver.ActionChains(browser).move_to_element(sheet).move_by_offset(18, 8).click().perform()
    assert find(browser, "dialog h2")[0].text == f"v1, unit {expected['unit']}: {expected['kind']}"
    assert len(find(browser, "dialog .curves svg")) == 4
    drawn = browser.execute_script(
        "return [...document.querySelector('canvas').getContext('2d').getImageData(0,0,16,16).data]"
    )
    field = np.load(default_run / "fields/v1.npy")[int(expected["unit"])].ravel()
    assert np.allclose(drawn[::4], 127.5 + 127.5 * field / abs(field).max(), atol=0.51)


def test_the_table_sorts_and_its_rows_open_from_the_keyboard(browser, default_run):
    visit(browser, default_run)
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
