from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

from tests import engines
from tests.engines import evaluated
from tests.report.support import html_of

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
def result(scores):
    return evaluated(
        scores.table,
        label="label",
        scores=MODELS,
        baseline=MODELS[0],
        lower_is_positive=[MODELS[1]],
        segments=["place", ["place", "device"]],
        cost_fn=20,
    )


@pytest.fixture(scope="session")
def tables(result):
    return result.held


@pytest.fixture(scope="session")
def stores():
    """2,000 stores of 160 rows, and a few cities. Every eighth store and two more rank poorly."""
    random = np.random.default_rng(3)
    store = np.repeat(np.arange(2_000), 160)
    label = np.arange(len(store)) % 2 == 0
    poor = (store % 8 == 7) | (store < 2)
    cities = np.array(["São Paulo", "Porto", "Łódź", "Côte d\N{RIGHT SINGLE QUOTATION MARK}Ivoire"])
    table = {
        "label": label,
        "store": store.astype(str),
        "city": cities[store // 500],
        "s": (np.where(poor, 0.0, 2.5) * label + random.standard_normal(len(store))).round(1),
    }
    return evaluated(table, label="label", scores=["s"], segments=["store", "city"], bins=4)


@pytest.fixture(
    scope="module", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)]
)
def browser(request):
    # Imported here, because the Spark 3.5 environment runs only tests that need no browser.
    from playwright.sync_api import sync_playwright

    from benchmarks import report

    with sync_playwright() as playwright:
        browser = getattr(report, f"launch_{request.param}")(playwright)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for a module's tests, which records whatever a self-contained page must never do."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(30_000)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    in_the_page = ("file:", "about:", "data:", "blob:")
    page.on("request", lambda ask: ask.url.startswith(in_the_page) or faults.append(ask.url))
    return page, faults


@pytest.fixture
def open_html(tab, tmp_path):
    page, faults = tab

    def open_html(html, link="", ready="body[data-ready]", may_complain=False):
        page.set_viewport_size({"width": 1400, "height": 900})
        path = tmp_path / f"report-{len(list(tmp_path.iterdir()))}.html"
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri() + link)
        page.wait_for_selector(ready)
        if may_complain:
            faults.clear()
        return page

    yield open_html
    found, faults[:] = list(faults), []
    assert found == []


@pytest.fixture
def open_report(open_html, result):
    def open_report(link="", **arguments):
        return open_html(html_of(result, **arguments), link)

    return open_report


@pytest.fixture(scope="session")
def rows_of(tables):
    return lambda name, **keys: engines.rows_of(tables[name], **keys)


@pytest.fixture(scope="session")
def segment_of(rows_of):
    """The name that the tables give to a place."""
    names = {
        row["segment_values"][0][1]: row["segment"]
        for row in rows_of("metrics", segmentation="place")
    }
    return names.__getitem__
