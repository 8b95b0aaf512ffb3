"""Long names, many models, a phone and paper."""

import numpy as np
import pytest

from tests.engines import evaluated
from tests.report.support import (
    broken_words,
    html_of,
    lay_out_for_paper,
    names_shown,
    point_at,
    reloaded,
    sticks_out,
    traces,
)

LONG_MODEL = "gradient_boosted_" * 4 + "v2"
FIGURES = ".card dd, .auc, #attention .number, .scroll td, .chart"


def result_of(models, shops):
    random = np.random.default_rng(1)
    shop = np.repeat(shops, 1_000)
    label = np.arange(len(shop)) % 2 == 0
    signal = np.where(shop == shops[0], 0.1, 1.5) * label
    rows = {"y": label, "shop": shop, "till": (np.arange(len(shop)) % 4 // 2).astype(str)}
    rows |= {model: signal + random.standard_normal(len(shop)) for model in models}
    segments = ["shop", ["shop", "till"]]
    return evaluated(rows, label="y", scores=models, baseline=models[0], segments=segments)


def test_long_names_wrap_and_push_no_figure_out_of_sight(open_html):
    page = open_html(html_of(result_of(["old", LONG_MODEL], ["x" * 300, "y " * 150, "z"])))
    assert sticks_out(page, FIGURES) == []
    for chart, trace in (("roc", 3), ("pr", 3), ("gains", 3)):
        point_at(page, chart, trace, 0.5)
        tip, box = (page.locator(f"#{chart}{part}").bounding_box() for part in (" .hovertext", ""))
        assert box["x"] <= tip["x"]
        assert tip["x"] + tip["width"] <= box["x"] + box["width"]
    lay_out_for_paper(page)
    assert sticks_out(page, FIGURES) == []


def test_twelve_models_are_told_apart_without_colour_and_fit_on_paper(open_html):
    models = [f"model_{number}" for number in range(12)]
    result = result_of(models, ["a", "b"])
    metrics = result.to_arrow("metrics")
    history = metrics.append_column("date", [["2027-01-01"] * len(metrics)])
    page = open_html(html_of(result, history=history, date="2027-01-02"))
    lines = [trace["line"] for trace in traces(page, "gains") if "name" in trace]
    assert len({line["dash"] for line in lines}) == len({line["color"] for line in lines}) == 12
    mark = "nodes => nodes.map(node => getComputedStyle(node, '::before').content)"
    assert len(set(page.locator("#detail-charts .legend .model").evaluate_all(mark))) == 12

    point_at(page, "trend", 0, 0.5)
    chart = page.locator("#trend").bounding_box()
    entries = page.locator("#trend .hoverlayer .legendtext").all()
    assert sorted(entry.text_content().split()[0] for entry in entries) == sorted(models)
    last = entries[-1].bounding_box()
    assert last["y"] + last["height"] <= chart["y"] + chart["height"]
    lay_out_for_paper(page)
    assert sticks_out(page, FIGURES) == []
    assert broken_words(page, "table .name") == []


def test_a_table_of_long_figures_fits_on_paper(open_html, scores):
    table = scores.table.append_column("w", [scores.table["weight"].to_numpy() / 1e5])
    given = {"weight": "w", "amount": "weight", "unit": "user", "segments": ["device"]}
    page = open_html(html_of(evaluated(table, label="label", scores=scores.models, **given)))
    lay_out_for_paper(page)
    assert sticks_out(page, FIGURES) == []


def test_on_a_phone_the_names_stay_while_the_figures_scroll(open_report):
    page = open_report()
    page.set_viewport_size({"width": 390, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 390")
    for table in ("segment-table", "detail-metrics", "operating-points", "heat-table"):
        scrolled = page.locator(f"#{table}").evaluate(
            "table => (table.parentElement.scrollBy(999, 0), table.parentElement.scrollLeft)"
        )
        assert scrolled > 0
        assert sticks_out(page, f"#{table} tbody th, #{table} tbody td:last-child") == []
        sign = "table => getComputedStyle(table.parentElement, '::before').content"
        assert "more columns" in page.locator(f"#{table}").evaluate(sign)
    assert broken_words(page, "table .name") == []
    cells = page.locator("#heat-table tbody tr").first.locator("a")
    cells.last.focus()
    for _ in range(cells.count() - 1):
        page.keyboard.press("Shift+Tab")
        names = page.locator("#heat-table tbody th").first.bounding_box()
        assert page.locator(":focus").bounding_box()["x"] >= names["x"] + names["width"] - 1


def test_a_printout_is_legible_whole_and_says_that_it_is_filtered(open_report, rows_of, scores):
    page = open_report(gates=[{"name": "floor", "min": 0.1, "segmentations": ["overall"]}])
    page.fill("#search", "device")
    lay_out_for_paper(page)
    crossed = rows_of("metrics", segmentation="place,device", model=scores.models[0])
    assert len(names_shown(page)) == len(crossed) > 12
    assert page.locator("#filtered").is_visible()
    assert 'filtered: search "device"' in page.inner_text("#filtered")
    assert not page.locator("#search").is_visible()
    assert page.locator("details:not([open])").count() == 0
    assert sticks_out(page, FIGURES) == []
    sizes = page.locator("main *").evaluate_all("""nodes => nodes
        .filter((node) => node.checkVisibility() && node.textContent.trim())
        .map((node) => parseFloat(getComputedStyle(node).fontSize) * node.currentCSSZoom)""")
    assert min(sizes) == pytest.approx(10)
    page.set_viewport_size({"width": 600, "height": 1000})
    assert sticks_out(page, ".chart .xtick") == []
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert len(names_shown(page)) == 12


def test_the_view_survives_the_top_links_and_a_reload(open_report):
    page = open_report()
    page.fill("#search", "ios")
    page.get_by_role("button", name="Rows").click()
    order = names_shown(page)
    page.locator("#segment-table tbody a").nth(2).click()
    page.get_by_role("link", name="Heat map").click()
    reloaded(page)
    assert (page.input_value("#search"), names_shown(page)) == ("ios", order)
    assert page.inner_text("#detail-name") == order[1]
    assert abs(page.locator("#heat").bounding_box()["y"]) < 50


def test_back_returns_the_focus_to_the_link_that_was_followed(open_report):
    page = open_report()
    for place in ("#segment-table tbody", "#findings", "#heat-table"):
        followed = page.locator(f"{place} a").nth(1)
        followed.focus()
        page.keyboard.press("Enter")
        page.wait_for_selector("#detail-title:focus")
        page.evaluate("history.back()")
        page.wait_for_selector(f"{place} a:focus")
        assert followed.evaluate("link => link === document.activeElement")
        assert page.inner_text("#detail-name") == "overall"
