from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from playwright.sync_api import expect

import auc_spark
from auc_spark.report import render_html

PIXEL = """([id, trace, share]) => {
    const chart = document.getElementById(id);
    const {x, y} = chart.data[trace], {xaxis, yaxis} = chart._fullLayout;
    const at = Math.floor(x.length * share), box = chart.getBoundingClientRect();
    return [box.x + xaxis._offset + xaxis.d2p(x[at]), box.y + yaxis._offset + yaxis.d2p(y[at])];
}"""


def link(segment):
    return f"#segment={quote(segment, safe='')}"


def hover(page, chart, trace, share):
    page.locator(f"#{chart}").scroll_into_view_if_needed()
    page.mouse.move(*page.evaluate(PIXEL, [chart, trace, share]))
    page.wait_for_selector(f"#{chart} .hovertext")


def traces(page, chart):
    return page.evaluate(f"document.getElementById('{chart}').data")


def readout(page):
    kinds = ("tp", "fp", "fn", "tn")
    counts = [float(page.inner_text(f"#matrix-{kind}").replace(",", "")) for kind in kinds]
    return float(page.inner_text("#threshold")), counts


def confusion(flagged, label, weight=1):
    cells = [flagged & label, flagged & ~label, ~flagged & label, ~flagged & ~label]
    return [np.sum(cell * weight) for cell in cells]


def test_each_threshold_shown_flags_exactly_the_rows_of_its_confusion_matrix(
    open_report, scores, segment_of
):
    page = open_report(link(segment_of("</script>")))
    rows = scores.table.filter(pc.field("place") == "</script>")
    label, score = rows["label"].to_numpy(), rows[scores.models[1]].to_numpy()
    seen = set()

    def check():
        threshold, counts = readout(page)
        assert threshold in score
        assert counts == confusion(score <= threshold, label)
        assert threshold not in seen
        seen.add(threshold)

    check()
    assert "score ≤" in page.inner_text("#readout-rule")
    page.focus("#readout-slider")
    page.keyboard.press("ArrowRight")
    check()
    for chart, trace, share in [
        ("roc", 2, 0.8),
        ("pr", 3, 0.4),
        ("cost", 2, 0.3),
        ("gains", 2, 0.7),
    ]:
        hover(page, chart, trace, share)
        check()
        assert page.locator(f"#{chart} .hovertext .name").text_content() == scores.models[1]
    assert page.locator(".chart a").count() == 0


def test_a_linked_segment_shows_the_curves_and_points_of_the_tables(
    open_report, cells, rows_of, scores, segment_of
):
    segment = segment_of(scores.places[3])
    page = open_report(link(segment))
    assert page.inner_text("#detail-name") == segment
    page.select_option("#readout-model", index=0)
    keys = {"model": scores.models[0], "segment": segment}

    diagonal, line, _, markers, _ = traces(page, "roc")
    assert (diagonal["x"], diagonal["y"]) == ([0, 1], [0, 1])
    points = [row for row in rows_of("operating_points", **keys) if row["rule"] != "top_share"]
    saved = {(row["fpr"], row["tpr"]) for row in rows_of("curves", **keys) + points}
    assert list(zip(line["x"], line["y"], strict=True)) == sorted(saved)
    [youden] = rows_of("operating_points", rule="youden", **keys)
    assert (markers["x"][0], markers["y"][0]) == (youden["fpr"], youden["tpr"])
    [metrics] = rows_of("metrics", **keys)
    assert traces(page, "pr")[0]["y"][0] == metrics["positives"] / metrics["rows"]
    costs = sorted(
        (row["probability_cost"], row["expected_cost"]) for row in rows_of("cost_curves", **keys)
    )
    assert traces(page, "cost")[1]["y"] == pytest.approx([cost for _, cost in costs], abs=1e-7)

    shown = sorted(row[-4:] for row in cells(page, "operating-points"))
    assert shown == sorted(
        [f"{row[kind]:,}" for kind in ("tp", "fp", "fn", "tn")] for row in points
    )
    page.click("#detail-charts summary")
    bands = sorted(rows_of("gains", **keys), key=lambda band: -band["score_to"])
    for band, row in zip(bands, cells(page, "gains-table"), strict=True):
        assert [float(score) for score in row[1:3]] == [band["score_from"], band["score_to"]]
        assert row[3:5] == [f"{band['rows']:,}", f"{band['positives']:,}"]
        assert float(row[6][:-1]) == pytest.approx(band["lift"], abs=0.00501)

    page.check("#log-fpr")
    expect(page.locator("#roc .xtick text")).to_have_text(["0.01%", "0.1%", "1%", "10%", "100%"])
    page.locator("#detail-metrics input").last.uncheck()
    assert len(traces(page, "gains")) == 2


def test_a_segment_without_a_curve_and_a_stale_link_say_why(open_report, segment_of):
    page = open_report(link(segment_of("no fraud")))
    assert "needs both classes" in page.inner_text("#detail-notice")
    assert "no positives" in page.inner_text("#detail-metrics")
    page.evaluate("location.hash = '#segment=place%3Dgone'")
    expect(page.locator("#detail-notice")).to_contain_text("place=gone is not in this file")
    assert page.locator("#roc svg").first.is_visible()


def test_the_trend_shows_earlier_dates_only_and_ends_with_this_run(
    open_report, tables, rows_of, scores, segment_of
):
    def on(date, shift):
        metrics = tables["metrics"].select(["model", "segment", "auc", "auc_low", "auc_high"])
        columns = {name: pc.add(metrics[name], shift) for name in metrics.column_names[2:]}
        keys = {"model": metrics["model"], "segment": metrics["segment"]}
        return pa.table(keys | columns | {"date": [date] * len(metrics)})

    history = pa.concat_tables(
        [on("2027-01-02", 0.01), on("2027-01-09", 0.1), on("2027-01-01", 0.02)]
    )
    page = open_report(link(segment_of(None)), history=history, date="2027-01-03")
    [today] = rows_of("metrics", model=scores.models[0], segment=segment_of(None))
    trend = traces(page, "trend")[0]
    assert trend["x"] == ["2027-01-01", "2027-01-02", "2027-01-03"]
    assert trend["y"] == pytest.approx([today["auc"] + shift for shift in (0.02, 0.01, 0)])
    reach = today["auc_high"] - today["auc"]
    assert trend["error_y"]["array"] == pytest.approx([reach] * 3, abs=1e-6)
    hover(page, "trend", 0, 0.5)
    assert set(page.locator("#trend .hovertext .name").all_text_contents()) == set(scores.models)


def test_a_weighted_run_shows_weighted_counts_and_gauc(spark, open_html, scores):
    model = scores.models[0]
    weighted = auc_spark.evaluate(
        scores.table, label="label", scores=[model], weight="weight", unit="user"
    )
    page = open_html(render_html(weighted.held, weighted.info))
    label, score, weight = (scores.table[name].to_numpy() for name in ("label", model, "weight"))
    threshold, counts = readout(page)
    assert counts == pytest.approx(confusion(score >= threshold, label, weight), abs=0.5)
    gauc = weighted.to_arrow("metrics")["gauc"][0].as_py()
    assert page.locator(".card dd").last.inner_text() == f"{gauc:.3f}"
