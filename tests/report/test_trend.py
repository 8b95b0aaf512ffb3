import numpy as np
import pyarrow as pa
import pytest
from playwright.sync_api import expect
from sklearn.metrics import roc_auc_score

import auc_spark
from auc_spark.spark.arrow import from_arrow
from tests.engines import evaluated, row_of, spark_settings
from tests.report.support import (
    html_of,
    lay_out_for_paper,
    link,
    names_shown,
    point_at,
    reloaded,
    sticks_out,
    traces,
)

DATES = [f"2027-01-0{day}" for day in (1, 2, 3, 4, 9)]
TODAY = DATES[3]
MODELS = ["s", "t", "u"]


@pytest.fixture(scope="module")
def days():
    """On the second date two shops break. The shop `closed` has no rows from the fourth on."""

    def on(day):
        shops = ["a", "b", "c", "d", *["closed"] * (day < 3)]
        shop = np.repeat(shops, 3_000)
        label = np.arange(len(shop)) % 2 == 0
        signal = np.select([shop == "b", shop == "d"], [0.1, 0.8], 1.5) if day == 1 else 1.5
        noise = np.random.default_rng(day).standard_normal((3, len(shop)))
        rows = {"y": label, "shop": shop} | dict(zip(MODELS, signal * label + noise, strict=True))
        return evaluated(rows, label="y", scores=MODELS, segments=["shop"])

    results = [on(day) for day in range(len(DATES))]
    metrics = [result.to_arrow("metrics") for result in results]
    dated = [
        t.append_column("date", [[day] * len(t)]) for t, day in zip(metrics, DATES, strict=True)
    ]
    return results, pa.concat_tables(dated[::-1])


def saved(history, segment, column="auc"):
    rows = [row for row in history.to_pylist() if (row["model"], row["segment"]) == ("s", segment)]
    return [
        row[column] for row in sorted(rows, key=lambda row: row["date"]) if row["date"] <= TODAY
    ]


def test_any_figure_is_shown_up_to_this_run_even_of_a_segment_that_is_absent(open_html, days):
    results, history = days
    page = open_html(html_of(results[3], history=history, date=TODAY), link("shop=a"))
    trend, *_ = traces(page, "trend")
    assert trend["x"] == DATES[:4]
    assert trend["y"] == pytest.approx(saved(history, "shop=a"))
    reach = np.subtract(saved(history, "shop=a", "auc_high"), saved(history, "shop=a"))
    assert trend["error_y"]["array"] == pytest.approx(reach, abs=1e-6)
    page.select_option("#trend-figure", "ks")
    assert traces(page, "trend")[0]["y"] == pytest.approx(saved(history, "shop=a", "ks"))

    page.click("#findings a:text-is('shop=closed')")
    assert "no rows in this run" in page.inner_text("#detail-notice")
    expected = [*saved(history, "shop=closed", "ks"), np.nan]
    assert traces(page, "trend")[0]["y"] == pytest.approx(expected, nan_ok=True)
    assert "has no rows" in page.inner_text("#falls-list")


def test_a_bad_day_leads_to_every_model_that_fell_and_survives_a_reload(open_html, days):
    results, history = days
    page = open_html(html_of(results[3], history=history, date=TODAY))
    page.mouse.click(*point_at(page, "trend", 0, 0.5))
    expect(page.locator("#falls-note")).to_contain_text("No single segment is shown")
    page.mouse.click(*point_at(page, "trend", 0, 0.25))
    expect(page.locator("#falls-date")).to_have_value(DATES[1])
    assert set(reloaded(page).locator("#falls-list a").all_inner_texts()) == {
        "shop=b",
        "shop=d",
        "overall",
    }
    before, after, *_ = saved(history, "shop=b")
    worst = page.locator("#falls-list li").first
    assert f"s {before:.3f} → {after:.3f}" in worst.inner_text()
    assert sorted(worst.locator(".model").all_inner_texts()) == MODELS
    page.click("#falls-list a")
    assert traces(page, "trend")[0]["y"] == pytest.approx(saved(history, "shop=b"))


def test_periods_make_the_trend_and_stay_out_of_the_table(open_html):
    """From a Wednesday to a Sunday, so only the first week is partial."""
    random = np.random.default_rng(0)
    day = np.datetime64("2026-12-30") + np.arange(6_600) // 200
    label, weight = np.arange(6_600) % 2 == 0, random.uniform(1, 2, 6_600)
    rows = {"y": label, "s": label + random.standard_normal(6_600), "at": day, "w": weight}
    given = {"label": "y", "scores": ["s"], "segments": ["shop"], "weight": "w"}
    rows["shop"] = np.where(np.arange(6_600) % 4 < 2, "a", "b")
    reference = evaluated(rows, **given)
    result = evaluated(rows, **given, time="at", every=["week", "month"], reference=reference)
    page = open_html(html_of(result), link("shop=a"))
    assert sorted(names_shown(page)) == ["shop=a", "shop=b"]
    assert "2 segments · 5 weeks · 2 months" in page.inner_text("#run-facts")

    mondays = np.datetime64("2026-12-28") + 7 * np.arange(5)
    weeks = [(rows["shop"] == "a") & (day >= monday) & (day < monday + 7) for monday in mondays]
    aucs = [roc_auc_score(label[w], rows["s"][w], sample_weight=weight[w]) for w in weeks]
    [line] = traces(page, "trend")
    assert (line["x"], line["y"]) == ([*map(str, mondays)], pytest.approx(aucs))
    assert [colour == "#fff" for colour in line["marker"]["color"]] == [True, *[False] * 4]
    assert page.inner_text("#trend-title") == "AUC by week, weighted"

    page.select_option("#trend-by", "month")
    page.select_option("#trend-figure", "psi")
    [line] = traces(reloaded(page), "trend")
    [plotted] = result.plot("trend", "shop=a", metric="psi", every="month").data
    psi = row_of(result.held["stability"], segment="month=2026-12, shop=a")["psi"]
    assert (line["x"], line["y"][0]) == (["2026-12", "2027-01"], pytest.approx(psi))
    assert plotted.y == pytest.approx(line["y"])
    page.select_option("#segmentation", "week")
    assert len(names_shown(page)) == 5


@pytest.mark.slow
def test_a_dated_weighted_report_from_spark_shows_its_trend_also_on_paper(
    spark, scores, open_html, tmp_path
):
    model, days = scores.models[0], {"2027-01-01": scores.table[:6_000], "2027-01-02": scores.table}
    given = {"label": "label", "scores": [model], "weight": "weight", "segments": ["device"]}
    aucs = []
    for day, rows in days.items():
        with spark_settings(spark, {"spark.auc.bucketRows": 2_000}):
            result = auc_spark.evaluate(from_arrow(spark, rows), **given, engine="spark")
        result.save(tmp_path / "out", date=day, run_id=f"run {day}")
        aucs.append(roc_auc_score(rows["label"], rows[model], sample_weight=rows["weight"]))
    page = open_html((tmp_path / "out/date=2027-01-02/report.html").read_text(encoding="utf-8"))
    [line] = traces(page, "trend")
    assert (line["x"], line["y"]) == (list(days), pytest.approx(aucs))
    lay_out_for_paper(page)
    assert page.inner_text("#trend-title") == "AUC by date, weighted"
    assert "run 2027-01-02" in page.inner_text("#about")
    assert sticks_out(page, ".scroll td, .chart") == []
