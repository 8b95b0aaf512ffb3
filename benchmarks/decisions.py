"""What `swaps` and `mistakes` cost, and whether their tests and those of `folds` are honest."""

import numpy as np
import pandas as pd

import auc_spark
from benchmarks.contest import Bench, evaluated
from benchmarks.headline import B
from benchmarks.memory import peak_memory

REPLICATIONS = 2000
FOLDS, USERS_IN_A_FOLD, ROWS_PER_USER = 5, 40, 5
DESIGNS = {
    "plain": {},
    "weight": {"weight": "weight"},
    "unit": {"unit": "user"},
    "both": {"weight": "weight", "unit": "user"},
}
ADDITIONS = {
    "swaps": {"swaps": True, "thresholds": 0.5, "top_counts": 1000},
    "mistakes": {"mistakes": 1000, "keep": ["user_id", "country"]},
}


def run(bench: Bench) -> None:
    """On Spark from a DataFrame, and with no JVM from the path."""
    bench.warm_up()
    folder, read = bench.folder("plain"), bench.reader("plain")
    for where, table, engine in (("Spark", read, "spark"), ("no JVM", lambda: folder, "local")):
        seconds = bench.in_turns(
            {
                name: lambda t=table, e=engine, m=more: evaluated(
                    t(), **B, **m, baseline="v1", engine=e
                )
                for name, more in ({"B": {}} | ADDITIONS).items()
            }
        )
        print(f"\nB with a baseline takes {seconds['B']:.2f} s, {where}")
        for name in ADDITIONS:
            print(f"  {name}: {seconds[name] / seconds['B'] - 1:+.0%}", flush=True)


def driver_memory(bench: Bench) -> None:
    """The smaller table comes first, since a process seldom gives memory back."""
    both = ADDITIONS["swaps"] | ADDITIONS["mistakes"]
    print("\nThe driver's peak with swaps and mistakes")
    for rows in (bench.rows // 4, bench.rows):
        read = bench.reader("plain", rows)
        with peak_memory(every=0.05) as peaks:
            evaluated(read(), **B, **both, baseline="v1")
        print(f"  {rows:>14,} rows{peaks['driver'] / 2**20:8.0f} MB", flush=True)


def simulation(bench: Bench) -> None:
    """Each replication is one segment. The two models are equally good by construction."""
    print(f"\nPercent of {REPLICATIONS:,} replications, at a level of 95%")
    shares = {name: _shares(design, design) for name, design in DESIGNS.items()}
    shares["unit left out"] = _shares(DESIGNS["unit"], {})
    print((100 * pd.DataFrame(shares)).round(1).to_string(), flush=True)


def _shares(design: dict[str, str], options: dict[str, str]) -> dict[str, float]:
    table = _table(design)
    common = {"label": "y", "scores": ["a", "b"], "baseline": "a", "segments": "replication"}
    few_points = {"bins": 2, "top_shares": 1, "tpr_targets": 1, "fpr_targets": 0}
    common |= few_points | options
    # With `fold`, swaps are tested only within a fold, so they get a run of their own.
    swapped = auc_spark.evaluate(table, **common, swaps=True, thresholds=0.4)
    result = auc_spark.evaluate(table, **common, fold="fold")
    each = "model == 'b' and segmentation == 'replication'"
    swaps = swapped.to_pandas("swaps").query(f"{each} and rule == 'threshold'")
    folds = result.to_pandas("folds").query(each)
    # The AUC of all replications pooled stands for the true one.
    pooled = result.to_pandas("metrics").query("model == 'b' and segment == 'overall'")
    truth, rate = pooled.auc.item(), pooled.positive_rate.item()
    metrics = result.to_pandas("metrics").query(each)
    return {
        **{
            f"McNemar's test rejects, {outcome}s": (rows.p_value < 0.05).mean()
            for outcome, rows in swaps.groupby("outcome")
        },
        "the test across folds rejects": (folds.p_value < 0.05).mean(),
        "mean_auc is covered": ((folds.low <= truth) & (truth <= folds.high)).mean(),
        "positive_rate is within 1.96 se": (
            (metrics.positive_rate - rate).abs() <= 1.96 * metrics.positive_rate_se
        ).mean(),
    }


def _table(design: dict[str, str]) -> pd.DataFrame:
    """Each model sees one of three causes. With `unit`, a user's rows share half of each."""
    random, users = np.random.default_rng(0), REPLICATIONS * FOLDS * USERS_IN_A_FOLD
    user = np.arange(users).repeat(ROWS_PER_USER)
    shared = 0.5 * ("unit" in design)
    a, b, unseen = (
        shared**0.5 * random.standard_normal(users)[user]
        + (1 - shared) ** 0.5 * random.standard_normal(len(user))
        for _ in range(3)
    )
    replication, fold = np.divmod(user // USERS_IN_A_FOLD, FOLDS)
    columns = {"replication": replication, "fold": fold, "user": user, "a": a, "b": b}
    weight = random.lognormal(0, 0.7, len(user))
    return pd.DataFrame(columns | {"y": a + b + unseen > 0.9, "weight": weight})
