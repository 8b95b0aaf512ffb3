from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from playwright.sync_api import expect
from sklearn.metrics import roc_auc_score

from auc_spark.report import notebook_html
from tests.engines import evaluated
from tests.report.support import html_of, traces


def test_the_first_screen_shows_the_figures_of_the_tables(open_report, rows_of, scores, segment_of):
    page = open_report(date="2027-01-03")

    for card, model in zip(page.locator(".card").all(), scores.models, strict=True):
        [row] = rows_of("metrics", model=model, segment="overall")
        assert card.locator("h2").inner_text() == model
        assert card.locator(".auc").inner_text() == f"{row['auc']:.3f}"
        assert f"95% interval {row['auc_low']:.3f} to {row['auc_high']:.3f}" in card.inner_text()
        gini, low, high = (2 * row[name] - 1 for name in ("auc", "auc_low", "auc_high"))
        assert card.locator(".gini").inner_text() == f"Gini {gini:.3f} ({low:.3f} to {high:.3f})"
        counts = card.locator("dd").all_inner_texts()[:2]
        assert counts == [f"{row['positives']:,}", f"{row['negatives']:,}"]
    challenger = page.locator(".card").last.inner_text()
    [comparison] = rows_of("comparisons", segment="overall")
    assert f"Better than {scores.models[0]} {comparison['difference']:+.4f}" in challenger
    assert "lower score means positive" in challenger
    assert "positive is label = true (33.3%)" in page.inner_text("#run-facts")

    attention = page.locator("#attention li a").all_inner_texts()
    assert attention[0] == segment_of("=1+1")
    assert not any("tiny" in name for name in attention)
    assert "looks inverted" in page.locator("#findings li").first.inner_text()
    first_flagged = page.locator("#attention li").first.bounding_box()
    assert first_flagged["y"] < page.viewport_size["height"]
    for absent in ("#gates", "#detail-trend", "#detail-calibration", "#detail-stability"):
        assert page.locator(absent).count() == 0


def test_the_first_screen_needs_no_script(open_html, result, rows_of, scores):
    without_script = notebook_html(html_of(result)).replace("allow-scripts", "")
    page = open_html(without_script, ready="iframe", may_complain=True).frame_locator("iframe")
    [row] = rows_of("metrics", model=scores.models[0], segment="overall")
    assert page.locator(".auc").first.inner_text() == f"{row['auc']:.3f}"
    assert page.locator("#findings li").first.is_visible()


def test_links_search_and_pictures_work_inside_a_notebook_cell(open_html, result, segment_of):
    page = open_html(result._repr_html_(), ready="iframe")
    cell = page.frame_locator("iframe")
    cell.locator("body[data-ready]").wait_for()
    cell.locator("#attention li a").first.click()
    expect(cell.locator("#detail-name")).to_have_text(segment_of("=1+1"))
    cell.locator("#search").fill("tiny")
    expect(cell.locator("#page-status")).to_contain_text("of 3")
    with page.expect_download() as download:
        cell.locator(".download[data-chart=roc]").click()
    assert download.value.suggested_filename == "roc-place-1-1.png"


def test_a_verdict_on_shared_rows_shows_the_aucs_on_those_rows(open_html):
    """The challenger skips a hard country, so its own AUC is the higher though it is worse."""
    random = np.random.default_rng(0)
    label, hard = np.arange(8_000) % 2 == 0, np.arange(8_000) >= 4_000
    old = np.where(hard, 0.2, 2.2) * label + random.standard_normal(8_000)
    new = np.where(hard, np.nan, 1.6 * label + random.standard_normal(8_000))
    rows = {"y": label, "old": old, "new": new}
    page = open_html(html_of(evaluated(rows, label="y", scores=["old", "new"], baseline="old")))
    own = [float(text) for text in page.locator(".auc").all_inner_texts()]
    assert own[1] > own[0]
    ours, theirs = (roc_auc_score(label[~hard], score[~hard]) for score in (new, old))
    assert "Worse than old" in page.locator(".verdict").last.inner_text()
    for place in (".card:last-child .verdict", "#findings", "#detail-comparisons"):
        assert f"{ours:.3f} against {theirs:.3f}" in page.inner_text(place)
        assert "4,000 rows that both scored" in page.inner_text(place)


