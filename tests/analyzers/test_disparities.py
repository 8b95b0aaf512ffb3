import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auc_spark import OptionError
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


@settings(max_examples=10)
@given(cases(size=160), st.sampled_from([{}, {"g": "c"}]))
def test_a_group_is_compared_with_the_other_groups_or_with_one(case, reference):
    table, options, sizes = case
    place = table.schema.get_field_index("g")
    table = table.set_column(place, "g", [["a", "b", "c", "b", None] * 32])
    given = {"protected": "g", "thresholds": 0.4, "reference_groups": reference}
    tables = in_process(table, **options, **sizes, bins=4, **given)
    a, group, c = (oracle_rows(table, options, f"g={g}") for g in "abc")
    others = c if reference else a + c
    listed = set(tables["disparities"]["segment"].to_pylist())
    assert listed == ({"g=a", "g=b"} if reference else {"g=a", "g=b", "g=c"})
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
            threshold = oracle.pick(oracle_rows(table, options), "fpr", row["target"]).threshold
        (share, tpr, fpr), (other_share, other_tpr, other_fpr) = (
            rates(group, threshold),
            rates(others, threshold),
        )
        expected = {
            "auc": oracle.auc(group),
            "bpsn_auc": across(others, group),
            "bnsp_auc": across(group, others),
            "selection_ratio": share / other_share if other_share else None,
            "pass_ratio": (1 - share) / (1 - other_share) if other_share < 1 else None,
            "other_auc": oracle.auc(others),
            "compared_with": "g=c" if reference else "the other rows",
            "tpr_gap": tpr - other_tpr,
            "fpr_gap": fpr - other_fpr,
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-11)


def test_a_group_that_is_everyone_has_nothing_to_compare_with():
    table = labelled([3, 1], [2, 0], g=["a"] * 4, w=[0.1, 0.7, 0.3, 0.2])
    tables = in_process(table, label="y", scores="s", weight="w", protected="g", bucket_rows=2)
    found = row_of(tables["disparities"], target=0.1)
    assert [found[name] for name in ("bpsn_auc", "bnsp_auc", "selection_ratio")] == [None] * 3


def decided(**groups):
    """From each group's rows and how many of them are flagged. Those have no label."""
    rows = [(g, 0.9, None, flagged) for g, (_, flagged) in groups.items()]
    rows += [(g, 0.1, y, (n - flagged) // 2) for g, (n, flagged) in groups.items() for y in (0, 1)]
    return pd.DataFrame(rows, columns=["g", "s", "y", "n"])


DECIDED = {"label": "y", "scores": "s", "count": "n", "protected": "g", "thresholds": 0.5}


def at_the_threshold(table, **options):
    return rows_of(in_process(table, **DECIDED | options)["disparities"], rule="threshold")


def test_the_ratios_count_rows_that_have_no_label():
    table = decided(a=(1000, 500), b=(1000, 380), c=(1000, 200))
    found = at_the_threshold(table, reference_groups={"g": "a"})
    assert [row["selection_ratio"] for row in found] == pytest.approx([0.76, 0.4])
    with pytest.raises(OptionError, match="names 'aa', but the groups of 'g' are 'a', 'b', 'c'"):
        at_the_threshold(table, reference_groups={"g": "aa"})
    first, second = at_the_threshold(decided(a=(2000, 80), b=(2000, 40)))
    assert first["pass_ratio"] == pytest.approx(0.9795918367)
    assert [(row["compared_with"], row["judged"]) for row in (first, second)] == [
        ("g=b", True),
        ("g=a", False),
    ]


def test_a_true_or_false_column_is_one_group_and_null_is_none():
    table = decided(yes=(100, 40), no=(100, 20), unknown=(100, 90))
    (found,) = at_the_threshold(
        table.assign(g=table.g.map({"yes": True, "no": False}).astype("boolean"))
    )
    assert (found["segment"], found["judged"], found["selection_ratio"]) == ("g=true", True, 2)


def test_the_intervals_of_a_gap_and_of_a_rate_of_zero():
    # Newcombe's (1998) first example: 56 of 70 against 48 of 80.
    table = counted(a=([14, 56], [100, 0]), b=([32, 48], [80, 20]))
    found, _ = at_the_threshold(table, thresholds=2)
    assert [found["tpr_gap_low"], found["tpr_gap_high"]] == pytest.approx(
        [0.0524, 0.3339], abs=1e-4
    )
    never, _ = at_the_threshold(decided(a=(100, 0), b=(100, 20)))
    assert never["selection_ratio"] == never["selection_ratio_low"] == 0
    assert 0.1 < never["selection_ratio_high"] < 0.3


def test_the_error_across_groups_is_delongs():
    random = np.random.default_rng(0)
    y = random.random(4000) < 0.3
    table = pd.DataFrame(
        {"y": y, "s": random.normal(y), "g": random.choice(["a", "b"], 4000, p=[0.2, 0.8])}
    )
    found = rows_of(in_process(table, label="y", scores="s", protected="g")["disparities"])[0]
    across = in_process(table[(table.g == "a") != table.y], label="y", scores="s")["metrics"]
    assert found["bpsn_auc_se"] == pytest.approx(row_of(across)["auc_se"], rel=0.01)
