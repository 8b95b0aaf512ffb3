"""Results that need no Spark, and ways to compare them."""

from dataclasses import replace
from functools import cache

import numpy as np

from auc_spark.options import Options
from auc_spark.results import Result, RunInfo
from tests.engines import evaluated, in_process

OPTIONS = {"label": "y", "scores": ["v1", "v2"], "segments": ["part"], "baseline": "v1", "bins": 4}


@cache
def sample(segments):
    """Results with different numbers of segments differ in every table. Each AUC is near 0.8."""
    random, rows = np.random.default_rng(segments), np.arange(100 * segments)
    y = rows % 2
    table = {"y": y, "part": (rows // 100).astype(str)}
    table |= {model: random.normal(1.2 * y) for model in OPTIONS["scores"]}
    info = RunInfo(Options.of(OPTIONS), ("v1", "v2"), "1", 0.5, len(rows))
    return Result(None, in_process(table, **OPTIONS), info)


@cache
def with_every_analysis():
    random, y = np.random.default_rng(0), np.arange(400) % 2
    table = {"y": y, "user": np.arange(400) // 4, "money": random.random(400)}
    table |= {model: (random.random(400) + y / 2) / 2 for model in ("v1", "v2")}
    plain = {"label": "y", "scores": ["v1", "v2"], "baseline": "v1", "unit": "user"}
    plain |= {"top_counts": 10}
    further = {"probabilities": "v2", "amount": "money", "primary_metric": "gauc"}
    return evaluated(table, **plain, **further, reference=evaluated(table, **plain))


def of_job(label="y", models=("v1", "v2"), positive="1", source=None, **filters):
    """The tables of `sample(3)`, as another job's."""
    base = sample(3)
    options = replace(base.info.options, label=label, scores=models, baseline=None, **filters)
    info = replace(
        base.info, options=options, models=models, positive=positive, source=source or {}
    )
    return Result(None, base.held, info)


def in_spark(spark, result):
    """The same tables, held as a result with very many segments holds them."""
    frames = Result(spark, result.held, result.info)
    large = {name: frames.table(name).repartition(2) for name in ("curves", "operating_points")}
    return Result(spark, result.held | large, result.info)


def contents(result):
    return {name: sorted(map(repr, result.to_arrow(name).to_pylist())) for name in result.held}


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
