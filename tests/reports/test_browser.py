"""The pages in a real Chromium, opened from local files."""

import os
import re
import shutil
from base64 import b64decode
from contextlib import contextmanager
from pathlib import Path

import pytest
from every_page import PAGES

import causal_dag as cd

CHROMIUM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver on PATH")
FLAGS = (
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)  # fmt: skip
MODEL = """
treatment: x
outcome: y
latent: [u]
equations:
  u: normal(0, 1)
  z: u + normal(0, 1)
  x: z + normal(0, 1)
  y: 2 * x + 3 * u + normal(0, 1)
  c: x + y + normal(0, 1)
"""
NODE = """const box = [...document.querySelectorAll(".box")].find(
    (each) => each.getClientRects().length && each.querySelector("text").textContent === arguments[0]);
box.scrollIntoView({block: "center"});
return box"""
PAINT = """return [...document.querySelectorAll("svg [data-look]")]
    .filter((part) => part.getClientRects().length).map((part) => part.dataset.look)"""

IS_SEEN = """const part = document.querySelector(arguments[0]), box = part.getBoundingClientRect();
return [box.top + 2, box.bottom - 2]
    .every((y) => part.contains(document.elementFromPoint(box.left + 8, y)))"""

ESTIMATE = re.compile(r"([-+]?\d[\d,.]*%?) [^\d()]*\(95% interval")
MEASURE = Path(__file__).with_name("measure_page.js").read_text("utf-8")


@contextmanager
def as_printed(driver):
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    yield
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})


@pytest.fixture(scope="module")
def chromium():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    for flag in (*FLAGS, *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else [])):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as driver:
        yield driver


class Tab:
    def __init__(self, driver, path, width=1100, scripts=True, height=900):
        self.driver = driver
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        driver.get(path.as_uri())

    def all(self, selector):
        return [each for each in self.driver.find_elements("css selector", selector) if each.is_displayed()]

    def text(self, selector):
        return self.driver.find_element("css selector", selector).get_attribute("textContent")

    def node(self, name):
        return self.driver.execute_script(NODE, name)

    def press(self, key):
        from selenium.webdriver import ActionChains, Keys

        ActionChains(self.driver).send_keys(getattr(Keys, key)).perform()
        return self.driver.switch_to.active_element

    @property
    def shows(self):
        return self.text(".ruling").partition(":")[0], self.text(".gap dd")


@pytest.fixture
def page(run, write, tmp_path, chromium):
    run("identify", write("model.yaml", MODEL), "--report", tmp_path / "page.html")
    yield tmp_path / "page.html"
    assert chromium.get_log("browser") == []


@pytest.mark.parametrize("width", [1100, 360])
def test_a_click_changes_the_paths_the_verdict_and_the_bias(chromium, page, width):
    tab = Tab(chromium, page, width)
    assert len(tab.all("svg")) == 1 and tab.shows == ("Valid", "0")
    assert "biasing" not in chromium.execute_script(PAINT)
    tab.node("z").click()
    assert tab.shows == ("Not valid", "+1.00")  # 3 cov(x, u) / var(x)
    assert chromium.execute_script(PAINT).count("biasing") == 3 and tab.text(".status") == "open"
    assert tab.all("button[aria-pressed=true]")[0].text == "No controls"
    tab.all("button")[0].click()
    tab.node("c").click()
    assert "collider" in tab.text(".reasons") and len(tab.all("input:checked")) == 2
    tab.node("u").click()
    assert "not measured" in tab.all(".hint")[0].text and len(tab.all("input:checked")) == 2
    assert chromium.execute_script("return document.documentElement.scrollWidth") <= width


def test_the_keyboard_works_it_and_changes_are_announced(chromium, page):
    tab = Tab(chromium, page)
    focused = next(each for each in (tab.press("TAB") for _ in range(20)) if each.text == "z")
    assert (focused.aria_role, focused.accessible_name) == ("checkbox", "z: confounder")
    assert tab.press("SPACE").get_attribute("aria-checked") == "false"
    heard = tab.text("[role=status]")
    assert heard.startswith("Adjusting for nothing. Not valid") and "Bias +1.00" in heard
    tab.press("ENTER")
    assert tab.text("[role=status]").startswith("Adjusting for z. Valid")
    assert tab.press("TAB").tag_name == "input"
    tab.press("SPACE")
    assert tab.shows == ("Not valid", "+1.00")


def test_without_scripts_it_shows_the_recommended_set(chromium, page):
    tab = Tab(chromium, page, scripts=False)
    assert tab.shows == ("Valid", "0") and not tab.all("button") and not tab.all("input:enabled")
    assert len(tab.all("input:checked")) == 1 and "biasing" not in chromium.execute_script(PAINT)


