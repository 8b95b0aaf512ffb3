"""Arrow tables reach Spark unchanged, whether they are sent as rows or as streams."""

import math
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest

from auc_spark.spark import arrow
from tests.engines import spark_settings

TABLE = pa.table(
    {
        "row": range(5),
        "auc": [0.5, None, math.inf, -0.25, 1.0],
        "segment": ["a", None, "", "é", "b"],
        "points": [[0.0, 1.0], [], None, [0.5], [None]],
        "values": pa.array([{"a": "x"}, {}, None, {"a": None}, {}], pa.map_("string", "string")),
        "day": [date(2027, 1, day) for day in range(1, 6)],
        "at": pa.array([datetime(2027, 1, 1, tzinfo=UTC)] * 5, pa.timestamp("us", "UTC")),
    }
)


@pytest.mark.core
@pytest.mark.parametrize("large_types", ["false", "true"])
def test_a_table_too_large_to_send_as_rows(spark, monkeypatch, large_types):
    monkeypatch.setattr(arrow, "_MOST_BYTES_AS_ROWS", 0)
    monkeypatch.setattr(arrow, "_ROWS_IN_A_STREAM", 2)
    with spark_settings(spark, {"spark.sql.execution.arrow.useLargeVarTypes": large_types}):
        back = arrow.to_arrow(arrow.from_arrow(spark, TABLE).orderBy("row"))
    assert back.to_pylist() == TABLE.to_pylist()
