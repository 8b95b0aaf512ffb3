import pyarrow as pa
import pytest

import auc_spark
from auc_spark.report import notebook_html, render_html


def test_the_first_screen_shows_the_figures_of_the_tables(open_report, rows_of, scores, segment_of):
    failure = {
        "model": scores.models[1],
        "segment": segment_of("=1+1"),
        "value": 0.25,
        "limit": 0.6,
    }
    gate = {"name": "<i>floor</i>", "summary": "auc at least 0.6", "passed": False, "failed": 1}
    page = open_report(gates=[gate | {"failures": [failure]}], date="2027-01-03")

    for card, model in zip(page.locator(".card").all(), scores.models, strict=True):
        [row] = rows_of("metrics", model=model, segment="overall")
        assert card.locator("h2").inner_text() == model
        assert card.locator(".auc").inner_text() == f"{row['auc']:.3f}"
        assert f"95% interval {row['auc_low']:.3f} to {row['auc_high']:.3f}" in card.inner_text()
        counts = card.locator("dd").all_inner_texts()[:2]
        assert counts == [f"{row['positives']:,}", f"{row['negatives']:,}"]
    challenger = page.locator(".card").last.inner_text()
    [comparison] = rows_of("comparisons", segment="overall")
    assert f"Better than {scores.models[0]} {comparison['difference']:+.4f}" in challenger
    assert "lower score means positive" in challenger
    assert "positive is label = true (33.3%)" in page.inner_text("#run-facts")

    assert page.inner_text("#gates summary") == "✕ 1 of 1 gate failed <i>floor</i>"
    attention = page.locator("#attention li a").all_inner_texts()
    assert attention[0] == segment_of("=1+1")
    assert not any("tiny" in name for name in attention)
    assert "looks inverted" in page.locator("#findings li").first.inner_text()
    first_flagged = page.locator("#attention li").first.bounding_box()
    assert first_flagged["y"] < page.viewport_size["height"]

    page.click("#gates summary")
    assert "0.25, limit 0.6" in page.inner_text("#gates li")
    page.click("#gates li a")
    page.wait_for_selector("#detail-tags :text('failed a gate')")


def test_the_first_screen_needs_no_script(browser, tables, result, rows_of, scores):
    page = browser.new_page(java_script_enabled=False)
    page.set_content(render_html(tables, result.info))
    [row] = rows_of("metrics", model=scores.models[0], segment="overall")
    assert page.locator(".auc").first.inner_text() == f"{row['auc']:.3f}"
    assert page.locator("#findings li").first.is_visible()
    page.close()


def test_a_narrow_window_and_paper_cut_nothing_off(open_report):
    page = open_report()
    try:
        page.set_viewport_size({"width": 360, "height": 700})
        page.wait_for_function("() => document.documentElement.scrollWidth <= 360")
        page.set_viewport_size({"width": 700, "height": 1000})
        page.emulate_media(media="print")
        page.wait_for_function("() => document.documentElement.scrollWidth <= 700")
        assert page.locator("#roc svg").first.is_visible()
        assert not page.locator("#search").is_visible()
    finally:
        page.emulate_media(media="screen")
        page.set_viewport_size({"width": 1400, "height": 900})


def test_links_work_inside_a_notebook_cell(open_html, tables, result, segment_of):
    page = open_html(notebook_html(render_html(tables, result.info)), ready="iframe")
    cell = page.frame_locator("iframe")
    cell.locator("body[data-ready]").wait_for()
    cell.locator("#attention li a").first.click()
    assert cell.locator("#detail-name").inner_text() == segment_of("=1+1")


@pytest.mark.parametrize(
    ("labels", "scores", "shown", "finding"),
    [
        ([1, 1, 0, 0], [1.0, 0.0, 0.0, 0.0], "0.750", "has only two values"),
        ([0, 0], [0.1, float("inf")], "\N{EN DASH}", "no overall AUC: no positives"),
    ],
)
def test_a_bare_run_of_a_few_rows_has_a_whole_page(
    spark, open_html, labels, scores, shown, finding
):
    bare = auc_spark.evaluate(pa.table({"y": labels, "s": scores}), label="y", scores=["s"])
    page = open_html(render_html(bare.held, bare.info))
    assert page.inner_text(".auc") == shown
    assert finding in page.locator("#findings li").first.inner_text()
    assert not page.locator("#segments").is_visible()
    assert page.locator("#roc").is_visible() == any(labels)
