"""Tables long enough that buckets thin their curves, against scikit-learn and SciPy."""

import re

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm, rankdata
from sklearn import metrics as sk

from auc_spark import LimitError
from auc_spark.metrics.columns import length
from auc_spark.ranking import exchange, rank, units
from tests.engines import in_process, row_of, rows_of


def columns_of(rows, *names):
    return (np.array([row[name] for row in rows], float) for name in names)


@settings(max_examples=25)
@given(
    seed=st.integers(0, 2**32),
    digits=st.sampled_from([1, 3, 15]),
    rate=st.sampled_from([0.03, 0.5, 0.9]),
    weighted=st.booleans(),
    bins=st.sampled_from([5, 50, 200]),
)
def test_metrics_and_points_agree_with_scikit_learn(seed, digits, rate, weighted, bins):
    random = np.random.default_rng(seed)
    y = random.random(20_000) < rate
    s = (random.standard_normal(len(y)) + y).round(digits)
    s[random.random(len(y)) < 0.01] = np.nan
    w = random.exponential(size=len(y)) if weighted else np.ones(len(y))
    g = random.integers(3, size=len(y))
    options = {"weight": "w"} if weighted else {}
    table = {"y": y, "s": s, "w": w, "g": g}
    tables = in_process(
        table,
        label="y",
        scores="s",
        segments="g",
        bins=bins,
        bucket_rows=3000,
        partitions=3,
        **options,
    )

    for segment, inside in [("overall", g >= 0), ("g=1", g == 1)]:
        used = inside & ~np.isnan(s)
        data, weights = (y[used], s[used]), {"sample_weight": w[used]}
        found = row_of(tables["metrics"], segment=segment)
        fpr, tpr, thresholds = sk.roc_curve(*data, **weights, drop_intermediate=False)
        assert [
            found[name] for name in ("auc", "average_precision", "partial_auc", "ks")
        ] == pytest.approx(
            [
                sk.roc_auc_score(*data, **weights),
                sk.average_precision_score(*data, **weights),
                sk.roc_auc_score(*data, **weights, max_fpr=0.1),
                np.abs(tpr - fpr).max(),
            ],
            abs=1e-11,
        )

        curve = rows_of(tables["curves"], segment=segment)
        shown_fpr, shown_tpr, shown = columns_of(curve, "fpr", "tpr", "threshold")
        at = np.searchsorted(-thresholds, -shown[1:])
        assert (thresholds[at] == shown[1:]).all()
        assert np.c_[shown_fpr, shown_tpr][1:] == pytest.approx(np.c_[fpr, tpr][at], abs=1e-11)
        assert len(curve) == len(fpr) if len(fpr) <= bins + 1 else len(curve) <= 4 * bins
        assert abs(sk.auc(shown_fpr, shown_tpr) - found["auc"]) <= 1 / bins

        points = rows_of(tables["operating_points"], segment=segment)
        for point in points:
            flagged = used & (s >= (np.inf if point["threshold"] is None else point["threshold"]))
            assert [point["tp"], point["fp"]] == pytest.approx(
                [w[flagged & y].sum(), w[flagged & ~y].sum()]
            )
        chosen = {(point["rule"], point["target"]): point for point in points}
        assert chosen["youden", None]["tpr"] - chosen["youden", None]["fpr"] == pytest.approx(
            (tpr - fpr).max()
        )
        assert chosen["fpr", 0.01]["tpr"] == pytest.approx(tpr[fpr <= 0.01 + 1e-14].max())
        assert chosen["tpr", 0.9]["fpr"] == pytest.approx(fpr[tpr >= 0.9 - 1e-14].min())
        deployed = row_of(tables["operating_points"], segment="overall", rule="fpr", target=0.1)
        assert chosen["overall_fpr", 0.1]["threshold"] == deployed["threshold"]


@pytest.mark.parametrize("digits", [1, 15])
def test_unlabelled_rows_are_counted_exactly_and_change_no_other_figure(digits):
    random = np.random.default_rng(digits)
    y, g = random.random(20_000) < 0.1, random.integers(3, size=20_000)
    s = np.maximum(random.standard_normal(len(y)) + y, 0).round(digits)
    waits = (random.random(len(y)) < np.where(s < 1, 0.8, 0.1)) | (g == 2)
    table = pa.table({"y": pa.array(y, mask=waits), "s": s, "g": g})
    options = {"label": "y", "scores": "s", "segments": "g", "thresholds": [0.05, 1.234]}
    options |= {"bins": 20, "bucket_rows": 3000, "partitions": 3}
    tables = in_process(table, **options, top_counts=[100, 5000])
    for point in tables["operating_points"].to_pylist():
        inside = (g == int(point["segment"][-1])) if "=" in point["segment"] else g >= 0
        least = np.inf if point["threshold"] is None else point["threshold"]
        flagged = inside & (s >= least)
        counts = [(flagged & rows).sum() for rows in (y & ~waits, ~y & ~waits, waits)]
        assert [point["tp"], point["fp"], point["flagged_unlabelled"]] == counts
        if point["rule"] == "top_count":
            with_the_next = (s[inside] >= s[inside & ~flagged].max()).sum()
            assert flagged.sum() <= point["target"] < with_the_next
    labelled = in_process(table.filter(~waits), **options)
    for name in ("curves", "gains", "cost_curves"):
        assert tables[name] == labelled[name]


