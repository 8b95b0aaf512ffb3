import math

import pytest
from playwright.sync_api import expect

from auc_spark.report.selection import Budget
from tests.report.support import cells, html_of, names_shown

DASH = "\N{EN DASH}"


def shown_as(auc):
    return DASH if auc is None else f"{auc:.3f}"


def test_every_row_shows_its_name_as_typed_and_the_figures_of_the_tables(
    open_report, rows_of, scores
):
    page = open_report()
    shown = {}
    while True:
        shown |= dict(zip(names_shown(page), cells(page, "segment-table")[1:], strict=True))
        if page.is_disabled("#next-page"):
            break
        page.click("#next-page")

    expected = [row for row in rows_of("metrics") if row["segment"] != "overall"]
    assert set(shown) == {row["segment"] for row in expected}
    for row in expected:
        _, count, _, _, *aucs = shown[row["segment"]]
        auc, *interval = aucs[scores.models.index(row["model"])].split("\n")
        assert count == f"{row['rows']:,}"
        assert float(auc.replace(DASH, "nan")) == pytest.approx(
            math.nan if row["auc"] is None else row["auc"], abs=0.00050001, nan_ok=True
        )
        if row["auc_low"] is not None:
            assert interval == [f"{row['auc_low']:.3f}{DASH}{row['auc_high']:.3f}"]
    assert page.locator("img, a[href=x]").count() == 0


def test_search_filter_and_sort_work_by_keyboard(open_report, rows_of, scores, segment_of):
    page = open_report()
    page.focus("#search")
    page.keyboard.type("</SCRIPT> ios")
    [found] = names_shown(page)
    assert "</script>" in found
    assert "device=ios" in found
    page.fill("#search", "nowhere")
    assert page.inner_text("#page-status") == "No segment matches."

    page.fill("#search", "")
    page.select_option("#segmentation", "place")
    rows = rows_of("metrics", segmentation="place", model=scores.models[1])
    defined = sorted((row["auc"], row["segment"]) for row in rows if row["auc"] is not None)
    ascending = [segment for _, segment in defined]
    page.get_by_role("button", name=scores.models[1]).first.focus()
    page.keyboard.press("Enter")
    assert names_shown(page) == [*ascending, segment_of("no fraud")]
    page.keyboard.press("Enter")
    assert names_shown(page) == [*reversed(ascending), segment_of("no fraud")]

    page.select_option("#show", "flagged")
    assert names_shown(page) == [segment_of("=1+1")]
    page.locator("#segment-table tbody a").last.focus()
    page.keyboard.press("Enter")
    page.wait_for_selector("#detail-title:focus")
    assert page.inner_text("#detail-name") == segment_of("=1+1")


def test_the_interval_plot_and_the_heat_map_put_each_auc_in_its_place(open_report, rows_of, scores):
    page = open_report()
    ticks = page.locator("#interval-axis span").all_inner_texts()
    left = "node => node.getBoundingClientRect().left"
    rules = page.locator("#segment-table .overall .rule")
    start, end = rules.first.evaluate(left), rules.last.evaluate(left)
    bar = page.locator("#segment-table .overall .bar").first.bounding_box()
    [overall] = rows_of("metrics", model=scores.models[0], segment="overall")
    for x, column in [(bar["x"], "auc_low"), (bar["x"] + bar["width"], "auc_high")]:
        drawn = float(ticks[0]) + (x - start) / (end - start) * (float(ticks[-1]) - float(ticks[0]))
        assert drawn == pytest.approx(overall[column], abs=0.003)

    page.select_option("#heat-measure", index=0)
    places = page.locator("#heat-table thead th").all_inner_texts()
    grid = {row[0]: dict(zip(places, row, strict=True)) for row in cells(page, "heat-table")}
    for row in rows_of("metrics", segmentation="place,device", model=scores.models[0]):
        values = dict(row["segment_values"])
        assert grid[values["device"]][values["place"] or "null"].split()[0] == shown_as(row["auc"])


def test_a_page_over_budget_keeps_what_is_flagged_and_says_what_it_left_out(
    open_report, rows_of, scores, segment_of, monkeypatch
):
    monkeypatch.setattr("auc_spark.report.page.LARGE_DATA", 0)
    budget = Budget(listed_rows=20, charted_curves=12, full_points=3_500, thinned_points=100)
    page = open_report(budget=budget)
    total = len(rows_of("metrics", model=scores.models[0])) - 1
    notice = page.inner_text("#left-out")
    assert f"lists 9 of {total} segments and has curves for 5" in notice
    assert "metrics.csv" in notice

    def open_row(index):
        name = names_shown(page)[index]
        page.locator("#segment-table tbody tr:not(.overall) a").nth(index).click()
        expect(page.locator("#detail-name")).to_have_text(name)
        saved = rows_of("curves", model=scores.models[0], segment=name)
        drawn = page.evaluate("document.getElementById('roc').data[2]?.x ?? []")
        return name, {row["fpr"] for row in saved} <= set(drawn), page.inner_text("#detail-notice")

    assert open_row(0) == (segment_of("=1+1"), True, "")
    others = [open_row(index) for index in range(1, 9)]
    assert any(not whole and "fewer points" in notice for _, whole, notice in others)
    assert sum("not in this file" in notice for *_, notice in others) == 4


def test_search_puts_the_exact_match_first_and_ignores_accents(open_html, stores):
    page = open_html(html_of(stores))
    for typed, first in [
        ("store=1", "store=1"),
        ("19", "store=19"),
        ("STORE=100", "store=100"),
        ("sao paulo", "city=São Paulo"),
        ("lodz", "city=Łódź"),
        ("cote d'ivoire", "city=Côte d\N{RIGHT SINGLE QUOTATION MARK}Ivoire"),
    ]:
        page.fill("#search", typed)
        assert names_shown(page)[0] == first
    page.fill("#search", "store=1")
    assert "of 1,111" in page.inner_text("#page-status")
    # TO is a part of Porto, and of the column `store` too.
    for typed, found in [("TO", "of 1,"), ("store", "of 2,000")]:
        page.fill("#search", typed)
        assert found in page.inner_text("#page-status")
