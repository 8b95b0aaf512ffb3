"""Whether the intervals, tests and dominance verdicts are right as often as they claim.

Each replication is one segment of a seeded table, and the true AUC is known in closed form.
"""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pyarrow as pa

import auc_spark
from benchmarks.contest import Bench

REPLICATIONS = 2000
USERS, ROWS_PER_USER = 200, 10


def run(bench: Bench) -> None:
    table, true_auc = _clustered(np.random.default_rng(0))
    print(f"\n{REPLICATIONS:,} replications of {USERS} users x {ROWS_PER_USER} rows")
    for title, unit in (("with unit", "user"), ("without", None)):
        metrics, tests = _by_replication(table, ["a", "b"], unit=unit)
        metrics = metrics[metrics.model == "a"]
        covered = ((metrics.auc_low <= true_auc) & (true_auc <= metrics.auc_high)).mean()
        rejected = (tests.p_value < 0.05).mean()
        print(
            f"  {title:<10} the 95% interval covers {covered:.1%}; "
            f"a true null is rejected {rejected:.1%}",
            flush=True,
        )

    for rows, replications in ((2000, REPLICATIONS), (2_000_000, 40)):
        # Independent errors are the hard case: the curves of correlated models differ less.
        frame = bench.spark.range(0, rows * replications, 1, 8).selectExpr(
            f"id DIV {rows} AS replication", "int(rand(1) < 0.2) AS y"
        )
        frame = frame.selectExpr(
            "*", "randn(100) + y AS a", "randn(200) + y AS equal", "randn(300) + 1.2 * y AS better"
        )
        _, tests = _by_replication(frame, ["a", "equal", "better"], paired=False)
        print(f"\nDominance, {replications:,} replications of {rows:,} rows")
        for model, verdicts in tests.groupby("model").dominance:
            shares = verdicts.value_counts(normalize=True).items()
            print(
                f"  {model:<7}",
                ", ".join(f"{verdict} {share:.1%}" for verdict, share in shares),
                flush=True,
            )


def _clustered(random: np.random.Generator) -> tuple[pa.Table, float]:
    """Users differ in how often they click, and each model errs on a user as a whole."""
    users = REPLICATIONS * USERS
    user = np.arange(users).repeat(ROWS_PER_USER)
    y = random.random(len(user)) < random.beta(1, 3, users)[user]
    columns = {"replication": user // USERS, "user": user, "y": y}
    for model in "ab":
        columns[model] = (
            y + (random.standard_normal(users)[user] + random.standard_normal(len(y))) / 2**0.5
        )
    return pa.table(columns), NormalDist().cdf(2**-0.5)


def _by_replication(table: object, models: list[str], **options: object) -> list[pd.DataFrame]:
    result = auc_spark.evaluate(
        table, label="y", scores=models, baseline="a", segments="replication", bins=10, **options
    )
    result.unpersist()
    tables = (result.to_arrow(name).to_pandas() for name in ("metrics", "comparisons"))
    return [table[table.segmentation == "replication"] for table in tables]
