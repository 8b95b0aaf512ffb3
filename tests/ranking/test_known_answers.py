"""Small inputs whose answers are known from textbooks or in closed form."""

import math
from decimal import Decimal
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest

from auc_spark import InputError, LimitError, OptionError
from tests.engines import in_process, labelled, row_of, rows_of


def tables_of(table, **options):
    return in_process(table, **{"label": "y", "scores": "s", "bucket_rows": 2} | options)


def overall(table, **options):
    return row_of(tables_of(table, **options)["metrics"], segment="overall")


@pytest.mark.parametrize(
    ("positives", "negatives", "rank_sum", "concordant", "tied", "auc"),
    [
        ([0.35, 0.8], [0.1, 0.4], "6", 3, 0, 0.75),
        ([0.4, 0.8], [0.1, 0.4], "6.5", 3, 1, 0.875),
        ([0.8, 0.7, 0.5, 0.5], [0.5, 0.5, 0.3], "20", 8, 4, 10 / 12),
        ([0.8, 0.5], [0.6, 0.7, 0.4], "7", 4, 0, 2 / 3),
        ([41, 43], [40, 42], "6", 3, 0, 0.75),
        ([0.30000000000000004], [0.3], "2", 1, 0, 1),
        ([0.0, 5e-324], [-0.0, -5e-324], "6.5", 3, 1, 0.875),
        ([math.inf, -math.inf], [math.inf, 0], "4.5", 1, 1, 0.375),
    ],
)
def test_rank_sum_pairs_and_auc(positives, negatives, rank_sum, concordant, tied, auc):
    found = overall(labelled(positives, negatives))
    assert found["rank_sum"] == Decimal(rank_sum)
    assert (found["concordant_pairs"], found["tied_pairs"], found["auc"]) == (concordant, tied, auc)


def test_ties_give_one_auc_in_any_row_order():
    rows = [(1, 0.7), (1, 0.4), (1, 0.4), (0, 0.4), (0, 0.4), (0, 0.1)]
    for order in sorted(set(permutations(rows)))[::12]:
        labels, scores = zip(*order, strict=True)
        assert overall({"y": labels, "s": scores}, partitions=2)["auc"] == 7 / 9


def test_one_score_for_all_is_chance():
    found = overall(labelled([0.3], [0.3] * 3))
    assert (found["auc"], found["average_precision"]) == (0.5, 0.25)


def test_a_hundred_thousand_alternating_rows_do_not_overflow():
    i = np.arange(100_000)
    found = overall({"y": i % 2, "s": i}, bucket_rows=9000)
    assert found["auc"] == 0.50001
    assert found["auc_se"] ** 2 == pytest.approx(3.3334e-6, rel=1e-9)


def test_a_one_class_segment_keeps_its_row_and_says_why():
    table = labelled([0.9], [0.1, 0.2, 0.6], g=["a", "a", "b", "b"])
    metrics = tables_of(table, segments="g")["metrics"]
    assert row_of(metrics, segment="g=a")["auc"] == 1
    lone = row_of(metrics, segment="g=b")
    assert (lone["auc"], lone["undefined_reason"], lone["negatives"]) == (None, "no positives", 2)


def test_gauc_skips_and_counts_a_one_class_unit():
    table = labelled([0.9, 0.3], [0.1, 0.2, 0.7, 0.4, 0.6], u=[1, 2, 1, 1, 2, 3, 3])
    found = overall(table, unit="u")
    assert (found["gauc"], found["gauc_unweighted"]) == (0.6, 0.5)
    assert (found["units"], found["units_skipped"]) == (2, 1)


def test_the_curve_is_the_same_for_any_partitioning():
    i = np.arange(10_000)
    runs = [
        tables_of({"y": i % 2, "s": i}, partitions=partitions, bucket_rows=bucket_rows)
        for partitions, bucket_rows in [(1, 10**6), (3, 1000), (50, 150)]
    ]
    for run in runs:
        assert run["metrics"]["auc"].to_pylist() == [0.5001]
        assert run["curves"].equals(runs[0]["curves"])


def test_partitions_are_ranked_together_and_not_averaged():
    assert overall({"y": [1, 0, 1, 0], "s": [0.2, 0.1, 0.9, 0.8]}, partitions=2)["auc"] == 0.75


def test_the_interval_is_clipped_to_one():
    found = overall(labelled([3, 5, 6], [1, 2, 4]))
    assert (found["auc"], found["auc_high"]) == (8 / 9, 1)
    assert found["auc_low"] == pytest.approx(0.580910, abs=1e-6)


