"""Other shapes of input and the other interfaces, each beside the plain Spark way of doing it."""

import tempfile
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.evaluation import BinaryClassificationEvaluator, Evaluator
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from scipy.stats import rankdata

import auc_spark
from auc_spark.analyzers.schema import TABLES
from auc_spark.ml import AucEvaluator
from auc_spark.verify import verify
from benchmarks import peers
from benchmarks.contest import Bench, evaluated
from benchmarks.data import MODELS
from benchmarks.headline import PANDAS, WINDOW, B
from benchmarks.peers import Answers


def run(bench: Bench) -> None:
    bench.warm_up()
    rows = bench.rows // 2
    print(f"\nOther inputs and interfaces, {rows:,} rows")

    def contest(
        title: str, kind: str, ours: Callable, theirs: dict[str, Callable], size: int = rows
    ) -> None:
        read = bench.reader(kind, size)
        bench.contest(
            title,
            lambda: ours(read()),
            {name: lambda way=way: way(read()) for name, way in theirs.items()},
        )

    one_auc = partial(evaluated, scores="v1")
    window = {WINDOW: partial(peers.spark_window, models=["v1"], crosses=[[]])}
    contest("Balanced labels", "balanced", one_auc, window)
    contest("float32 scores", "float32", one_auc, window)
    contest(
        "100 distinct scores",
        "few values",
        one_auc,
        window | {"Spark groupBy, then window": _grouped_window},
    )
    contest("2,000 small files", "small files", one_auc, window)
    many = [f"v{number + 1}" for number in range(20)]
    contest(
        f"20 models, {rows // 4:,} rows",
        "20 models",
        partial(evaluated, scores=many),
        {WINDOW: partial(peers.spark_window, models=many, crosses=[[]])},
        rows // 4,
    )
    contest(
        "100,000 segments",
        "extras",
        partial(one_auc, segments="shop"),
        {WINDOW: partial(peers.spark_window, models=["v1"], crosses=[[], ["shop"]])},
    )
    contest(
        "A long table of 3 models",
        "long",
        partial(evaluated, scores="score", model="model"),
        {WINDOW: _long_window},
    )
    contest(
        "Weights",
        "extras",
        partial(one_auc, weight="weight"),
        {PANDAS: partial(peers.spark_pandas, models=["v1"], crosses=[[]], weight="weight")},
    )
    contest("A paired test", "plain", _our_z, {"applyInPandas, fast DeLong": _delong_z})
    contest(
        "GAUC, one unit with half of the rows",
        "huge unit",
        partial(one_auc, unit="user_id", figure="gauc"),
        {WINDOW: partial(peers.spark_window_gauc, model="v1", unit="user_id")},
    )
    for by in ([], ["country"], ["user_id"]):
        contest(
            f"with_average_rank, by {by}",
            "plain",
            lambda frame, by=by: _mean_rank(auc_spark.with_average_rank(frame, "v1", by)),
            {
                WINDOW: lambda frame, by=by: _mean_rank(
                    frame.withColumn("rank", F.expr(peers.average_rank_sql("v1", by)))
                )
            },
        )
    result = auc_spark.evaluate(bench.reader("plain", rows)(), label="label", scores="v1")
    contest(
        "verify",
        "plain",
        lambda frame: {(c.model, c.segment): c.from_ranks for c in verify(frame, result)},
        window,
    )
    contest(
        f"CrossValidator, 3 folds x 2 settings, {rows // 10:,} rows",
        "plain",
        partial(_cross_validated, AucEvaluator()),
        {"MLlib, numBins=0": partial(_cross_validated, BinaryClassificationEvaluator(numBins=0))},
        rows // 10,
    )
    result = auc_spark.evaluate(bench.reader("plain", rows)(), label="label", **B)
    with tempfile.TemporaryDirectory() as out:
        bench.contest(
            "Saving B (we add the report, metrics.csv and the safe swap)",
            lambda: result.save(f"{out}/ours") and {},
            {"Spark writes the seven tables": lambda: _write_tables(result, f"{out}/theirs")},
        )


def _grouped_window(frame: DataFrame) -> Answers:
    counts = frame.groupBy("v1").agg(
        F.sum("label").alias("p"), F.sum(1 - F.col("label")).alias("n")
    )
    wins = counts.selectExpr("p", "n", "p * (sum(n) OVER (ORDER BY v1) - n / 2) AS wins")
    return {("v1", "overall"): wins.selectExpr("sum(wins) / sum(p) / sum(n)").first()[0]}


def _long_window(frame: DataFrame) -> Answers:
    aucs = peers.spark_window(frame, ["score"], [["model"]])
    return {(name.removeprefix("model="), "overall"): auc for (_, name), auc in aucs.items()}


def _our_z(frame: DataFrame) -> Answers:
    result = auc_spark.evaluate(frame, label="label", scores=MODELS[:2], baseline="v1")
    return {("v2", "overall"): result.to_arrow("comparisons")["z"][0].as_py()}


def _delong_z(frame: DataFrame) -> Answers:
    def z(rows: pd.DataFrame) -> pd.DataFrame:
        y, scores = rows["label"].to_numpy() == 1, rows[MODELS[:2]].to_numpy().T
        ranks = rankdata(scores, axis=1)
        of_positives = np.diff(ranks[:, y] - rankdata(scores[:, y], axis=1), axis=0) / (~y).sum()
        of_negatives = np.diff(ranks[:, ~y] - rankdata(scores[:, ~y], axis=1), axis=0) / y.sum()
        variance = sum(part.var(ddof=1) / part.size for part in (of_positives, of_negatives))
        return pd.DataFrame({"z": [of_positives.mean() / np.sqrt(variance)]})

    everything = frame.select("label", *MODELS[:2]).groupBy(F.lit("all"))
    return {("v2", "overall"): everything.applyInPandas(z, "z double").collect()[0][0]}


def _mean_rank(ranked: DataFrame) -> Answers:
    return {("v1", "overall"): ranked.selectExpr("sum(rank * label) / sum(label)").first()[0]}


def _cross_validated(evaluator: Evaluator, frame: DataFrame) -> Answers:
    rows = VectorAssembler(inputCols=MODELS, outputCol="features").transform(frame)
    model = LogisticRegression(maxIter=5)
    grid = ParamGridBuilder().addGrid(model.regParam, [0.0, 0.1]).build()
    tuner = CrossValidator(estimator=model, estimatorParamMaps=grid, evaluator=evaluator, seed=1)
    scores = tuner.fit(rows.select("label", "features")).avgMetrics
    return {("model", str(number)): score for number, score in enumerate(scores)}


def _write_tables(result: auc_spark.Result, folder: str) -> Answers:
    for name in TABLES:
        result.table(name).write.parquet(f"{folder}/{name}", mode="overwrite")
    return {}