def test_it_prints_the_state_on_screen_and_says_that_it_is_not_the_finding(chromium, page):
    tab = Tab(chromium, page)
    with as_printed(chromium):
        assert not tab.all(".tried")
    tab.node("z").click()
    watch = 'addEventListener("beforeprint", () => printed = document.querySelector(".ruling").innerText)'
    chromium.execute_script(watch)
    assert b64decode(chromium.print_page()).startswith(b"%PDF")
    assert chromium.execute_script("return printed").startswith("Not valid") and not tab.all(".tried")
    with as_printed(chromium):
        assert tab.all(".tried")[0].text.endswith("Adjusting for nothing.")


@pytest.mark.parametrize(("width", "height"), [(1280, 600), (390, 660), (740, 360)])
def test_the_result_of_a_click_is_in_view_and_uncovered(chromium, page, width, height):
    tab = Tab(chromium, page, width, height=height)
    for name, shown in (("z", [".ruling", ".gap dd"]), ("u", [".hint", ".ruling"])):
        node = tab.node(name)
        # As low on the screen as a reader can still click it.
        chromium.execute_script("arguments[0].scrollIntoView({block: 'end'})", node)
        node.click()
        assert all(chromium.execute_script(IS_SEEN, selector) for selector in shown)
        middle = node.rect["y"] + node.rect["height"] / 2
        assert middle < tab.all(".outcome")[0].rect["y"]


def test_odd_names_stay_text_as_the_page_changes(chromium, tmp_path):
    names = ["</script><b id=made>", "<img src=x id=made>", "\"$'", "[red]", "=1+1"]
    graph = cd.Graph([("x", "y"), *((name, end) for name in names for end in "xy")])
    cd.identify(graph, "x", "y").save_report(tmp_path / "odd.html")
    tab = Tab(chromium, tmp_path / "odd.html")
    for box, label in zip(tab.all("input"), tab.all(".name"), strict=True):
        name = next(name for name in names if name in label.text)
        box.send_keys(" ")
        assert name in tab.text(".reasons")
        box.send_keys(" ")
    assert not chromium.find_elements("id", "made") and chromium.get_log("browser") == []


@pytest.mark.slow
def test_the_budget_slider_shows_each_plan_and_prints_the_first(chromium, media_fit, media_page):
    tab = Tab(chromium, media_page, 390)
    (first,) = (each.text for each in tab.all(".says"))
    assert first.startswith("Move ") and tab.text("output").endswith("(as today)")
    tab.all("#slider")[0].send_keys("")
    tab.press("END")
    most = cd.plan(media_fit).by_budget().index[-1]
    assert float(tab.text("output").split()[0].replace(",", "")) == pytest.approx(most, rel=0.005)
    assert [each.text for each in tab.all(".says")] == [tab.text(".announcer")] != [first]
    with as_printed(chromium):
        printed = [each.text for each in tab.all(".says, #slider")]
    assert printed == [first] and chromium.get_log("browser") == []


@pytest.mark.slow
def test_a_fits_page_is_whole_without_scripts(chromium, media_page):
    tab = Tab(chromium, media_page, 390, scripts=False)
    assert len(tab.all(".says")) == 1 and not tab.all("#slider")
    assert len(tab.all("img")) == 6


def assert_legible(driver, path):
    """All fits a phone, and the finding's figures can be found in its tables."""
    Tab(driver, path, 390)
    found = driver.execute_script(MEASURE)
    assert found["pictures"] and min(found["sizes"]) >= 11
    assert (found["scrolling"], found["cut"], found["overlapping"]) == ([], [], [])
    finding = driver.execute_script('return document.querySelector("header").textContent')
    cells = driver.execute_script('return [...document.querySelectorAll("td")].map((td) => td.textContent)')
    assert set(ESTIMATE.findall(finding)) <= set(cells)


@pytest.mark.parametrize("kind", PAGES)
@pytest.mark.slow
def test_every_page_fits_a_phone_with_text_of_11_pixels(chromium, kind, root, tmp_path):
    PAGES[kind](root).save_report(tmp_path / "page.html")
    assert_legible(chromium, tmp_path / "page.html")


@pytest.mark.slow
def test_the_media_pages_fit_a_phone(chromium, media_fit, media_page, tmp_path):
    assert_legible(chromium, media_page)
    for options in ({}, {"next_test": True, "test_periods": 4}):
        cd.plan(media_fit, **options).save_report(tmp_path / "page.html")
        assert_legible(chromium, tmp_path / "page.html")
