"""Protected groups, and slices."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.engines import evaluated
from tests.report.support import columns, html_of, traces


def applicants(seed, penalty):
    """Group b's scores are lower by `penalty`, whatever their class. Group c is tiny."""
    random = np.random.default_rng(seed)
    group = random.choice(["a", "b", "c"], 20_000, p=[0.89, 0.1, 0.01])
    label = random.random(20_000) < 0.3
    score = 1.5 * label + random.standard_normal(20_000) - penalty * (group == "b")
    rows = {"y": label, "s": score, "group": group}
    return rows, evaluated(rows, label="y", scores=["s"], protected=["group"], thresholds=[1])


def test_a_group_that_a_threshold_treats_differently_is_named_and_marked(open_html):
    rows, result = applicants(0, 0.8)
    found = {finding.kind: finding for finding in result.findings}
    for kind in ("unequal_errors", "unequal_selection", "unequal_scores"):
        assert "group=b" in [example.segment for example in found[kind].examples]
    assert "group=c" not in result.report.flagged_segments

    page = open_html(html_of(result))
    assert page.input_value("#groups-threshold") == "Your threshold 1"
    flagged, ours = rows["s"] >= 1, rows["group"] == "b"
    gap = flagged[ours & rows["y"]].mean() - flagged[~ours & rows["y"]].mean()
    table = columns(page, "groups-table")
    assert table["Group"][1] == "group=b"
    assert table["TPR gap"][1] == f"● {100 * gap:.2f} points"
    ratio = flagged[ours].mean() / flagged[~ours].mean()
    assert table["Selection ratio"][1] == f"● {ratio:.2f}\N{MULTIPLICATION SIGN}"
    assert "●" not in table["TPR gap"][2]


@pytest.mark.parametrize("seed", range(5))
def test_groups_that_are_treated_alike_raise_no_finding(seed):
    assert not any("unequal" in finding.kind for finding in applicants(seed, 0)[1].findings)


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
