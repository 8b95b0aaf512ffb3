"""Protected groups, and slices."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.engines import evaluated, row_of
from tests.report.support import columns, html_of, lay_out_for_paper, sticks_out, traces


def applicants():
    """Group b's scores are lower, whatever their class. Group c is tiny."""
    random = np.random.default_rng(0)
    group = random.choice(["a", "b", "c"], 20_000, p=[0.89, 0.1, 0.01])
    label = random.random(20_000) < 0.3
    score = 1.5 * label + random.standard_normal(20_000) - 0.8 * (group == "b")
    rows = {"y": label, "s": score, "group": group}
    return rows, evaluated(rows, label="y", scores=["s"], protected=["group"], thresholds=[1])


def test_a_group_that_a_threshold_treats_differently_is_named_and_marked(open_html):
    rows, result = applicants()
    page = open_html(html_of(result))
    assert page.input_value("#groups-threshold") == "Your threshold 1"
    flagged, ours = rows["s"] >= 1, rows["group"] == "b"
    gap = flagged[ours & rows["y"]].mean() - flagged[~ours & rows["y"]].mean()
    table = columns(page, "groups-table")
    assert table["Group"][1] == "group=b\nagainst the other rows"
    assert table["TPR gap, points"][1].startswith(f"● {100 * gap:.2f}\n")
    ratio = flagged[ours].mean() / flagged[~ours].mean()
    shown, interval = table["Selection ratio"][1].replace("\N{MULTIPLICATION SIGN}", "").split("\n")
    saved = row_of(result.held["disparities"], segment="group=b", rule="threshold")
    assert shown == f"● {ratio:.2f}"
    assert interval == "{selection_ratio_low:.2f}\N{EN DASH}{selection_ratio_high:.2f}".format_map(
        saved
    )
    passed = (~flagged[ours]).mean() / (~flagged[~ours]).mean()
    assert f"{passed:.3f}" in table["Pass ratio"][1]
    assert table["TPR gap, points"][2][0] not in "●✓"

    thresholds = page.locator("#groups-threshold option").all_inner_texts()
    lay_out_for_paper(page)
    assert page.locator("#groups-on-paper h3").all_inner_texts() == thresholds
    assert page.locator("#groups tbody tr:visible").count() == len(result.held["disparities"]) == 12
    assert sticks_out(page, "#groups-on-paper td") == []


def searched(planted):
    random = np.random.default_rng(2)
    rows = {f"f{at}": random.standard_normal(40_000) for at in range(4)}
    label, blind = random.random(40_000) < 0.3, planted & (rows["f1"] > 0.5) & (rows["f2"] < 0)
    shown = np.where(blind, random.random(40_000) < 0.3, label)
    rows |= {"y": label, "s": 2 * shown + random.standard_normal(40_000)}
    rows["f_id"] = np.char.add("row ", np.arange(40_000).astype(str))
    return evaluated(rows, label="y", scores=["s"], explore=["f*"])


def test_a_weak_slice_leads_to_its_curves_like_a_segment(open_html):
    result = searched(planted=True)
    worst = result.to_arrow("slices").to_pylist()[0]
    [finding] = [finding for finding in result.findings if finding.kind == "weak_slice"]
    assert finding.examples[0].segment == worst["condition"]
    flat = result.flat_metrics()
    assert flat["s/auc"] > 0.8
    assert worst["auc"] in [value for key, value in flat.items() if key.startswith("s/slice/")]

    page = open_html(html_of(result))
    assert "Not searched: f_id" in page.inner_text("#slices")
    assert columns(page, "slice-table")["AUC"][0] == f"{worst['auc']:.3f}"
    page.locator("#slice-table .copy").first.click()
    page.focus("#search")
    page.keyboard.press("Control+V")
    assert page.input_value("#search") == worst["condition"]
    page.click("#attention li a")
    expect(page.locator("#detail-name")).to_have_text(worst["condition"])
    curve = traces(page, "roc")[1]
    assert np.trapezoid(curve["y"], curve["x"]) == pytest.approx(worst["auc"], abs=0.005)


def test_the_unluckiest_slice_of_a_healthy_model_is_not_flagged():
    result = searched(planted=False)
    assert result.report.flagged_segments == []
    assert "no_weak_slice" in [finding.kind for finding in result.findings]
