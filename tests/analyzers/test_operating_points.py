import math
from statistics import NormalDist

import pandas as pd
import pytest
from hypothesis import given, settings

from auc_spark import InputError
from auc_spark.metrics.rate_error import DECILES
from tests import oracle
from tests.analyzers.samples import cases, oracle_rows, records, table_of
from tests.engines import evaluated, in_process, labelled, row_of, rows_of


def expected_interval(rows, counts, among, classes):
    """The rate and Wilson's interval, for as many rows as its clustered variance is worth."""
    rate, variance = oracle.rate_variance(rows, counts, among)
    masses = [oracle.total([row for row in unit if among(row)]) for unit in oracle.clusters(rows)]
    size = variance * sum(masses) / (rate * (1 - rate)) if 0 < rate < 1 else None
    size = sum(m * m for m in masses) / sum(masses) if size is None else size
    by_class = ([row.weight for row in classes if row.positive == y] for y in (True, False))
    n = float(sum(masses) / max(size, min(sum(each) / len(each) for each in by_class if each)))
    z = NormalDist().inv_cdf(0.975)
    margin = z * math.sqrt(z * z + 4 * n * rate * (1 - rate))
    return [
        float(rate),
        *((2 * n * rate + z * z + side * margin) / (2 * (n + z * z)) for side in (-1, 1)),
    ]


def test_the_interval_of_a_tpr_is_wilsons(public_data):
    table = pd.read_csv(public_data / "asah.csv")
    points = in_process(table, label="outcome", positive="Poor", scores="s100b")["operating_points"]
    found = row_of(points, rule="youden")
    assert [found["tpr_low"], found["tpr_high"]] == pytest.approx([0.4812070109, 0.7641016898])
    assert found["flagged_share"] == 40 / 113


@pytest.mark.parametrize("bucket_rows", [16, 1000])
@pytest.mark.parametrize("more", [{}, {"unit": "u"}, {"weight": "w"}, {"weight": "w", "unit": "u"}])
def test_intervals_follow_the_clustered_variance(more, bucket_rows):
    # Weights that repeat every five scores put each fifth of the weight exactly at a threshold.
    table = table_of(2, 200, digits=15).sort_by("s").drop_columns("w")
    table = table.append_column("w", [[0.5, 1, 8, 1, 2] * 40])
    points = in_process(table, label="y", scores="s", bins=4, bucket_rows=bucket_rows, **more)
    found, rows = (
        row_of(points["operating_points"], rule="top_share", target=0.4),
        oracle_rows(table, more),
    )

    def flagged(row):
        return row.score >= found["threshold"]

    def of_class(y):
        return flagged, lambda row: row.positive == y, [row for row in rows if row.positive == y]

    rates = {
        "tpr": of_class(True),
        "fpr": of_class(False),
        "precision": (lambda row: row.positive, flagged, rows),
    }
    for rate, definition in rates.items():
        ends = [found[f"{rate}{end}"] for end in ("", "_low", "_high")]
        assert ends == pytest.approx(expected_interval(rows, *definition))


@settings(max_examples=15)
@given(cases(size=150))
def test_money_capacity_and_precision_agree_with_the_rows(case):
    table, options, sizes = case
    targets = {"top_counts": [20], "precision_targets": [0.55], "bins": 4}
    points = in_process(table, **options, **sizes, **targets, amount="cash")["operating_points"]
    sign, rows = -1 if "lower_is_positive" in options else 1, oracle_rows(table, options, "g=a")
    cash = [
        (sign * row["s"], row["cash"] * (row["w"] if "weight" in options else 1))
        for row in records(table, options, "g=a")
        if row["y"]
    ]
    for point in rows_of(points, segment="g=a"):
        least = math.inf if point["threshold"] is None else sign * point["threshold"]
        caught = sum(value for score, value in cash if score >= least)
        assert [point["amount_caught"], point["amount_recall"]] == pytest.approx(
            [caught, caught / sum(value for _, value in cash)]
        )
        if point["rule"] in ("top_count", "precision"):
            expected = oracle.pick(rows, point["rule"], point["target"])
            assert (point["tp"], point["fp"]) == (expected.tp, expected.fp)


def test_a_review_budget_counts_the_rows_that_have_no_label():
    table = {"y": [1, 0, None, None, 1, 0, 0, 0], "s": [0.9, 0.8, 0.85, 0.95, 0.3, 0.2, 0.1, 0.4]}
    points = in_process(table, label="y", scores="s", top_counts=2)["operating_points"]
    found = row_of(points, rule="top_count")
    assert [found[name] for name in ("threshold", "tp", "fp", "flagged_unlabelled")] == [
        0.9,
        1,
        0,
        1,
    ]


@settings(max_examples=6)
@given(cases(size=150))
def test_a_references_thresholds_are_applied_to_todays_rows(case):
    table, options, sizes = case
    options |= {"top_counts": [20], "fpr_targets": [0, 0.2], "top_shares": [0.3]}
    earlier = evaluated(table_of(7, 100, shift=0.3), **options | {"top_shares": [0.3, *DECILES]})
    today = in_process(table, **options, **sizes, bins=4, reference=earlier)["operating_points"]
    sign = -1 if "lower_is_positive" in options else 1
    for segment in ("overall", "g=b"):
        rows = oracle_rows(table, options, segment)
        for chosen in rows_of(earlier.held["operating_points"], segment=segment):
            if chosen["rule"] != "top_share" or chosen["target"] == 0.3:
                point = {"rule": f"reference_{chosen['rule']}", "target": chosen["target"]}
                found, threshold = row_of(today, segment=segment, **point), chosen["threshold"]
                _, tp, fp = oracle.point_at(rows, None if threshold is None else sign * threshold)
                assert (found["threshold"], found["tp"], found["fp"]) == (threshold, tp, fp)


def test_thresholds_come_back_as_ratings():
    table = {"y": [0, 0, 1, 1], "s": ["AAA", "A", "A", "B"]}
    options = {"label": "y", "scores": "s", "ratings": ["AAA", "A", "B"], "thresholds": "A"}
    points = in_process(table, **options)["operating_points"]
    found = row_of(points, rule="threshold")
    assert (found["threshold_rating"], found["tp"], found["fp"]) == ("A", 2, 1)
    assert row_of(points, rule="fpr", target=0.1)["threshold_rating"] == "B"


def test_only_a_positive_needs_an_amount():
    options = {"label": "y", "scores": "s", "amount": "cash", "thresholds": 2}
    points = in_process(labelled([3, 1], [2], cash=[30, 10, None]), **options)["operating_points"]
    assert row_of(points, rule="threshold")["amount_recall"] == 0.75
    with pytest.raises(InputError, match="no finite amount in column 'cash'"):
        in_process(labelled([3, 1], [2], cash=[30, None, 5]), **options)


def test_the_error_of_a_gauc_weighs_units_by_their_size():
    table = labelled([4, 3, 1, 0], [2, 1, 1, 1], u=[1, 1, 2, 3, 1, 1, 2, 3])
    found = row_of(in_process(table, label="y", scores="s", unit="u")["metrics"])
    assert [found["gauc"], found["gauc_se"]] == pytest.approx([0.625, 0.3013640863])