def test_the_paired_test_agrees_with_delong_by_midranks():
    random = np.random.default_rng(0)
    y = random.random(30_000) < 0.2
    shared = random.standard_normal(len(y)) + y
    table = {"y": y, "g": random.integers(4, size=len(y))}
    table |= {m: (shared + random.standard_normal(len(y))).round(1) for m in "ab"}

    def placements(s):
        everyone = rankdata(s)
        return (everyone[y] - rankdata(s[y])) / (~y).sum(), 1 - (
            everyone[~y] - rankdata(s[~y])
        ) / y.sum()

    differences = [
        b - a for a, b in zip(placements(table["a"]), placements(table["b"]), strict=True)
    ]
    z = differences[0].mean() / np.sqrt(sum(d.var(ddof=1) / len(d) for d in differences))
    found = in_process(
        table, label="y", scores=["a", "b"], baseline="a", segments="g", bucket_rows=4000
    )["comparisons"]
    overall = row_of(found, segment="overall")
    assert [overall["z"], overall["p_value"]] == pytest.approx([z, 2 * norm.sf(abs(z))])

    family = sorted(rows_of(found, segmentation="g"), key=lambda row: row["p_value"])
    stepped = [min(1, (4 - i) * row["p_value"]) for i, row in enumerate(family)]
    assert [row["p_adjusted"] for row in family] == pytest.approx(np.maximum.accumulate(stepped))


def test_dominance_tells_better_worse_and_crossing_curves_apart():
    random = np.random.default_rng(1)
    y = random.random(40_000) < 0.3

    def binormal(shift, spread=1):
        return random.standard_normal(len(y)) * np.where(y, spread, 1) + shift * y

    models = {
        "base": binormal(1),
        "same": binormal(1),
        "better": binormal(1.3),
        "worse": binormal(0.7),
        "wide": binormal(1, 2),
    }
    found = in_process(
        {"y": y} | models, label="y", scores=list(models), baseline="base", bucket_rows=9000
    )["comparisons"]
    assert found["dominance"].to_pylist() == ["indistinct", "model", "baseline", "crossing"]
    # The two binormal curves cross at an FPR of 0.159.
    ((start, end),) = row_of(found, model="wide")["ahead_fpr_ranges"]
    assert start <= 0.005
    assert 0.1 <= end < 0.159


@pytest.mark.parametrize("tied_share", [0, 0.9])
def test_no_task_holds_a_large_segment_tie_or_unit(monkeypatch, tied_share):
    largest = []

    def watched(records):
        tables = exchange.pooled(records)
        largest.append(sum(length(rows) for rows in tables.values() if "series" not in rows))
        return tables

    for step in (rank, units):
        monkeypatch.setattr(step, "pooled", watched)
    random = np.random.default_rng(2)
    rows = 202_000
    table = {
        "y": np.arange(rows) % 2,
        "g": np.append(np.zeros(200_000, int), 1 + np.arange(2000) // 2),
        "u": np.where(random.random(rows) < 0.5, 0, random.integers(10**6, size=rows)),
    }
    table |= {m: np.where(random.random(rows) < tied_share, 0.5, random.random(rows)) for m in "ab"}
    tables = in_process(
        table, label="y", scores=["a", "b"], segments="g", unit="u", baseline="a", bucket_rows=8192
    )
    assert row_of(tables["metrics"], model="a", segment="g=0")["auc"] == pytest.approx(
        sk.roc_auc_score(table["y"][:200_000], table["a"][:200_000])
    )
    assert max(largest) < 3 * 8192


def test_a_hundred_thousand_segments_work():
    i = np.arange(300_000)
    table = {"y": i % 3 == 1, "s": i, "shop": i // 3}
    metrics = in_process(
        table, label="y", scores="s", segments="shop", bucket_rows=10**5, partitions=12
    )["metrics"]
    assert metrics["auc"][1:].to_pylist() == [0.5] * 100_000


def test_segmenting_by_a_request_id_is_refused():
    i = np.arange(300_000)
    table = {"y": i % 2, "s": i, "country": i % 5, "request_id": i}
    for partitions in (1, 4):
        with pytest.raises(LimitError, match=r"'request_id'.*`unit`"):
            in_process(
                table,
                label="y",
                scores="s",
                segments=["country", "request_id"],
                partitions=partitions,
            )


def test_a_column_of_fractions_is_told_to_use_bands_and_they_work():
    i = np.arange(300_000)
    table = pa.table({"y": i % 2, "s": i, "ltv": i / len(i)})
    with pytest.raises(LimitError, match="into bands") as refusal:
        in_process(table, label="y", scores="s", segments="ltv")
    bands = re.search(r"--band (.*)\)", str(refusal.value))[1]
    assert len(in_process(table[::100], label="y", scores="s", bands=[bands])["metrics"]) == 6
