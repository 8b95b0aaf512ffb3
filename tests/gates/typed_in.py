"""Results whose figures are typed in, for the gates to judge."""

import pyarrow as pa

from auc_spark.analyzers.schema import table_schemas
from auc_spark.gates import EarlierDate, judge
from auc_spark.options import Options
from auc_spark.results import Result, RunInfo

OPTIONS = Options(label="y", scores=("v1", "v2"), segments=(("country",),), baseline="v1")
USUAL = {
    "rows": 1000,
    "scored_rows": 1000,
    "missing_label": 0,
    "missing_score": 0,
    "small_sample": False,
}


def row(country=None, model="v2", **values):
    segmentation, segment = ("country", f"country={country}") if country else ("overall",) * 2
    return {"model": model, "segmentation": segmentation, "segment": segment} | USUAL | values


def result_of(*metrics, options=OPTIONS, **others):
    rows = {"metrics": list(metrics)} | others
    tables = {
        name: pa.Table.from_pylist(rows.get(name, []), schema)
        for name, schema in table_schemas(options).items()
    }
    return Result(None, tables, RunInfo(options, options.scores, "1", 0.5, 1000))


def outcome(result, previous=None, **gate):
    """Passed, judged, not judged, and the segments that failed."""
    yesterday = EarlierDate("2027-01-01", [], lambda names, segments: previous.held)
    (verdict,) = judge(result, [gate], "2027-01-02", lambda since: [yesterday])
    failed = [failure["segment"].removeprefix("country=") for failure in verdict["failures"]]
    return verdict["passed"], verdict["judged"], verdict["not_judged"], failed
