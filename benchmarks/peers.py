"""The other ways to get an AUC, each as a competent user would write it. They compute AUC alone.

Each returns the AUCs by model and segment name.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from functools import reduce
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import polars_ds
import pyarrow as pa
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from auc_spark.runtime.guest import quick_batches

Answers = dict[tuple[str, str], float | None]
Crosses = Sequence[Sequence[str]]

duckdb.sql("SET enable_progress_bar = false")

_RANK_FORMULA = (
    "(sum(label * average_rank) - sum(label) * (sum(label) + 1.0) / 2)"
    " / nullif(sum(label) * 1.0 * sum(1 - label), 0)"
)
_ANSWERS = "model string, segment string, auc double"
_GAUC = "sum(auc * size) / sum(CASE WHEN auc IS NOT NULL THEN size END)"


def average_rank_sql(score: str, by: Sequence[str]) -> str:
    """Both functions share one sort: a tie's first rank, and its last."""
    over = f"OVER ({'PARTITION BY ' * bool(by)}{', '.join(by)} ORDER BY {score})"
    return f"(rank() {over} + count(*) {over}) / 2"


def mllib(frame: DataFrame, model: str) -> Answers:
    evaluator = BinaryClassificationEvaluator(rawPredictionCol=model, numBins=0)
    return {(model, "overall"): evaluator.evaluate(frame)}


def spark_window(frame: DataFrame, models: Sequence[str], crosses: Crosses) -> Answers:
    def query(model: str, cross: Sequence[str]) -> DataFrame:
        return _window_aucs(frame, model, cross).selectExpr(f"'{model}'", _name_sql(cross), "auc")

    # One query, so that the single-task sorts of the overall segments run side by side.
    return _collected(query(model, cross) for cross in crosses for model in models)


def spark_window_gauc(frame: DataFrame, model: str, unit: str) -> Answers:
    return {(model, "overall"): _window_aucs(frame, model, [unit]).selectExpr(_GAUC).first()[0]}


def spark_pandas(
    frame: DataFrame, models: Sequence[str], crosses: Crosses, weight: str | None = None
) -> Answers:
    def query(cross: Sequence[str]) -> DataFrame:
        def aucs(key: tuple[Any, ...], rows: pd.DataFrame) -> pd.DataFrame:
            from sklearn.metrics import roc_auc_score

            name = ", ".join(f"{c}={v}" for c, v in zip(cross, key, strict=False)) or "overall"
            weights = rows[weight] if weight else None
            two_classes = 0 < rows["label"].sum() < len(rows)
            values = [
                roc_auc_score(rows["label"], rows[m], sample_weight=weights)
                if two_classes
                else None
                for m in models
            ]
            return pd.DataFrame({"model": models, "segment": name, "auc": values})

        needed = frame.select("label", *models, *cross, *([weight] if weight else []))
        groups = needed.groupBy(*cross or [F.lit("all")])
        return groups.applyInPandas(aucs, _ANSWERS)

    return _collected(map(query, crosses))


def spark_arrow(
    frame: DataFrame, models: Sequence[str], crosses: Crosses, paired: bool = False
) -> Answers:
    """A segment's rows in one task, which sorts each class in NumPy.

    Rows are shuffled once for each first column, and a task cuts its group into the finer crosses.
    With `paired`, it also gives DeLong's standard error of each difference from the first model.
    """

    def query(first: tuple[str, ...]) -> DataFrame:
        own = [cross for cross in crosses if tuple(cross[:1]) == first]
        needed = frame.select("label", *models, *{column for cross in own for column in cross})
        groups = needed.groupBy(*first or [F.lit(0).alias("all")])
        return groups.applyInArrow(_numpy_aucs(models, own, paired), _ANSWERS)

    with _quick_batches(frame):
        return _collected(map(query, dict.fromkeys(tuple(cross[:1]) for cross in crosses)))


