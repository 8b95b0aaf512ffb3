"""How long the findings of 100,000 segments take."""

import time

import numpy as np

from benchmarks.verdicts.shapes import Shape, table_of

SHAPE = Shape(rows=1_000_000, countries=100_000, mean_logit=-1.2)


def report(repeats: int = 3) -> None:
    import auc_spark

    def table(seed: int):
        rows = SHAPE.healthy(SHAPE.draw(np.random.default_rng(seed)))
        return table_of(rows).append_column("new", [SHAPE.probability(rows, rows["noise"])])

    options = SHAPE.options | {"scores": ["s", "new"], "bins": 10, "engine": "local"}
    reference = auc_spark.evaluate(table(0), **options | {"segments": ["channel"], "bins": 200})
    result = auc_spark.evaluate(
        table(1), **options, baseline="s", probabilities=["s", "new"], reference=reference
    )
    seconds = []
    for _ in range(repeats):
        fresh = auc_spark.Result(None, result.held, result.info)
        start = time.process_time()
        findings = fresh.findings
        seconds.append(time.process_time() - start)
    segments = f"{SHAPE.countries:,} segments and two models"
    print(f"\n{len(findings)} findings on {segments}: {min(seconds):.2f} CPU-seconds")
