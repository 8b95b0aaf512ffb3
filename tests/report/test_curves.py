import numpy as np
import pyarrow.compute as pc
import pytest
from playwright.sync_api import expect

from tests.engines import evaluated
from tests.report.support import (
    cells,
    columns,
    contrast,
    html_of,
    link,
    picture_of,
    point_at,
    reloaded,
    traces,
)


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
    page.click("#release")
    for chart, trace, share in [
        ("roc", 3, 0.8),
        ("pr", 3, 0.4),
        ("cost", 5, 0.3),
        ("gains", 3, 0.7),
    ]:
        point_at(page, chart, trace, share)
        check()
        assert page.locator(f"#{chart} .hovertext").text_content().startswith(scores.models[1])
    assert page.locator(".chart a").count() == 0
    fills = page.locator("#gains .hovertext > *").evaluate_all("all => all.map(n => n.style.fill)")
    assert contrast(*fills) >= 7
    rates = page.locator("#readout-rates dd").all_inner_texts()[:4]
    assert len({len(rate.partition(".")[2]) for rate in rates}) == 1


def test_a_linked_segment_shows_the_curves_and_points_of_the_tables(
    open_report, rows_of, scores, segment_of
):
    segment = segment_of(scores.places[3])
    page = open_report(link(segment))
    assert page.inner_text("#detail-name") == segment
    page.select_option("#readout-model", index=0)
    keys = {"model": scores.models[0], "segment": segment}

    diagonal, _, line, _, markers, _ = traces(page, "roc")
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
    assert traces(page, "cost")[4]["y"] == pytest.approx([cost for _, cost in costs], abs=1e-7)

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
    expect(page.locator("#roc .xtick text")).to_have_text(["0.1%", "1%", "10%", "100%"])
    page.locator("#detail-metrics input").last.uncheck()
    assert len(traces(page, "gains")) == 2
    assert (reloaded(page).is_checked("#log-fpr"), len(traces(page, "gains"))) == (True, 2)
    page.locator("#detail-metrics input").first.uncheck()
    assert "No model is ticked" in page.inner_text("#detail-notice")
    page.click(".download[data-chart=segments]")
    assert "No model is ticked" in page.inner_text("#segments [role=alert]")


def test_on_a_log_scale_a_curve_claims_no_tpr_that_a_threshold_cannot_give(open_html):
    """The top grade holds 40% of the positives and 10% of the negatives."""
    rows = {"y": [1] * 100 + [0] * 1_000, "s": [2] * 40 + [1] * 60 + [2] * 100 + [1] * 900}
    result = evaluated(rows, label="y", scores=["s"])
    page = open_html(html_of(result), "#log-fpr=on")
    is_drawn_at = """([fpr, tpr]) => {
        const { xaxis, yaxis } = roc._fullLayout;
        const point = new DOMPoint(xaxis.d2p(fpr), yaxis.d2p(tpr));
        return roc.querySelectorAll(".js-line")[1].isPointInStroke(point);
    }"""
    for point in ([0.002, 0], [0.09, 0], [0.11, 0.4], [0.9, 0.4]):
        assert page.evaluate(is_drawn_at, point)
    assert picture_of(page, "roc")["data"][1]["line"]["shape"] == "hv"
    assert result.plot("roc_log").data[1].line.shape == "hv"


def test_a_segment_without_a_curve_and_a_stale_link_say_why(open_report, segment_of):
    page = open_report(link(segment_of("no fraud")))
    assert "of both classes" in page.inner_text("#detail-notice")
    assert "no positives" in page.inner_text("#detail-metrics")
    page.evaluate("location.hash = '#segment=place%3Dgone'")
    expect(page.locator("#detail-notice")).to_contain_text("place=gone is not in this file")
    assert page.locator("#roc svg").first.is_visible()


def test_a_clicked_point_is_held_until_it_is_let_go(open_report, scores):
    page = open_report()
    page.mouse.click(*point_at(page, "roc", 3, 0.4))
    expect(page.locator("#release")).to_be_visible()
    held = readout(page)

    point_at(page, "roc", 2, 0.7)
    point_at(page, "pr", 2, 0.5)
    assert readout(page) == held
    for _ in range(3):
        page.select_option("#readout-model", index=0)
        assert readout(page)[1][1] <= held[1][1]
        page.select_option("#readout-model", index=1)
    assert readout(page) == held
    for box in page.locator("#detail-metrics input").all():
        box.uncheck()
        box.check()
        assert readout(page) == held

    page.click("#release")
    point_at(page, "roc", 2, 0.7)
    assert readout(page) != held


