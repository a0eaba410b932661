import re
import shutil

import numpy as np
import pandas as pd
import pytest

import benchmarks
from benchmarks.reporting.number_format import format_percent

BROWSER_PATH = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

pytestmark = pytest.mark.skipif(BROWSER_PATH is None, reason="Chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=BROWSER_PATH, args=[*OFFLINE_FLAGS, "--disable-quic"]
        )


@pytest.fixture
def page(browser, result):
    """The report in a phone viewport. Teardown fails on any other request or a script error."""
    page, url = browser.new_page(), (result.report_directory / "index.html").as_uri()
    page.set_viewport_size({"width": 360, "height": 740})
    events = []
    page.on("request", lambda request: events.append(request.url))
    page.on("pageerror", events.append)
    page.goto(url)
    yield page
    page.close()
    assert events == [url]


def test_column_sorts_in_both_directions_with_missing_values_last(page):
    table = page.locator("table").first
    header = table.get_by_role("button", name="RMSE skill")
    column_number = header.evaluate("button => button.parentNode.cellIndex") + 1
    for descending in (True, False):
        header.click()
        *cells, last_cell = table.locator(f"td:nth-child({column_number})").all_inner_texts()
        assert list(map(float, cells)) == sorted(map(float, cells), reverse=descending)
        assert last_cell == "–"


def test_model_selector_switches_every_figure_of_its_task(page, model_names):
    def get_visible_layers():
        script = (
            "layers => layers.filter(layer => layer.getClientRects().length)"
            ".map(layer => layer.dataset.layer)"
        )
        return set(page.locator("[data-layer]").evaluate_all(script))

    selector = page.locator("#task1-forecasts select")
    assert get_visible_layers() == {best := selector.input_value()}
    (selected,) = selector.select_option(label=model_names["markup"])
    assert get_visible_layers() == {selected} != {best}
    assert page.locator("#task1-steps select").input_value() == selected


def compare_models(page, model, other_model):
    page.get_by_label("Model to compare").select_option(label=model)
    page.get_by_label("Other model").select_option(label=other_model)
    return page.locator(".comparison li:visible").all_inner_texts()


def test_picker_states_the_rows_of_the_pairwise_table(page, result, model_names):
    names = [model_names["markup"], model_names["seeded"], "seasonal-naive"]
    rows = result.pairwise.query("task == 'data'")
    rows = rows[rows["model"].isin(names) & rows["other_model"].isin(names)]
    assert len(rows) == 6
    for _, model, other_model, gap, low, high, p_value in rows.to_numpy():
        sign, direction = (1, "more") if gap > 0 else (-1, "less")
        interval = " to ".join(map(format_percent, sorted([sign * low, sign * high])))
        (sentence,) = compare_models(page, model, other_model)
        statement, _, p_text = sentence.removesuffix(").").rpartition(" (p ")
        assert statement == (
            f"On data, {model} has {format_percent(abs(gap))} {direction} error (1 − RdR) than "
            f"{other_model}, with a 95% interval of {interval}. "
            f"That is {'significant' if p_value < 0.05 else 'not significant'}"
        )
        assert float(p_text[2:]) == pytest.approx(max(p_value, 0.001), rel=0.05)
    assert page.locator("img").count() == 0


@pytest.mark.parametrize(
    ("model", "expected"), [("broken", "has no score"), ("naive", "two different models")]
)
def test_picker_explains_a_missing_gap(page, model, expected):
    (sentence,) = compare_models(page, model, "naive")
    assert expected in sentence


def test_picker_works_by_keyboard_and_leaves_the_figures_unchanged(page):
    figure_selector = page.locator("#task1-forecasts select")
    figure_model = figure_selector.input_value()
    first_sentence = page.locator(".comparison li").inner_text()
    page.get_by_label("Model to compare").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    other_model = page.get_by_label("Other model").locator("option:checked").text_content()
    assert f"than {other_model}," not in first_sentence
    assert f"than {other_model}," in page.locator(".comparison li").inner_text()
    assert figure_selector.input_value() == figure_model


