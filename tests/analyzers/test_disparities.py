import pytest
from hypothesis import given, settings

from tests import oracle
from tests.analyzers.samples import cases, counted, oracle_rows
from tests.engines import in_process, labelled, row_of, rows_of


def test_bpsn_and_bnsp_of_a_table_of_counts():
    table = counted(
        a=([100, 300, 0], [900, 700, 0]),
        b=([100, 300, 800], [900, 700, 200]),
        c=([50, 30, 40], [50, 70, 60]),
    )
    options = {"label": "y", "scores": "s", "count": "n", "protected": "g", "fpr_targets": []}
    found = in_process(table, **options)["disparities"].to_pydict()
    assert found["bpsn_auc"] == pytest.approx([0.8636363636, 0.5854700855, 0.6111111111])
    assert found["bnsp_auc"] == pytest.approx([0.5656565657, 0.8651685393, 0.6176470588])
    assert found["rule"] == found["tpr_gap"] == [None] * 3


@settings(max_examples=15)
@given(cases(size=120))
def test_a_group_is_compared_with_the_other_rows(case):
    table, options, sizes = case
    tables = in_process(table, **options, **sizes, bins=4, protected="g", thresholds=0.4)
    group, others = (oracle_rows(table, options, f"g={g}") for g in "ba")
    sign = -1 if "lower_is_positive" in options else 1

    def across(positives, negatives):
        rows = [r for r in positives if r.positive] + [r for r in negatives if not r.positive]
        return oracle.auc(rows)

    def rates(rows, threshold):
        _, tp, fp = oracle.point_at(rows, threshold)
        return (
            (tp + fp) / oracle.total(rows),
            tp / oracle.mass(rows, True),
            fp / oracle.mass(rows, False),
        )

    found = rows_of(tables["disparities"], segment="g=b")
    assert [row["rule"] for row in found] == ["overall_fpr"] * 3 + ["threshold"]
    for row in found:
        threshold = sign * 0.4
        if row["rule"] == "overall_fpr":
            threshold = oracle.pick(group + others, "fpr", row["target"]).threshold
        (share, tpr, fpr), (other_share, other_tpr, other_fpr) = (
            rates(group, threshold),
            rates(others, threshold),
        )
        expected = {
            "auc": oracle.auc(group),
            "bpsn_auc": across(others, group),
            "bnsp_auc": across(group, others),
            "selection_ratio": share / other_share if other_share else None,
            "tpr_gap": tpr - other_tpr,
            "fpr_gap": fpr - other_fpr,
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-11)


def test_a_group_that_is_everyone_has_nothing_to_compare_with():
    table = labelled([3, 1], [2, 0], g=["a"] * 4, w=[0.1, 0.7, 0.3, 0.2])
    tables = in_process(table, label="y", scores="s", weight="w", protected="g", bucket_rows=2)
    found = row_of(tables["disparities"], target=0.1)
    assert [found[name] for name in ("bpsn_auc", "bnsp_auc", "selection_ratio")] == [None] * 3