@pytest.mark.parametrize("threshold", ["-1.38", "3.2e-8"])
def test_a_double_click_selects_a_whole_threshold(open_html, threshold):
    rows = {"y": [1, 1, 0, 0], "s": [float(threshold), 5, -7, -8]}
    page = open_html(html_of(evaluated(rows, label="y", scores=["s"])))
    page.click("#detail-charts summary")
    for place in ("#threshold", "#operating-points", "#gains-table"):
        page.evaluate("getSelection().removeAllRanges()")
        page.locator(f"{place} .score", has_text=threshold).first.dblclick()
        assert page.evaluate("getSelection().toString()").strip() == threshold


def test_the_stops_of_the_slider_read_differently_wherever_they_differ(open_report):
    stops = open_report().evaluate("""() => {
        const slider = document.getElementById("readout-slider");
        const text = (selector) => document.querySelector(selector).textContent;
        return Array.from({ length: Number(slider.max) + 1 }, (_, stop) => {
            slider.value = stop;
            slider.dispatchEvent(new Event("input"));
            return ["tp", "fp"].map((kind, at) =>
                [text(`#matrix-${kind}`), text(`#readout-rates :nth-child(${at + 1}) dd`)]);
        });
    }""")
    assert len(stops) > 200
    for counts_and_rates in zip(*stops, strict=True):
        counts, rates = zip(*counts_and_rates, strict=True)
        assert len({float(rate[:-1]) for rate in rates}) >= len(set(counts))


def test_the_cost_chart_marks_the_least_cost_at_the_users_own_costs(open_report, scores):
    page = open_report()
    label, score = (scores.table[name].to_numpy() for name in ("label", scores.models[0]))
    caught = np.cumsum(label[np.argsort(-score)])
    alarms = np.arange(1, len(label) + 1) - caught
    worst = 20 * label.sum() + (~label).sum()
    least = np.min(20 * (label.sum() - caught) + alarms)
    marker = traces(page, "cost")[-2]
    assert (*marker["x"], *marker["y"]) == pytest.approx((20 * label.sum() / worst, least / worst))
    assert "a miss 20, a false alarm 1" in page.inner_text("#cost-caption")


def test_a_weighted_run_says_so_wherever_a_figure_is_weighted(open_html, scores):
    model = scores.models[0]
    label, score = (scores.table[name].to_numpy() for name in ("label", model))
    weight = np.where(label, 1.0, 10.0)
    table = scores.table.append_column("w", [weight])
    result = evaluated(
        table, label="label", scores=[model], weight="w", unit="user", segments=["device"]
    )
    page = open_html(html_of(result))
    threshold, counts = readout(page)
    assert counts == pytest.approx(confusion(score >= threshold, label, weight), abs=0.5)

    rate = f"{100 * weight[label].sum() / weight.sum():.1f}%"
    assert f"({rate} by weight)" in page.inner_text("#run-facts")
    assert f"Positives are rare ({rate} by weight)" in page.text_content("#findings")
    assert columns(page, "segment-table")["Positive, by weight"][0] == rate
    totals = columns(page, "detail-metrics")
    assert totals["Negative weight"] == (f"{counts[1] + counts[3]:,.0f}",)
    assert "AUC\nweighted" in totals
    assert "weighted" in page.locator("#segment-table thead th").last.inner_text()
    assert totals["Negative rows"] == (f"{(~label).sum():,}",)
    assert f"Negative weight\n{counts[1] + counts[3]:,.0f}" in page.inner_text(".card")
    assert "FP weight" in columns(page, "operating-points")
    assert page.text_content("#gains .xtitle") == "Share of weight flagged"
    assert page.text_content("#roc .xtitle") == "False positive rate, weighted"
    gauc = result.to_arrow("metrics")["gauc"][0].as_py()
    assert page.locator(".card dd").last.inner_text() == f"{gauc:.3f}"