def test_an_auditor_finds_the_title_source_time_formulas_and_own_grades(open_html):
    rows = {"y": np.arange(200) % 2, "s": np.arange(200) % 2 + np.arange(200) / 100}
    facts = {"source": {"input": "<b>q1.csv"}, "computed_at": "2027-01-03T09:30:00+01:00"}
    given = {"label": "y", "scores": ["s"]}
    graded = evaluated(rows, **given, title='PD "v4" </style>', grades=[0.8, 0.95, 0.99])
    # Only Spark can run the formulas.
    options = replace(graded.info.options, derive={"band": "age < 30", "z": "a || '<i>'"})
    graded.info = replace(graded.info, options=options, **facts)
    page = open_html(html_of(graded))
    assert page.title() == page.inner_text("h1") == 'PD "v4" </style>'
    for place in ("#run-facts", "#about"):
        assert "<b>q1.csv" in page.inner_text(place)
        assert "2027-01-03 08:30:00 UTC" in page.inner_text(place)
    assert "band = age < 30\nz = a || '<i>'" in page.inner_text("#about")
    assert page.inner_text(".card .tag") == "weak"
    assert "usable from 0.95" in page.inner_text("#about")

    page = open_html(html_of(evaluated(rows, **given, grades=[])))
    assert not any(word in page.inner_text("body") for word in ("usable", "rule of thumb"))


def test_the_page_counts_the_rows_that_a_join_of_labels_matched():
    labels = pa.table({"id": [3, 2, 1, 0, 8, 9], "y": [0, 0, 1, 1, 1, 1]})
    rows = {"id": range(5), "s": [0.9, 0.4, 0.5, 0.1, 0.3]}
    page = html_of(evaluated(rows, label="y", scores=["s"], id="id", label_input=labels))
    assert "labels joined to 4 of the rows" in page
    assert "4 rows matched\n1 did not, and have no label\n2 of its own left over" in page


def test_with_no_labels_yet_the_page_shows_the_scores_against_the_reference(open_html):
    given = {"label": "y", "scores": ["s"]}
    reference = evaluated({"y": np.arange(1_000) % 2, "s": np.arange(1_000) // 500}, **given)
    rows = {"y": pa.nulls(1_000, pa.int64()), "s": np.arange(1_000) // 800}
    page = open_html(html_of(evaluated(rows, **given, reference=reference)))
    assert "no row has a label yet" in page.inner_text("#run-facts")
    psi = 0.3 * np.log(0.8 / 0.5) - 0.3 * np.log(0.2 / 0.5)
    assert f"PSI {psi:.2f} against the reference" in page.inner_text(".card")
    assert traces(page, "stability")[0]["y"] == pytest.approx([0.8, 0.2])


@pytest.mark.parametrize(
    ("labels", "scores", "shown", "finding"),
    [
        ([1, 1, 0, 0], [1.0, 0.0, 0.0, 0.0], "0.750", "has only two values"),
        ([0, 0], [0.1, float("inf")], "\N{EN DASH}", "no overall AUC: no positives"),
    ],
)
def test_a_bare_run_of_a_few_rows_has_a_whole_page(open_html, labels, scores, shown, finding):
    bare = evaluated({"y": labels, "s": scores}, label="y", scores=["s"])
    page = open_html(html_of(bare))
    assert page.inner_text(".auc") == shown
    assert finding in page.locator("#findings li").first.inner_text()
    assert not page.locator("#segments").is_visible()
    assert page.locator("#roc").is_visible() == any(labels)