@pytest.mark.parametrize(("positives", "auc"), [([0.6], 2 / 3), ([0.9, 0.95], 1)])
def test_there_is_no_interval_for_one_positive_or_no_variance(positives, auc):
    found = overall(labelled(positives, [0.2, 0.4, 0.8]))
    assert (found["auc"], found["auc_se"], found["auc_low"]) == (auc, None, None)


@pytest.mark.parametrize(
    "labels",
    [[1, 1, 0, 0], [1, 1, -1, -1], [True, True, False, False], ["TRUE", "1.0", "false", "0"]],
)
def test_direction_is_never_guessed(labels):
    table = {"y": labels, "s": [0.2, 0.6, 0.4, 0.8]}
    assert overall(table)["auc"] == 0.25
    assert overall(table, lower_is_positive="s")["auc"] == 0.75


def test_other_labels_need_positive():
    table = {"y": ["fraud", "Fraud", "ok", "ok"], "s": [0.9, 0.7, 0.2, 0.4]}
    assert overall(table, positive="fraud")["auc"] == 1
    with pytest.raises(InputError, match=r"'fraud', 'ok'.*`positive`"):
        overall({"y": ["fraud", "ok"], "s": [1, 0]})
    with pytest.raises(InputError, match="`positive` is 'frd'"):
        overall(table, positive="frd")


def test_a_third_label_is_refused_though_no_task_sees_all_three():
    with pytest.raises(InputError, match="'-1', '0', '1'"):
        overall({"y": [1, 0, 1, -1], "s": [1, 2, 3, 4]}, partitions=2)


def test_missing_scores_are_counted():
    found = overall(labelled([0.9, 0.3, math.nan], [0.5, 0.1, None]))
    assert (found["auc"], found["missing_score"], found["rows"]) == (0.75, 2, 4)


def test_a_model_with_no_usable_row_is_refused():
    with pytest.raises(InputError, match="'s' has no usable row: 2 with no score"):
        overall(labelled([None], [math.nan]))


def test_partial_auc_cuts_a_tie():
    found = overall(labelled([0.9, 0.5], [0.5, 0.1]), max_fpr=0.25)
    assert found["partial_auc"] == pytest.approx(11 / 14)


@pytest.mark.parametrize("scale", [1, 1e-250, 1e250])
def test_a_zero_weight_leaves_its_row_out_at_any_scale(scale):
    table = labelled([0.8, 0.3], [0.9, 0.5, 0.1], w=np.array([2.0, 1, 0, 1, 3]) * scale)
    tables = tables_of(table, weight="w")
    found = row_of(tables["metrics"])
    assert [found["auc"], found["average_precision"]] == pytest.approx([11 / 12] * 2)
    # The terms of the variance are +-1/18 for the positives and +-1/16 for the negatives.
    assert found["auc_se"] == pytest.approx(math.sqrt(4 / 18**2 + 4 / 16**2))
    assert (found["zero_weight"], found["positive_weight"]) == (1, pytest.approx(3 * scale))
    assert tables["curves"]["threshold"].to_pylist() == [None, 0.8, 0.5, 0.3, 0.1]


@pytest.mark.parametrize(
    ("option", "value"),
    [("weight", v) for v in (-1.0, math.inf, None)] + [("count", v) for v in (-1.0, 1.5, None)],
)
def test_a_bad_weight_or_count_is_refused(option, value):
    with pytest.raises(InputError, match="The column 'x' holds"):
        overall(labelled([1], [0], x=[1.0, value]), **{option: "x"})


def test_clicks_and_impressions_equal_the_expanded_table():
    grouped = {"s": [0.1, 0.5, 0.9, 0.7], "shown": [5, 4, 3, 0], "clicks": [1, 2, 3, 0]}
    expanded = labelled([0.1, 0.5, 0.5, 0.9, 0.9, 0.9], [0.1] * 4 + [0.5] * 2)
    ours = tables_of(grouped, label=None, count="shown", positive_count="clicks")
    for name, table in tables_of(expanded).items():
        for found, expected in zip(ours[name].to_pylist(), table.to_pylist(), strict=True):
            assert found.pop("segment_values", None) == expected.pop("segment_values", None)
            assert found == pytest.approx(expected)
    with pytest.raises(InputError, match="'clicks' holds 6"):
        overall(grouped | {"clicks": [6] * 4}, label=None, count="shown", positive_count="clicks")