def spark_one_task(frame: DataFrame, models: Sequence[str], crosses: Crosses) -> Answers:
    """No shuffle: one task holds the whole table, so this is as far as one machine goes."""
    aucs = _numpy_aucs(models, crosses)
    needed = frame.select("label", *models, *{column for cross in crosses for column in cross})
    whole = needed.coalesce(1).mapInArrow(
        lambda batches: aucs(pa.Table.from_batches(batches)).to_batches(), _ANSWERS
    )
    with _quick_batches(frame):
        return _collected([whole])


def floor(frame: DataFrame, columns: Sequence[str]) -> Answers:
    """Spark only handing the columns to Python, with the settings that make that fastest."""

    def count(batches: Iterable[pa.RecordBatch]) -> Iterable[pa.RecordBatch]:
        yield pa.record_batch({"rows": [sum(len(batch) for batch in batches)]})

    with _quick_batches(frame):
        cores = frame.sparkSession.sparkContext.defaultParallelism
        frame.select(*columns).coalesce(cores).mapInArrow(count, "rows long").collect()
    return {}


def polars(folder: str, models: Sequence[str], crosses: Crosses, plugin: bool = False) -> Answers:
    """With `plugin`, the AUC is that of polars-ds."""
    columns = {"label", *models, *(column for cross in crosses for column in cross)}
    table = pl.read_parquet(f"{folder}/*.parquet", columns=list(columns))
    answers = {}
    for cross in crosses:
        aucs = [
            polars_ds.query_roc_auc("label", model).alias(model) if plugin else _polars_auc(model)
            for model in models
        ]
        for row in (table.group_by(cross).agg(aucs) if cross else table.select(aucs)).to_dicts():
            name = ", ".join(f"{column}={row[column]}" for column in cross) or "overall"
            answers |= {(model, name): row[model] for model in models}
    return answers


def polars_gauc(folder: str, model: str, unit: str) -> Answers:
    units = pl.scan_parquet(f"{folder}/*.parquet").group_by(unit).agg(_polars_auc(model), pl.len())
    mean = (pl.col(model) * pl.col("len")).sum() / pl.col("len").sum()
    return {(model, "overall"): units.drop_nulls().select(mean).collect().item()}


def duck(
    folder: str, models: Sequence[str], crosses: Crosses, labels: str | None = None
) -> Answers:
    """`labels` is the folder of a second table, which is joined on `id`."""
    with duckdb.connect() as database:
        database.sql("SET enable_progress_bar = false")
        source = _duck_files(folder)
        if labels:
            source = f"{source} JOIN {_duck_files(labels)} USING (id)"
        if len(models) * len(crosses) > 1:
            columns = {"label", *models, *(column for cross in crosses for column in cross)}
            database.sql(f"CREATE TABLE scores AS SELECT {', '.join(columns)} FROM {source}")
            source = "scores"
        return {
            (model, name): auc
            for cross in crosses
            for model in models
            for name, auc in database.sql(
                f"SELECT {_name_sql(cross)}, auc FROM ({_duck_aucs(source, model, cross)})"
            ).fetchall()
        }


def duck_gauc(folder: str, model: str, unit: str) -> Answers:
    units = _duck_aucs(_duck_files(folder), model, [unit])
    return {(model, "overall"): duckdb.sql(f"SELECT {_GAUC} FROM ({units})").fetchall()[0][0]}


def _quick_batches(frame: DataFrame) -> AbstractContextManager[None]:
    """The Arrow setting that we borrow too."""
    return quick_batches(frame.sparkSession, plan="")


