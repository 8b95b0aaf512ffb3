"""Turns a long table wide, so that the models' scores of one id share a row."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from auc_spark import limits
from auc_spark.errors import InputError, LimitError, no_rows
from auc_spark.inputs import sql
from auc_spark.inputs.failures import explained_failures
from auc_spark.options import Options


def models_in(long: DataFrame, options: Options) -> tuple[str, ...]:
    with explained_failures():
        rows = long.select("model").distinct().limit(limits.MAX_MODELS + 1).collect()
        if not all(row.model for row in rows):
            unnamed = long.where("coalesce(model, '') = ''").select("problem").first()
            raise InputError(unnamed.problem if unnamed else "A row has no model name.")
    if not rows:
        raise no_rows(options.where)
    if len(rows) > limits.MAX_MODELS:
        raise LimitError(
            f"Column {options.model!r} names more than {limits.MAX_MODELS} models, which is the "
            "limit. Check `model`, or keep some of them with `where`."
        )
    models = tuple(sorted(row.model for row in rows))
    options.check_models(models)
    return models


def widened(long: DataFrame, models: tuple[str, ...], shared: dict[str, str]) -> DataFrame:
    """One row for each id. `shared` gives the user's name of each column that must agree."""
    scores = [f"score_{i}" for i in range(len(models))]
    aggregates = [
        f"max(if(model = {sql.literal(model)}, coalesce(score_0, double('NaN')), NULL)) AS {score}"
        for model, score in zip(models, scores, strict=True)
    ]
    aggregates += ["count(*) AS id_rows", "min(problem) AS row_problem"]
    scored = f"size(array_compact(array({', '.join(scores)})))"
    twice = (
        "The id '\0' has \0 rows for \0 model(s), but needs at most one row for each model. "
        "Choose an `id` that does not repeat within a model."
    )
    problems = [(f"id_rows > {scored}", sql.message(twice, "id", "id_rows", scored))]
    for column, name in shared.items():
        # Inside a struct, null is a value like any other.
        aggregates += [f"{end}(struct({column})) AS {end}_{column}" for end in ("min", "max")]
        least, most = f"min_{column}.{column}", f"max_{column}.{column}"
        words = f"The rows with id '\0' disagree on column {name!r}"
        if column == "unit":
            why = sql.message(f"{words}.", "id")
        else:
            why = sql.message(f"{words}: '\0' and '\0'.", "id", least, most)
        problems.append((f"NOT {least} <=> {most}", why))
    return (
        long.groupBy("id")
        .agg(*map(F.expr, aggregates))
        .selectExpr(
            *(f"min_{column}.{column} AS {column}" for column in shared),
            *scores,
            f"coalesce(row_problem, {sql.first_of(problems)}) AS problem",
        )
    )