def test_page_has_no_horizontal_overflow_on_phone(page):
    page.locator("details").evaluate_all("items => items.forEach(item => item.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("width", [390, 1200])
@pytest.mark.parametrize("level", [-450_000, 0.000125])
def test_figure_labels_are_not_clipped(browser, tmp_path, width, level):
    times = pd.date_range("2024-10-20", periods=200, freq="h", tz="Europe/Berlin")
    values = level * (1 + np.random.default_rng(0).normal(0, 0.01, len(times)))
    frame = pd.DataFrame({"time": times, "a long target name " * 6: values})
    result = benchmarks.run(frame, horizon=24, models=[], jobs=1, quiet=True, out=tmp_path)
    page = browser.new_page(viewport={"width": width, "height": 740})
    page.goto((result.report_directory / "index.html").as_uri())
    clipped_labels = page.locator("svg text").evaluate_all(
        """labels => labels.filter(label => {
            const box = label.getBoundingClientRect();
            const figure = label.ownerSVGElement.getBoundingClientRect();
            return box.width && (box.left < figure.left || box.right > figure.right);
        }).map(label => label.textContent)"""
    )
    page.close()
    assert clipped_labels == []


def test_html_escapes_names(page, model_names):
    assert set(model_names.values()) <= set(page.locator("td.name").all_text_contents())
    assert page.locator("img, b, i").count() == 0
    assert page.evaluate("window.ran") is None


def test_figure_text_is_at_least_11_pixels_on_phone_tablet_and_desktop(page):
    for width in (390, 560, 768, 900, 1200):
        page.set_viewport_size({"width": width, "height": 740})
        font_sizes = page.locator("svg text:visible").evaluate_all(
            """labels => labels.map(label =>
                parseFloat(getComputedStyle(label).fontSize) * label.getScreenCTM().a)"""
        )
        assert min(font_sizes) >= 11, width


@pytest.mark.parametrize(("width", "scrolls_horizontally"), [(390, True), (1400, False)])
def test_table_header_stays_visible_below_the_menu(page, width, scrolls_horizontally):
    page.set_viewport_size({"width": width, "height": 260})
    container = page.locator(".table-container").last
    page.wait_for_function(
        "([box, expected]) => box.classList.contains('fits') !== expected",
        arg=[container.element_handle(), scrolls_horizontally],
    )
    container.evaluate("box => { box.scrollIntoView(); box.scrollLeft = 200; }")
    container.locator("tr").last.evaluate("row => row.scrollIntoView({block: 'end'})")
    assert container.evaluate("box => box.scrollLeft > 0") == scrolls_horizontally
    header = container.locator("th.name")
    box = header.bounding_box()
    assert container.locator("tbody tr").first.bounding_box()["y"] < box["y"]
    center = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
    assert header.evaluate(
        "(cell, point) => cell.contains(document.elementFromPoint(...point))", center
    )


def test_worst_series_table_sorts_and_shows_full_names(page):
    table = page.locator("table", has=page.locator("th.full-name"))
    names = table.locator("td.full-name")
    assert names.first.inner_text() == "007 (<i>y</i>)"  # it has the most noise
    table.get_by_role("button", name="WAPE").click()
    assert names.last.inner_text() == "007 (<i>y</i>)"
    names.first.evaluate("cell => cell.textContent = 'x'.repeat(200)")
    assert names.first.evaluate("cell => cell.scrollWidth <= cell.offsetWidth")
    assert names.first.bounding_box()["width"] < page.viewport_size["width"] * 0.6


def compute_luminance(css_color):
    """Return the relative luminance of `rgb(…)`, as WCAG defines it."""
    channels = np.array(re.findall(r"\d+", css_color)[:3], float) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize(
    ("media", "color_scheme", "is_dark"),
    [("screen", "light", False), ("screen", "dark", True), ("print", "dark", False)],
)
def test_theme_gives_figure_and_table_text_enough_contrast(page, media, color_scheme, is_dark):
    page.emulate_media(media=media, color_scheme=color_scheme)
    color_pairs = page.evaluate(
        """() => [
            ...[...document.querySelectorAll("svg text")].map(label =>
                [label, label.ownerSVGElement.querySelector("path")]
                    .map(element => getComputedStyle(element).fill)),
            ...[...document.querySelectorAll("body, td, th, select")]
                .map(element => getComputedStyle(element))
                .map(style => [style.color, style.backgroundColor]),
        ]"""
    )
    for pair in set(map(tuple, color_pairs)):
        text, background = (compute_luminance(color) + 0.05 for color in pair)
        assert (text / background if is_dark else background / text) >= 4.5, pair


def test_every_color_of_the_inline_figures_follows_the_theme(page):
    styles = page.locator("svg [style]").evaluate_all(
        "elements => elements.map(element => element.getAttribute('style'))"
    )
    assert "var(--orange)" in "".join(styles)
    assert [style for style in styles if "#" in style] == []


def test_figure_file_stays_light_and_opaque_in_the_dark_theme(browser, result):
    page = browser.new_page(color_scheme="dark")
    page.goto((result.report_directory / "figures/task1-ranking.svg").as_uri())
    background = page.locator("path").first
    assert background.evaluate("path => getComputedStyle(path).fill") == "rgb(255, 255, 255)"
    assert background.bounding_box()["width"] == page.locator("svg").bounding_box()["width"]
    page.close()
