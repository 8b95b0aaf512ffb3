from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

import auc_spark
from auc_spark.report import render_html

ROWS = 12_000
MODELS = ("<b>old</b> &amp; %{x}", "</script><a href=x>")
# Each place's share of the rows.
PLACES = {
    "</script>": 0.3,
    "<a href=x>": 0.25,
    "=1+1": 0.2,
    "<!-- 北京  {{ 7*7 }} 100%#": 0.15,
    None: 0.097,
    "tiny": 0.001,
    "no fraud": 0.002,
}


@pytest.fixture(scope="session")
def scores():
    """The new model is better, except in `=1+1`, where it is inverted. Its low scores are risky."""
    random = np.random.default_rng(6)
    place = np.repeat(np.array(list(PLACES)), [round(ROWS * share) for share in PLACES.values()])
    label = (np.arange(ROWS) % 3 == 0) & (place != "no fraud")
    old = np.where(place == "tiny", -3.0, 1.0) * label + random.standard_normal(ROWS)
    new = np.where(place == "=1+1", -0.6, 2.6) * label + random.standard_normal(ROWS)
    table = pa.table(
        {
            "label": label,
            "place": pa.array(place, pa.string()),
            "device": np.where(np.arange(ROWS) % 2, "ios", "<img src=x>"),
            "weight": random.uniform(0.5, 2, ROWS),
            "user": np.arange(ROWS) // 4,
            MODELS[0]: old,
            MODELS[1]: -new,
        }
    )
    return SimpleNamespace(table=table, models=MODELS, places=list(PLACES))


@pytest.fixture(scope="session")
def result(spark, scores):
    return auc_spark.evaluate(
        scores.table,
        label="label",
        scores=MODELS,
        baseline=MODELS[0],
        lower_is_positive=[MODELS[1]],
        segments=["place", ["place", "device"]],
    )


@pytest.fixture(scope="session")
def tables(result):
    return {name: result.to_arrow(name) for name in result.held}


@pytest.fixture(scope="module")
def browser():
    # Imported here, because the Spark 3.5 environment runs only tests that need no browser.
    from playwright.sync_api import sync_playwright

    from benchmarks.report import launch_chromium

    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for a module's tests, which records whatever a self-contained page must never do."""
    page, faults = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.set_default_timeout(60_000)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda ask: ask.is_navigation_request() or faults.append(ask.url))
    return page, faults


@pytest.fixture
def open_html(tab, tmp_path):
    page, faults = tab

    def open_html(html, link="", ready="body[data-ready]"):
        path = tmp_path / "report.html"
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri() + link)
        page.wait_for_selector(ready)
        return page

    yield open_html
    found, faults[:] = list(faults), []
    assert found == []


@pytest.fixture
def open_report(open_html, tables, result):
    def open_report(link="", **arguments):
        return open_html(render_html(tables, result.info, **arguments), link)

    return open_report


@pytest.fixture(scope="session")
def cells():
    """The text of a table's body, row by row."""

    def cells(page, table_id):
        read = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
        return page.locator(f"#{table_id} tbody tr").evaluate_all(read)

    return cells


@pytest.fixture(scope="session")
def rows_of(tables):
    def rows_of(name, **keys):
        rows = tables[name].to_pylist()
        return [row for row in rows if all(row[key] == value for key, value in keys.items())]

    return rows_of


@pytest.fixture(scope="session")
def segment_of(rows_of):
    """The name that the tables give to a place."""
    names = {
        row["segment_values"][0][1]: row["segment"]
        for row in rows_of("metrics", segmentation="place")
    }
    return names.__getitem__
