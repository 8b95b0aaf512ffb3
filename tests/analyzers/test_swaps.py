import math
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from scipy import stats

from auc_spark import OptionError
from auc_spark.ranking import reread
from tests.analyzers.samples import cases, records, table_of
from tests.engines import in_process, in_spark, row_of, rows_of

OPTIONS = {"scores": ["s", "t"], "baseline": "s", "swaps": True, "amount": "cash"}
OPTIONS |= {"thresholds": {"s": 0.5, "t": 0.4}, "fpr_targets": [0.2], "top_counts": [30]}
CELLS = {(1, 1): "both", (1, 0): "only_model", (0, 1): "only_baseline", (0, 0): "neither"}


def with_challenger(table):
    random = np.random.default_rng(len(table))
    scores = (table["s"].to_numpy() + random.normal(0, 0.2, len(table))).round(1)
    return table.append_column("t", pa.array(scores, mask=random.random(len(table)) < 0.1))


def check(tables, table, options):
    def flags(model, row, found):
        target = {"s": 0.5, "t": 0.4}[model] if found["rule"] == "threshold" else found["target"]
        point = {"model": model, "rule": found["rule"], "target": target}
        least = row_of(tables["operating_points"], segment="overall", **point)["threshold"]
        assert least == found["threshold" if model == "t" else "baseline_threshold"]
        sign = -1 if model in options.get("lower_is_positive", ()) else 1
        return least is not None and sign * row[model] >= sign * least

    assert len(tables["swaps"]) == 3 * 3 * 2
    tables["operating_points"] = (
        tables["operating_points"]
        .filter(np.equal(tables["operating_points"]["segment"].to_numpy(), "overall"))
        .select(["segment", "model", "rule", "target", "threshold"])
    )
    for found in tables["swaps"].to_pylist():
        expected, nets, known = Counter(), Counter(), {}
        for number, row in enumerate(records(table, options, found["segment"])):
            if row["t"] is None or row["y"] != (found["outcome"] == "positive"):
                continue
            if (scores := (row["t"], row["s"])) not in known:
                known[scores] = flags("t", row, found), flags("s", row, found)
            (ours, theirs), weight = known[scores], row["w"] if "weight" in options else 1
            expected[CELLS[ours, theirs]] += weight
            expected[f"amount_{CELLS[ours, theirs]}"] += weight * row["cash"]
            unit = row["u"] if "unit" in options else None
            nets[("row", number) if unit is None else unit] += weight * (ours - theirs)
        names = [prefix + name for name in CELLS.values() for prefix in ("", "amount_")]
        assert [found[name] for name in names] == pytest.approx([expected[name] for name in names])
        assert found["p_value"] == (
            pytest.approx(p_value(expected, nets, options))
            if found["rule"] == "threshold"
            else None
        )


def p_value(cells, nets, options):
    if not any(nets.values()):
        return 1
    if "weight" in options or "unit" in options:
        return 2 * stats.norm.sf(abs(sum(nets.values())) / math.hypot(*nets.values()))
    swapped = cells["only_model"] + cells["only_baseline"]
    return stats.binomtest(cells["only_model"], swapped).pvalue


@settings(max_examples=12)
@given(cases(size=120))
def test_swaps_agree_with_the_rows(case):
    table, options, sizes = case
    table = with_challenger(table)
    check(in_process(table, **options | OPTIONS, **sizes), table, options)


@pytest.mark.core
def test_swaps_and_mistakes_on_spark(spark):
    table = with_challenger(table_of(1, 120)).append_column("case", [np.arange(120)])
    options = {"label": "y", "segments": "g", "unit": "u", "id": "case", "mistakes": 3, "keep": "g"}
    tables = in_spark(spark, table, **options | OPTIONS, bucket_rows=20, partitions=3)
    assert tables["mistakes"] == in_process(table, **options | OPTIONS)["mistakes"]
    check(tables, table, options)


def test_states_merge_in_several_rounds(monkeypatch):
    monkeypatch.setattr(reread, "_MERGED_AT_ONCE", 2)
    table, options = with_challenger(table_of(1, 120)), {"label": "y", "segments": "g", "unit": "u"}
    check(in_process(table, **options | OPTIONS, bucket_rows=6, partitions=4), table, options)


def test_mcnemars_test_is_exact():
    table = {"y": [1, 1, 1, 0], "old": [0, 1, 1, 0], "new": [1, 0, 1, 0], "n": [113, 71, 50, 9]}
    options = {"label": "y", "scores": ["old", "new"], "baseline": "old", "count": "n"}
    swaps = in_process(table, **options, swaps=True, thresholds=0.5)["swaps"]
    found = row_of(swaps, rule="threshold", outcome="positive")
    assert [found[name] for name in CELLS.values()] == [50, 113, 71, 0]
    assert found["p_value"] == pytest.approx(0.00241, abs=5e-6)
    assert found["difference"] == pytest.approx(42 / 234)


def test_folds_are_not_pooled_in_the_test():
    swaps = in_process(with_challenger(table_of(3, 80)), label="y", fold="g", **OPTIONS)["swaps"]
    found = rows_of(swaps, rule="threshold", outcome="positive")
    assert [row["segment"] for row in found if row["p_value"] is not None] == ["g=a", "g=b"]


def test_a_long_table_swaps_as_a_wide_one_does():
    wide = with_challenger(table_of(3, 80)).to_pandas().dropna(subset="t").reset_index()
    long = wide.melt(["index", "y", "g", "cash"], ["s", "t"], "name", "score")
    options = OPTIONS | {"label": "y", "segments": "g"}
    found = in_process(long, **options | {"scores": "score", "model": "name", "id": "index"})
    assert rows_of(found["swaps"]) == rows_of(in_process(wide, **options)["swaps"])


@pytest.mark.parametrize("thresholds", [{"s": [0.5, 0.6], "t": 0.4}, {"t": 0.4}])
def test_thresholds_that_cannot_be_paired_are_refused(thresholds):
    options = OPTIONS | {"thresholds": thresholds}
    with pytest.raises(OptionError, match="give 't' and 's' equally many"):
        in_process(with_challenger(table_of(3, 20)), label="y", **options)
