import numpy as np
import pyarrow as pa
import pytest
from playwright.sync_api import expect

from auc_spark.report import Report
from tests.engines import evaluated
from tests.report.support import html_of, link, point_at, traces

DATES = [f"2027-01-0{day}" for day in (1, 2, 3, 4, 9)]
TODAY = DATES[3]


@pytest.fixture(scope="module")
def days():
    """On the second date two shops break. The shop `closed` has no rows from the fourth on."""

    def on(day):
        shops = ["a", "b", "c", "d", *["closed"] * (day < 3)]
        shop = np.repeat(shops, 3_000)
        label = np.arange(len(shop)) % 2 == 0
        signal = np.select([shop == "b", shop == "d"], [0.1, 0.8], 1.5) if day == 1 else 1.5
        score = signal * label + np.random.default_rng(day).standard_normal(len(shop))
        return evaluated(
            {"y": label, "s": score, "shop": shop}, label="y", scores=["s"], segments=["shop"]
        )

    results = [on(day) for day in range(len(DATES))]
    metrics = [result.to_arrow("metrics") for result in results]
    dated = [
        t.append_column("date", [[day] * len(t)]) for t, day in zip(metrics, DATES, strict=True)
    ]
    return results, pa.concat_tables(dated[::-1])


def saved(history, segment, column="auc"):
    rows = [row for row in history.to_pylist() if row["segment"] == segment]
    return [
        row[column] for row in sorted(rows, key=lambda row: row["date"]) if row["date"] <= TODAY
    ]


def test_the_trend_shows_earlier_dates_only_and_ends_with_this_run(open_html, days):
    results, history = days
    page = open_html(html_of(results[3], history=history, date=TODAY), link("shop=a"))
    [trend] = traces(page, "trend")
    assert trend["x"] == DATES[:4]
    assert trend["y"] == pytest.approx(saved(history, "shop=a"))
    reach = np.subtract(saved(history, "shop=a", "auc_high"), saved(history, "shop=a"))
    assert trend["error_y"]["array"] == pytest.approx(reach, abs=1e-6)


def test_a_bad_day_leads_to_the_segments_that_fell(open_html, days):
    results, history = days
    page = open_html(html_of(results[3], history=history, date=TODAY))
    page.mouse.click(*point_at(page, "trend", 0, 0.5))
    expect(page.locator("#falls-note")).to_contain_text("No single segment fell")
    page.mouse.click(*point_at(page, "trend", 0, 0.25))
    expect(page.locator("#falls-list a")).to_have_text(["shop=b", "shop=d", "overall"])
    before, after, *_ = saved(history, "shop=b")
    assert f"{before:.3f} → {after:.3f}" in page.inner_text("#falls-list li")
    page.click("#falls-list a")
    assert traces(page, "trend")[0]["y"] == pytest.approx(saved(history, "shop=b"))


def test_a_segment_that_is_absent_today_keeps_its_trend(open_html, days):
    results, history = days
    page = open_html(html_of(results[3], history=history, date=TODAY))
    assert "4 segments" in page.inner_text("#run-facts")
    page.locator("#findings a", has_text="shop=closed").click()
    assert "no rows in this run" in page.inner_text("#detail-notice")
    expected = [*saved(history, "shop=closed"), np.nan]
    assert traces(page, "trend")[0]["y"] == pytest.approx(expected, nan_ok=True)


def test_a_fall_since_the_date_before_is_a_finding_on_that_day_only(days):
    results, history = days

    def falls(day):
        report = Report(results[day].held, results[day].info, history=history, date=DATES[day])
        return [[e.segment for e in f.examples] for f in report.findings if f.kind == "fell"]

    assert (falls(1), falls(2)) == ([[], ["shop=b", "shop=d"]], [])
