"""The local runtime, beside the fastest tools for one machine."""

from dataclasses import replace
from functools import partial

import numpy as np
import rapidstats
from sklearn.metrics import roc_auc_score

import auc_spark
from benchmarks import data, peers
from benchmarks.contest import Bench, evaluated
from benchmarks.data import MODELS
from benchmarks.headline import CROSSES, TITLES, A, B, C, D, E

KEY = ("v1", "overall")


def run(bench: Bench) -> None:
    folder = bench.folder("plain")
    print("\nWith no JVM, from the Parquet files")
    bench.contest(
        TITLES["A"],
        lambda: evaluated(folder, **A),
        {"DuckDB": lambda: peers.duck(folder, ["v1"], [[]])},
    )
    bench.contest(
        TITLES["C"],
        lambda: evaluated(folder, **C),
        {"DuckDB": lambda: peers.duck_gauc(folder, "v1", "user_id")},
    )
    replace(bench, warm_ups=0, repeats=1).contest(
        f"{TITLES['B']}; one run each",
        lambda: evaluated(folder, **B),
        {
            "DuckDB": lambda: peers.duck(folder, MODELS, CROSSES),
            "Polars": lambda: peers.polars(folder, MODELS, CROSSES),
            "polars-ds": lambda: peers.polars(folder, MODELS, CROSSES, plugin=True),
        },
    )
    seconds = bench.in_turns(
        {name: partial(evaluated, folder, **job) for name, job in (("B", B), ("D", D), ("E", E))}
    )
    print()
    for name, took in seconds.items():
        print(f"{TITLES[name]:<50}{took:8.3g} s {took / seconds['B']:6.2f}x B", flush=True)


def arrays(bench: Bench) -> None:
    for rows in (10_000, bench.rows // 20, bench.rows):
        table = data.scores(rows, np.random.default_rng(0), models=1)
        y, s = table["label"].to_numpy(), table["v1"].to_numpy()
        replace(bench, repeats=bench.repeats * (10 if rows < 10**5 else 1)).contest(
            f"roc_auc on arrays of {rows:,} rows",
            lambda y=y, s=s: {KEY: auc_spark.roc_auc(y, s)},
            {"rapidstats": lambda y=y, s=s: {KEY: rapidstats.metrics.roc_auc(y, s)}}
            | (
                {"scikit-learn": lambda y=y, s=s: {KEY: roc_auc_score(y, s)}}
                if rows < 10**7
                else {}
            ),
        )
