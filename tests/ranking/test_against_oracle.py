"""Random small tables, cut into many buckets, against the brute-force oracle."""

import math
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests import oracle
from tests.engines import in_process, in_spark, row_of, rows_of

SCORES = [-math.inf, -2.5, -0.0, 0.0, 0.1, 0.3, 0.30000000000000004, 7.0, 1e300, math.inf]
TARGETS = {
    "fpr_targets": [0, 0.2, 0.5],
    "tpr_targets": [0, 0.55, 1],
    "top_shares": [0.1, 0.5, 0.55, 1],
    "thresholds": [0.3, -1],
    "top_counts": [1, 7],
    "precision_targets": [0.3, 0.75],
    "cost_fp": 0.1,
    "cost_fn": 0.3,
    "max_fpr": 0.3,
}


@st.composite
def cases(draw, least_rows=2):
    random = draw(st.randoms(use_true_random=True))
    size = random.randint(least_rows, 45)

    def column(values):
        return [random.choice(values) for _ in range(size)]

    def scores():
        pool = random.choice([SCORES, [0.5] * 9 + [0.1, 0.9], range(12), range(1000)])
        missing = random.choice([[], [None, math.nan]])
        return pa.array([0.5, *column([*pool, *missing])[1:]], pa.float64())

    table = {
        "y": [1, *column(random.choice([[0, 1], [0, 0, 0, 1, 1, None], [0, 1, None, None]]))[1:]],
        "a": scores(),
        "b": scores(),
        "g": pa.array(column(["x", "x", "y", None]), pa.string()),
        "h": column([1, 2]),
        "w": [1.0, *column([0.0, 0.1, 0.1, 0.3, 1.0, 25.0])[1:]],
        "n": [1, *column([0, 1, 1, 2, 3])[1:]],
        "u": pa.array(column(random.choice([[1, 2, 3, None], [-7] * 9 + [*range(6)]])), pa.int64()),
    }
    optional = {
        "weight": "w",
        "count": "n",
        "unit": "u",
        "baseline": "a",
        "paired": False,
        "lower_is_positive": ["b"],
        "bins": 3,
    }
    options = {name: value for name, value in optional.items() if random.random() < 0.5}
    if "baseline" in options and random.random() < 0.5:
        options.pop("paired", None)
    segments = random.choice([["g", "gh"], ["g", "h"], ["hg", "g", "gh"], ["gh", "h", "g"]])
    options |= TARGETS | {"label": "y", "scores": ["a", "b"], "segments": [*map(list, segments)]}
    tuning = {
        "partitions": random.choice([1, 2, 5]),
        "bucket_rows": random.choice([2, 5, 12, 20, 1000]),
        "fanout": random.choice([3, 2048]),
    }
    return pa.table(table), options, tuning


@settings(max_examples=60)
@given(cases())
def test_every_table_agrees_with_the_oracle(case):
    table, options, tuning = case
    check(in_process(table, **options, **tuning), table, options)


@pytest.mark.core
@settings(max_examples=6, phases=[Phase.generate])
@given(cases(least_rows=30))
def test_every_table_agrees_with_the_oracle_in_spark(spark, case):
    table, options, tuning = case
    tuning["bucket_rows"] = min(tuning["bucket_rows"], 12)
    check(in_spark(spark, table, **options, **tuning), table, options)


def close(value):
    return None if value is None else pytest.approx(float(value), abs=1e-11)


def sign_of(model, options):
    return -1 if model in options.get("lower_is_positive", ()) else 1


def expanded(table, options, values):
    def matches(row):
        return all(value == (None if row[k] is None else str(row[k])) for k, value in values)

    copies = [
        row for row in table.to_pylist() for _ in range(row["n"] if "count" in options else 1)
    ]
    return [row for row in copies if matches(row)]


def has_score(row, model):
    return row[model] is not None and not math.isnan(row[model])


def usable(rows, model, options, also=None):
    return [
        oracle.Row(
            sign_of(model, options) * row[model],
            row["y"] == 1,
            oracle.exact(row["w"]) if "weight" in options else Fraction(1),
            row["u"] if "unit" in options else None,
        )
        for row in rows
        if row["y"] is not None and has_score(row, model) and has_score(row, also or model)
        if row["w"] or "weight" not in options
    ]


def unlabelled(rows, model, options):
    return usable([row | {"y": 0} for row in rows if row["y"] is None], model, options)


