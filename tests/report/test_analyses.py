"""The demo's analyses, from its rows to the page."""

import tomllib

import numpy as np
import pyarrow.compute as pc
import pytest

from benchmarks.demo_data import score_table
from tests.engines import evaluated, row_of, rows_of
from tests.manual import ROOT
from tests.report.support import columns, html_of, link, traces

NOT_OPTIONS = ("input", "output", "gates", "reference_where", "explore")


@pytest.fixture(scope="module")
def evaluate_demo():
    job = tomllib.loads((ROOT / "conf/demo.toml").read_text())
    given = {key: value for key, value in job.items() if key not in NOT_OPTIONS}
    table = score_table(200_000)
    dev, live = (table.filter(pc.field("period") == period) for period in ("dev", "live"))
    reference = evaluated(dev, **given)
    return lambda **more: evaluated(live, **given, reference=reference, **more)


@pytest.fixture(scope="module")
def demo(evaluate_demo):
    return evaluate_demo()


def test_every_finding_is_on_the_page_once_and_the_leading_ones_are_unfolded(open_html, demo):
    page = open_html(html_of(demo))
    headlines = [text[:-1] for text in page.locator("#findings p > b").all_text_contents()]
    assert sorted(headlines) == sorted(finding.headline for finding in demo.findings)
    unfolded = [text[:-1] for text in page.locator("#findings p > b:visible").all_inner_texts()]
    assert unfolded == [finding.headline for finding in demo.report.diagnosis.leading]
    assert len(unfolded) == 6 < len(headlines)
    # Two values are one comparison, which the findings tell for the smaller group.
    assert set(columns(page, "groups-table")["Group"]) == {"age=60 and over\nagainst age=under 60"}


def test_a_segment_shows_its_reliability_bands_and_operating_points(open_html, demo):
    keys = {"model": "gbm_v1", "segment": "country=MX"}
    page = open_html(html_of(demo), link(keys["segment"]))

    bands = sorted(rows_of(demo.held["calibration"], **keys), key=lambda row: row["predicted"])
    shown = next(trace for trace in traces(page, "calibration") if "name" in trace)
    assert shown["x"] == pytest.approx([row["predicted"] for row in bands])
    assert shown["y"] == pytest.approx([row["observed"] for row in bands])
    metrics = row_of(demo.held["metrics"], **keys)
    assert columns(page, "calibration-table")["Model"] == ("gbm_v1", "gbm_v2")
    ratio = columns(page, "calibration-table")["Ratio"][0]
    assert ratio.startswith(f"{metrics['calibration_ratio']:.2f}")

    bars = traces(page, "stability")
    now, before = bars[0]["y"], bars[3]["y"]
    assert before == pytest.approx([0.1] * 10, abs=0.002)
    # The lowest scores are no longer there.
    assert now[0] == 0
    assert now[-1] > 0.2
    assert demo.plot("stability", "country=MX", "gbm_v1").data[0].y == pytest.approx(now)
    stability, table = row_of(demo.held["stability"], **keys), columns(page, "stability-table")
    for heading, name in [("From the mix", "mix_effect"), ("PSI", "psi"), ("Change", "change")]:
        assert float(table[heading][0]) == pytest.approx(stability[name], abs=0.00051)

    page.select_option("#readout-model", label="gbm_v1")
    table = columns(page, "operating-points")
    for rule, label in [
        ("top_count", "▼At most 2,000 flagged"),
        ("reference_precision", "From the reference: Precision at least 50%"),
    ]:
        at = table["Rule"].index(label)
        point = row_of(demo.held["operating_points"], rule=rule, **keys)
        low, high = table["TPR"][at].replace("%", "").split("\n")[1].split("\N{EN DASH}")
        expected = 100 * np.array([point["tpr_low"], point["tpr_high"]])
        assert [float(low), float(high)] == pytest.approx(expected, abs=0.051)
        caught = table["Amount caught"][at].split()[0].replace(",", "")
        assert float(caught) == pytest.approx(point["amount_caught"], abs=0.51)


def test_by_gauc_the_cards_and_the_table_go_by_gauc(open_html, evaluate_demo):
    result = evaluate_demo(primary_metric="gauc")
    page = open_html(html_of(result))
    row = row_of(result.held["metrics"], model="neural", segment="overall")
    card = page.locator(".card").last
    assert card.locator(".auc").inner_text() == f"{row['gauc']:.3f}"
    assert f"{row['gauc_low']:.3f} to {row['gauc_high']:.3f}" in card.inner_text()
    first, second = card.locator(".verdict").all_inner_texts()
    assert first.startswith("▲ Better than gbm_v1 by GAUC")
    assert second.startswith("▼ Worse than gbm_v1 by AUC")
    assert columns(page, "segment-table")["neural"][0].startswith(f"{row['gauc']:.3f}")
