"""The local runtime's true peak of memory, beside the estimate by which it is chosen."""

import importlib
import multiprocessing
import resource
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import auc_spark
from auc_spark.inputs import memory
from auc_spark.options import Options
from benchmarks import data
from benchmarks.contest import Bench
from benchmarks.headline import A, B

TWO = {"scores": ["v1", "v2"], "baseline": "v1"}
TWENTY = [f"g{n}" for n in range(20)]
# Each shape's share of the benchmark's rows, and its options.
SHAPES: dict[str, tuple[float, dict[str, Any]]] = {
    "one model": (0.25, A),
    "one model, few rows": (0.025, A),
    "B": (0.25, B),
    "B, weighted, with calibration": (0.1, B | {"weight": "weight", "probabilities": ["v1", "v2"]}),
    "B with a baseline": (0.1, B | {"baseline": "v1"}),
    "B with a baseline and a unit": (0.1, B | {"baseline": "v1", "unit": "user_id"}),
    "20 segmentations, a baseline and a unit": (
        0.075,
        TWO | {"unit": "user_id", "segments": TWENTY},
    ),
    "20 segmentations": (0.075, A | {"segments": TWENTY}),
    "100,000 segments x 4 models": (
        0.025,
        {"scores": ["v1", "v2", "v3", "v4"], "segments": ["shop"]},
    ),
    "B, all the rows": (1, B),
    "B with a baseline and a unit, half the rows": (0.5, B | {"baseline": "v1", "unit": "user_id"}),
    "B with swaps and mistakes": (0.25, B | {"baseline": "v1", "swaps": True, "mistakes": 100}),
    "B with 30 days": (0.5, B | {"time": "at", "every": "day"}),
    "5,000 segments x 3 models": (0.1, {"scores": data.MODELS, "segments": ["city"]}),
    "the same, more rows": (0.25, {"scores": data.MODELS, "segments": ["city"]}),
    "5,000 segments, one model": (0.1, A | {"segments": ["city"]}),
    "5,000 segments, a baseline and a unit": (0.1, TWO | {"unit": "user_id", "segments": ["city"]}),
}


def run(bench: Bench) -> None:
    print("\nPeak memory with no JVM, beside its estimate, which should be 1 to 3 times the peak")
    for title, (share, options) in SHAPES.items():
        rows = int(share * bench.rows)
        file = bench.root / f"footprint-{rows}.parquet"
        if not file.exists():
            bench.root.mkdir(parents=True, exist_ok=True)
            pq.write_table(_table(rows), file)
        # A fresh process each, since a peak never falls.
        with multiprocessing.get_context("forkserver").Pool(1) as pool:
            peak, segments = pool.apply(_measure, (str(file), options))
        estimate = memory.needed_bytes(rows, Options.of(options | {"label": "label"}), segments)
        print(
            f"  {title:<45}{rows:>11,} rows {peak / 1e6:7,.0f} MB, estimated "
            f"{estimate / 1e6:7,.0f} MB {estimate / peak:5.2f}x",
            flush=True,
        )


def _table(rows: int) -> pa.Table:
    random = np.random.default_rng(0)
    table = data.scores(rows, random, models=4)
    sizes = {"shop": 100_000, "city": 5_000} | dict.fromkeys(TWENTY, 10)
    for name, size in sizes.items():
        table = table.append_column(name, [random.integers(size, size=rows, dtype=np.int32)])
    days = np.datetime64("2027-01-01") + random.integers(30, size=rows)
    return table.append_column("at", [days]).append_column(
        "weight", [random.uniform(0.1, 10, rows)]
    )


def _measure(file: str, options: dict[str, Any]) -> tuple[int, list[int]]:
    """The bytes that the run added to the process at its peak, and each segmentation's segments."""
    for module in ("auc_spark.api.evaluation", "auc_spark.results"):
        importlib.import_module(module)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    result = auc_spark.evaluate(file, label="label", engine="local", **options)
    peak = 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
    metrics = result.to_pandas("metrics")
    return peak, metrics.groupby("segmentation", sort=False)["segment"].nunique().tolist()
