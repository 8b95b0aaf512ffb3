import pytest
from hypothesis import given, settings

from tests import oracle
from tests.analyzers.samples import cases, counted, oracle_rows
from tests.engines import in_process, row_of


def test_a_narrow_a_fine_and_a_weak_segment():
    table = counted(
        a=([100, 300, 0], [900, 700, 0]),
        b=([100, 300, 800], [900, 700, 200]),
        c=([50, 30, 40], [50, 70, 60]),
    )
    metrics = in_process(table, label="y", scores="s", count="n", segments="g")["metrics"]
    assert metrics["auc"].to_pylist() == pytest.approx(
        [0.7726711706, 0.65625, 0.8240740741, 0.4537037037], abs=1e-10
    )
    assert metrics["expected_auc"].to_pylist() == pytest.approx(
        [0.7726711706, 0.6365690033, 0.7999048909, 0.7999048909], abs=1e-10
    )
    overall_rates = [250 / 2100, 630 / 2100, 840 / 1100]
    assert metrics["expected_positive_rate"][1].as_py() == pytest.approx(sum(overall_rates[:2]) / 2)


@settings(max_examples=6)
@given(cases())
def test_a_hundred_bands_agree_with_the_oracle_however_the_curve_is_thinned(case):
    table, options, sizes = case
    metrics = in_process(table, **options, **sizes, bins=4)["metrics"]
    expected = oracle.expected_auc(oracle_rows(table, options, "g=b"), oracle_rows(table, options))
    assert row_of(metrics, segment="g=b")["expected_auc"] == pytest.approx(float(expected))