def check(tables, table, options):
    everything = expanded(table, options, [])
    segments = sum(
        len({tuple(row[column] for column in cross) for row in everything})
        for cross in [[], *options["segments"]]
    )
    assert len(tables["metrics"]) == 2 * segments
    for found in tables["metrics"].to_pylist():
        model, key = found["model"], {"model": found["model"], "segment": found["segment"]}
        source = expanded(table, options, found["segment_values"])
        rows = usable(source, model, options)
        check_metrics(found, source, rows, options)
        sign = sign_of(model, options)
        overall = usable(everything, model, options)
        assert found["expected_auc"] == close(oracle.expected_auc(rows, overall) if rows else None)
        check_points(rows_of(tables["operating_points"], **key), source, everything, model, options)
        parts = [rows_of(tables[name], **key) for name in ("curves", "gains", "cost_curves")]
        if oracle.is_defined(rows):
            check_curve(parts[0], rows, sign, options.get("bins", 200))
            check_gains(parts[1], rows, sign)
            check_costs(parts[2], rows, sign)
        else:
            assert parts == [[], [], []]
        if "baseline" in options and model == "b":
            check_comparison(row_of(tables["comparisons"], **key), source, options)
    check_breakdown(tables["breakdown"], everything, options)


def check_metrics(found, source, rows, options):
    model, defined = found["model"], oracle.is_defined(rows)
    labelled = [row for row in source if row["y"] is not None]
    variance = oracle.variance(rows)
    expected = {
        "rows": len(rows),
        "scored_rows": len(rows + unlabelled(source, model, options)),
        "positives": sum(row.positive for row in rows),
        "missing_label": len(source) - len(labelled),
        "missing_score": sum(not has_score(row, model) for row in labelled),
        "unscored_positives": sum(row["y"] for row in labelled if not has_score(row, model)),
        "positive_rate": close(oracle.mass(rows, True) / oracle.total(rows) if rows else None),
        "auc": close(oracle.auc(rows)),
        "auc_se": close(math.sqrt(variance) if variance else None),
        "ks": close(oracle.ks(rows) if defined else None),
        "average_precision": close(oracle.average_precision(rows) if defined else None),
        "partial_auc": close(oracle.partial_auc(rows, 0.3) if defined else None),
    }
    if "weight" in options:
        expected["positive_weight"] = close(oracle.mass(rows, True))
        expected["zero_weight"] = sum(has_score(r, model) and not r["w"] for r in labelled)
        expected["rank_sum"] = None
    else:
        names = ("rank_sum", "concordant_pairs", "tied_pairs")
        expected |= {
            n: Decimal(float(x)) for n, x in zip(names, oracle.pair_counts(rows), strict=False)
        }
        expected["auc"] = float(oracle.auc(rows)) if defined else None
    if "unit" in options:
        names = ("gauc", "gauc_unweighted", "units", "units_skipped")
        expected |= {
            name: close(value) for name, value in zip(names, oracle.gauc(rows), strict=False)
        }
        spread = oracle.gauc_variance(rows)
        expected["gauc_se"] = close(math.sqrt(spread) if spread else None)
        expected["missing_unit"] = sum(row.unit is None for row in rows)
    assert {name: found[name] for name in expected} == expected
    assert (found["undefined_reason"] is None) == defined


def as_point(row, sign):
    threshold = None if row["threshold"] is None else sign * row["threshold"]
    return threshold, close(row["tp"]), close(row["fp"])


def floats(point):
    return point.threshold, float(point.tp), float(point.fp)


def check_points(found, source, everything, model, options):
    rows, overall = (usable(each, model, options) for each in (source, everything))
    waiting, all_waiting = (unlabelled(each, model, options) for each in (source, everything))
    expected, sign = {}, sign_of(model, options)
    if oracle.is_defined(rows):
        for rule in ("youden", "max_f1", "min_cost"):
            expected[rule, None] = oracle.pick(rows, rule, cost_fp=0.1, cost_fn=0.3)
        for rule in ("fpr", "tpr", "precision"):
            expected |= {(rule, t): oracle.pick(rows, rule, t) for t in options[f"{rule}_targets"]}
    if rows:
        expected |= {
            ("top_share", t): oracle.pick(rows, "top_share", t) for t in TARGETS["top_shares"]
        }
    if rows or waiting:
        for target in TARGETS["top_counts"]:
            expected["top_count", target] = oracle.top_count(rows, waiting, target)
            threshold = oracle.top_count(overall, all_waiting, target).threshold
            expected["overall_top_count", target] = oracle.point_at(rows, threshold)
        expected |= {
            ("threshold", t): oracle.point_at(rows, sign * t) for t in TARGETS["thresholds"]
        }
        for target in options["fpr_targets"] if oracle.is_defined(overall) else ():
            threshold = oracle.pick(overall, "fpr", target).threshold
            expected["overall_fpr", target] = oracle.point_at(rows, threshold)
    assert {(row["rule"], row["target"]): as_point(row, sign) for row in found} == {
        key: floats(point) for key, point in expected.items()
    }
    for row in found:
        flagged = oracle.point_at(waiting, as_point(row, sign)[0])
        assert row["flagged_unlabelled"] == close(flagged.fp)