@pytest.mark.parametrize("bucket_rows", [2, 1000])
def test_pair_counts_far_past_64_bits_are_exact(bucket_rows):
    copies = [10**14 + 7 * i + 1 for i in range(40)]
    labels, scores = [i % 2 for i in range(40)], [i // 3 for i in range(40)]
    rows = list(zip(labels, scores, copies, strict=True))
    pairs = [(p * n, high - low) for y, high, p in rows if y for z, low, n in rows if not z]
    concordant = sum(count for count, lead in pairs if lead > 0)
    tied = sum(count for count, lead in pairs if lead == 0)
    found = overall({"y": labels, "s": scores, "n": copies}, count="n", bucket_rows=bucket_rows)
    m = sum(copies[1::2])
    assert concordant > 2**100
    assert (found["concordant_pairs"], found["tied_pairs"]) == (concordant, tied)
    assert Fraction(found["rank_sum"]) == concordant + Fraction(tied + m * (m + 1), 2)
    assert found["auc"] == (2 * concordant + tied) / (2 * sum(count for count, _ in pairs))


def test_counts_past_the_limit_are_refused():
    with pytest.raises(LimitError, match=r"2\^53"):
        overall(labelled([1], [0], n=[2**52, 2**52]), count="n", partitions=2)


def test_rounding_does_not_decide_a_share():
    i = np.arange(100)
    for weights in ({}, {"weight": "w"}):
        table = {"y": i % 2, "s": i, "w": np.full(100, 0.1)}
        tables = tables_of(table, top_shares=0.55, bucket_rows=16, **weights)
        assert row_of(tables["operating_points"], rule="top_share")["threshold"] == 45


def test_a_long_table_gives_each_model_its_own_rows():
    table = labelled([0.35, 0.8, 1], [0.1, 0.4, 2], m=["a", "a", "b", "a", "a", "b"])
    metrics = tables_of(table, model="m")["metrics"]
    assert [(row["model"], row["rows"], row["auc"]) for row in rows_of(metrics)] == [
        ("a", 4, 0.75),
        ("b", 2, 0),
    ]
    with pytest.raises(OptionError, match="`baseline` names 'c', but the models are 'a', 'b'"):
        tables_of(table, model="m", baseline="c", paired=False)


def test_identical_rankings_are_no_different():
    table = labelled([3, 5, 6], [1, 2, 4], t=[30, 50, 60, 10, 20, 40])
    found = row_of(tables_of(table, scores=["s", "t"], baseline="s")["comparisons"])
    assert (found["z"], found["p_value"], found["dominance"]) == (0, 1, "indistinct")


def test_a_model_that_wins_overall_but_loses_in_every_segment_is_flagged():
    table = {
        "y": [1, 1, 1, 0, 1, 0, 0, 0],
        "g": ["rich"] * 4 + ["poor"] * 4,
        "within": [4, 3, 2, 1, 14, 13, 12, 11],
        "across": [11, 12, 13, 14, 1, 2, 3, 4],
    }
    tables = tables_of(table, scores=["within", "across"], baseline="within", segments="g")
    assert [row["auc"] for row in rows_of(tables["metrics"], segment="overall")] == [7 / 16, 9 / 16]
    found = row_of(tables["breakdown"], model="across")
    assert (found["within_auc"], found["within_pair_share"], found["reversal"]) == (0, 6 / 16, True)
    assert row_of(tables["breakdown"], model="within")["reversal"] is None


def test_no_two_segments_share_a_name():
    values = [None, "null", "", "a, h=b", 'a"', "overall", "a"]
    table = {"y": [1] * 7, "s": [1] * 7, "g": values, "h": ["b"] * 7, "overall": [1] * 7}
    metrics = tables_of(table, segments=["g", ["g", "h"], "overall"])["metrics"]
    assert len(set(metrics["segment"].to_pylist())) == len(metrics) == 16
    assert len(set(metrics["segmentation"].to_pylist())) == 4
    assert row_of(metrics, segment="g=null")["segment_values"] == [("g", None)]
    assert row_of(metrics, segment='g="null"')["segment_values"] == [("g", "null")]
    assert row_of(metrics, segment="g=a, h=b")["segmentation"] == "g,h"


def test_an_immature_row_is_unlabelled_but_not_missing_its_label():
    table = {"y": [1, 0, None, 1, None], "s": [0.9, 0.1, 0.5, 0.8, 0.7]}
    table["at"] = ["2027-01-01"] * 3 + ["2027-01-09"] * 2
    tables = tables_of(table, time="at", label_delay="7d", as_of="2027-01-10", thresholds=0.6)
    found = row_of(tables["metrics"])
    assert [found[n] for n in ("rows", "missing_label", "immature", "scored_rows")] == [2, 1, 2, 5]
    assert row_of(tables["operating_points"], rule="threshold")["flagged_unlabelled"] == 2
