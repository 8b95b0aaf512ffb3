"""`explore`: what it costs, what it finds, and how often it raises a false alarm."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import auc_spark
from benchmarks.contest import Bench

COLUMNS, ROWS, RUNS = 40, 1_000_000, 40
FEATURES = [f"f{i}" for i in range(COLUMNS)]
_NORMAL = NormalDist()
_EXPLORE = {"label": "y", "scores": "s", "explore": "f*"}
_SEGMENTS = {"label": "y", "scores": "s", "segments": [f"band{i}" for i in range(COLUMNS)]}


def run(bench: Bench) -> None:
    print(f"\n`explore` on {COLUMNS} columns, and the same in five bands each as plain segments")
    small, large = (_folder(bench, files) for files in (1, 10))
    for engine in ("local", "spark") if bench.spark else ("local",):
        seconds = [
            bench.time(lambda o=options, e=engine: _evaluated(small, engine=e, **o)).seconds
            for options in (_EXPLORE, _SEGMENTS)
        ]
        print(
            f"  {engine:<6}{ROWS:,} rows: {seconds[0]:.2f} s against {seconds[1]:.2f} s, "
            f"{seconds[0] / seconds[1]:.2f}x the cost",
            flush=True,
        )
    for folder, rows in ((small, ROWS), (large, 10 * ROWS)) if bench.spark else ():
        peak = _peak_bytes(lambda f=folder: _evaluated(f, engine="spark", **_EXPLORE))
        print(
            f"  spark {rows:>10,} rows: the driver's Python peaks at {peak / 1e6:.0f} MB",
            flush=True,
        )


def simulation(bench: Bench) -> None:
    """The model's AUC is 0.8, and 0.5 in a planted slice. Each run has new labels and scores."""
    features = _features(np.random.default_rng(0))
    print(f"\n`explore` on {COLUMNS} columns of {ROWS:,} rows, {RUNS} runs each")
    _power(features)
    _false_alarms(features)


def _power(features: dict) -> None:
    overlaps, started = [], time.process_time()
    for seed in range(RUNS):
        random = np.random.default_rng([1, seed])
        planted = _planted(features, random)
        first = _slices(_scored(features, random, planted))[0]
        found = _rows_of(first["condition"], features)
        overlaps.append(
            (first["p_adjusted"] < 0.05) * (found & planted).sum() / (found | planted).sum()
        )
    print(
        "  a planted slice with 2% of the rows comes first in "
        f"{np.mean(np.array(overlaps) > 0.8):.1%} (overlap over 80%; "
        f"median {np.median(overlaps):.0%}, least {min(overlaps):.0%}); "
        f"{time.process_time() - started:.0f} s of CPU",
        flush=True,
    )
    planted = (features["f17"] > 1) & (features["f23"] < 0)
    first = _slices(_scored(features, np.random.default_rng(2), planted))[0]
    print(f"  f17 > 1 AND f23 < 0 is found as {first['condition']}", flush=True)


def _false_alarms(features: dict) -> None:
    alarms, started = 0, time.process_time()
    for seed in range(RUNS):
        found = _slices(_scored(features, np.random.default_rng([3, seed]), False))
        alarms += any(row["p_adjusted"] < 0.05 for row in found)
    print(
        f"  a healthy model has no significant slice in {1 - alarms / RUNS:.1%}; "
        f"{time.process_time() - started:.0f} s of CPU"
    )


def _features(random: np.random.Generator) -> dict[str, np.ndarray]:
    return {name: random.standard_normal(ROWS, np.float32) for name in FEATURES}


def _scored(features: dict, random: np.random.Generator, broken: np.ndarray | bool) -> pa.Table:
    """The score rests on five of the features, so slices of those are narrow without being weak."""
    known = (sum(features[name] for name in FEATURES[:5]) + 2 * random.standard_normal(ROWS)) / 3
    # Where the model is broken, the labels follow something that it cannot see.
    truth = np.where(broken, random.standard_normal(ROWS), known)
    labels = random.random(ROWS) < 1 / (1 + np.exp(2.8 - 1.3 * truth))
    return pa.table({"y": labels, "s": known, **features})


def _planted(features: dict, random: np.random.Generator) -> np.ndarray:
    """Any two columns, each cut on either side, and not at a round value."""
    share = random.uniform(0.05, 0.4)
    sides = (
        random.choice([-1, 1]) * features[name] < _NORMAL.inv_cdf(own)
        for name, own in zip(
            random.choice(FEATURES[5:], 2, False), (share, 0.02 / share), strict=True
        )
    )
    return np.logical_and(*sides)


def _slices(table: pa.Table) -> list[dict]:
    return auc_spark.evaluate(table, engine="local", **_EXPLORE).to_arrow("slices").to_pylist()


def _rows_of(condition: str, features: dict) -> np.ndarray:
    tests = (part.split() for part in condition.split(" AND "))
    return np.logical_and.reduce(
        [(features[name] < float(value)) == (sign == "<") for name, sign, value in tests]
    )


def _folder(bench: Bench, files: int) -> str:
    folder = bench.root / f"features-{files * ROWS}"
    if not (folder / "_SUCCESS").exists():
        folder.mkdir(parents=True, exist_ok=True)
        edges = [_NORMAL.inv_cdf(fifth / 5) for fifth in range(1, 5)]
        for number in range(files):
            features = _features(random := np.random.default_rng(number))
            table = _scored(features, random, _planted(features, np.random.default_rng(0)))
            for i, values in enumerate(features.values()):
                table = table.append_column(f"band{i}", [np.digitize(values, edges).astype("i1")])
            file = folder / f"part-{number}.parquet"
            pq.write_table(table, file, row_group_size=ROWS // 4, use_dictionary=False)
        (folder / "_SUCCESS").touch()
    return str(folder)


def _evaluated(folder: str, **options: object) -> dict:
    auc_spark.evaluate(folder, **options).unpersist()
    return {}


def _peak_bytes(work: Callable[[], object]) -> int:
    """The most that this process has resident while it works."""
    pa.default_memory_pool().release_unused()
    pages = 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while wait([running], 0.01).not_done:
            pages = max(pages, int(Path("/proc/self/statm").read_text().split()[1]))
        running.result()
    return pages * os.sysconf("SC_PAGE_SIZE")