def _numpy_aucs(
    models: Sequence[str], crosses: Crosses, paired: bool = False
) -> Callable[[pa.Table], pa.Table]:
    """Closures, so that they reach executors that lack this module."""

    def auc_of(p: np.ndarray, n: np.ndarray) -> float:
        p, n = np.sort(p), np.sort(n)
        return (n.searchsorted(p).sum() + n.searchsorted(p, "right").sum()) / (2 * len(p) * len(n))

    def placements(p: np.ndarray, n: np.ndarray) -> list[np.ndarray]:
        """For each row of either class, the share of the other class that it beats."""
        orders = [p.argsort(), n.argsort()]
        p, n = p[orders[0]], n[orders[1]]
        below, through = n.searchsorted(p), n.searchsorted(p, "right")
        # The negatives are many, so their places are counted up from the positives' searches.
        beaten_by = np.bincount(np.append(below, through), minlength=len(n) + 1)[:-1].cumsum()
        found = [np.empty(len(p)), np.empty(len(n))]
        found[0][orders[0]] = (below + through) / (2 * len(n))
        found[1][orders[1]] = 1 - beaten_by / (2 * len(p))
        return found

    def figures(classes: list[tuple[np.ndarray, np.ndarray]]) -> dict[str, float | None]:
        if not all(map(len, classes[0])):
            return dict.fromkeys(models)
        if not paired:
            return {model: auc_of(*each) for model, each in zip(models, classes, strict=True)}
        placed = [placements(*each) for each in classes]
        found = {model: each[0].mean() for model, each in zip(models, placed, strict=True)}
        for model, each in zip(models[1:], placed[1:], strict=True):
            gaps = [ours - theirs for ours, theirs in zip(each, placed[0], strict=True)]
            found[f"{model} se"] = sum(gap.var(ddof=1) / len(gap) for gap in gaps) ** 0.5
        return found

    def aucs(rows: pa.Table) -> pa.Table:
        positive, scores = rows["label"].to_numpy() == 1, [rows[m].to_numpy() for m in models]
        found = []
        for cross in crosses:
            cell = np.zeros(len(rows), np.uint16)
            for column in cross:
                encoded = rows[column].dictionary_encode().combine_chunks()
                cell = cell * len(encoded.dictionary) + encoded.indices.to_numpy().astype(np.uint16)
            is_cut = cell.any()
            bounds = np.cumsum(np.bincount(cell)) if is_cut else ()
            for at in np.split(cell.argsort(kind="stable"), bounds) if is_cut else [slice(None)]:
                if len(y := positive[at]):
                    first = at[0] if is_cut else 0
                    name = ", ".join(f"{c}={rows[c][first]}" for c in cross) or "overall"
                    classes = [((own := values[at])[y], own[~y]) for values in scores]
                    for model, auc in figures(classes).items():
                        found.append({"model": model, "segment": name, "auc": auc})
        return pa.Table.from_pylist(found)

    return aucs


def _window_aucs(frame: DataFrame, model: str, by: Sequence[str]) -> DataFrame:
    ranked = frame.selectExpr("label", *by, f"{average_rank_sql(model, by)} AS average_rank")
    formula = _RANK_FORMULA.replace("1.0", "1.0D")
    return ranked.groupBy(*by).agg(F.expr(f"{formula} AS auc"), F.expr("count(*) AS size"))


def _duck_files(folder: str) -> str:
    return "'" + folder.replace("'", "''") + "/*.parquet'"


def _duck_aucs(source: str, model: str, by: Sequence[str]) -> str:
    keys = "".join(f"{column}, " for column in by)
    ranked = f"SELECT {keys} label, {average_rank_sql(model, by)} AS average_rank"
    return (
        f"SELECT {keys} {_RANK_FORMULA} AS auc, count(*) AS size "
        f"FROM ({ranked} FROM {source}) GROUP BY ALL"
    )


def _polars_auc(model: str) -> pl.Expr:
    positives = pl.col("label").sum().cast(pl.Float64)
    wins = (pl.col(model).rank() * pl.col("label")).sum() - positives * (positives + 1) / 2
    return (wins / (positives * (pl.len() - positives))).fill_nan(None).alias(model)


def _name_sql(cross: Sequence[str]) -> str:
    return " || ', ' || ".join(f"'{column}=' || {column}" for column in cross) or "'overall'"


def _collected(queries: Iterable[DataFrame]) -> Answers:
    return {
        (model, name): auc
        for model, name, auc in reduce(lambda a, b: a.union(b), queries).collect()
    }
