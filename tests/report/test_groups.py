"""Protected groups, and slices."""

import numpy as np
import pytest

from tests.engines import evaluated
from tests.report.support import columns, html_of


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
    assert table["TPR gap"][1] == f"● {100 * gap:.1f} points"
    ratio = flagged[ours].mean() / flagged[~ours].mean()
    assert table["Selection ratio"][1] == f"● {ratio:.2f}\N{MULTIPLICATION SIGN}"
    assert "●" not in table["TPR gap"][2]


@pytest.mark.parametrize("seed", range(5))
def test_groups_that_are_treated_alike_raise_no_finding(seed):
    assert not any("unequal" in finding.kind for finding in applicants(seed, 0)[1].findings)