def check_curve(found, rows, sign, bins):
    exact = [floats(point) for point in oracle.curve(rows)]
    points = [as_point(row, sign) for row in found]
    assert points == [point for point in exact if point in points]
    assert points == exact if len(exact) <= bins + 1 else len(points) <= 4 * bins
    assert [(row["fpr"], row["tpr"]) for row in (found[0], found[-1])] == [(0, 0), (1, 1)]
    area = sum((b["fpr"] - a["fpr"]) * (a["tpr"] + b["tpr"]) / 2 for a, b in pairwise(found))
    assert abs(area - oracle.auc(rows)) <= 1 / bins


def check_gains(found, rows, sign):
    ends = dict.fromkeys(oracle.pick(rows, "top_share", share) for share in TARGETS["top_shares"])
    assert [sign * band["score_to"] for band in found] == [end.threshold for end in ends]
    for band in found:
        inside = [
            r for r in rows if sign * band["score_to"] <= r.score <= sign * band["score_from"]
        ]
        assert sign * band["score_from"] == max(row.score for row in inside)
        assert band["positives"] == close(oracle.mass(inside, True))
        assert band["rows"] == close(sum(row.weight for row in inside))
    assert sum(band["share"] for band in found) == close(1)


def check_costs(found, rows, sign):
    assert (found[0]["probability_cost"], found[-1]["probability_cost"]) == (0, 1)
    for a, b in pairwise(found):
        # The envelope is concave, so a chord that meets it at three points lies on it.
        x0, x1 = a["probability_cost"], b["probability_cost"]
        assert x0 < x1
        assert b["expected_cost"] == close(oracle.least_cost(rows, x1))
        middle, halfway = (x0 + x1) / 2, (a["expected_cost"] + b["expected_cost"]) / 2
        assert halfway == close(oracle.least_cost(rows, middle))
        point = oracle.point_at(rows, None if b["threshold"] is None else sign * b["threshold"])
        tpr, fpr = point.tp / oracle.mass(rows, True), point.fp / oracle.mass(rows, False)
        assert halfway == close((1 - tpr) * middle + fpr * (1 - middle))


def check_comparison(found, source, options):
    paired = options.get("paired", True)
    ours = usable(source, "b", options, also="a" if paired else None)
    theirs = usable(source, "a", options, also="b" if paired else None)
    assert found["rows"] == len(ours) + (0 if paired else len(theirs))
    assert found["auc"] == close(oracle.auc(ours))
    assert found["baseline_auc"] == close(oracle.auc(theirs))
    if "unit" in options:
        check_gauc_difference(found, ours, theirs, paired)
    variances = (
        [oracle.variance(ours, theirs)] if paired else [*map(oracle.variance, (ours, theirs))]
    )
    if None in variances:
        assert (found["se"], found["p_value"]) == (None, None)
    elif sum(variances):
        assert found["se"] == close(math.sqrt(sum(variances)))
    elif oracle.auc(ours) == oracle.auc(theirs):
        assert (found["z"], found["p_value"]) == (0, 1)
    else:
        assert found["p_value"] is None


def check_gauc_difference(found, ours, theirs, paired):
    (gauc, *_), (baseline, *_) = oracle.gauc(ours), oracle.gauc(theirs)
    difference = None if None in (gauc, baseline) else gauc - baseline
    assert found["gauc_difference"] == close(difference)
    sides = [(ours, theirs)] if paired else [(ours,), (theirs,)]
    variances = [oracle.gauc_variance(*side) for side in sides]
    if None in variances:
        assert found["gauc_p_value"] is None
    elif sum(variances):
        z = difference / math.sqrt(sum(variances))
        assert found["gauc_p_value"] == pytest.approx(math.erfc(abs(z) / math.sqrt(2)), abs=1e-9)


def check_breakdown(table, everything, options):
    for model in "ab":
        rows = usable(everything, model, options)
        groups = [
            usable([r for r in everything if r["g"] == g], model, options) for g in ("x", "y", None)
        ]
        pairs = [oracle.mass(group, True) * oracle.mass(group, False) for group in groups]
        won = sum(n * oracle.auc(group) for n, group in zip(pairs, groups, strict=False) if n)
        all_pairs = oracle.mass(rows, True) * oracle.mass(rows, False)
        across = all_pairs - sum(pairs)
        found = row_of(table, model=model, segmentation="g")
        assert found["within_auc"] == close(won / sum(pairs) if sum(pairs) else None)
        assert found["between_auc"] == close(
            (oracle.auc(rows) * all_pairs - won) / across if across else None
        )
