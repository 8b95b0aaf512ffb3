"""Raw rows under the canonical names, in Spark. `inputs/rows.py` has the same with no JVM."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from auc_spark.inputs import pairing, spelling
from auc_spark.inputs.canonical import RowCheck
from auc_spark.inputs.names import role_of
from auc_spark.inputs.roles import filters_of
from auc_spark.inputs.spark.tasks import map_tables, no_rows_of
from auc_spark.inputs.table import Piece, Table
from auc_spark.inputs.values import plain_type
from auc_spark.options import Options, limits
from auc_spark.spark.arrow import to_arrow
from auc_spark.sql.text import literal, one_of, quoted

TEXTS = (T.StringType, T.VarcharType, T.CharType)
REALS = (T.FloatType, T.DoubleType)
_EXACT = "UTF8_BINARY"


class SameRows(NamedTuple):
    """The files behind a frame, which tasks read quicker than Spark can hand their rows over."""

    table: Table
    # By canonical name.
    positions: Mapping[str, int]


@dataclass(frozen=True)
class SparkRows:
    frame: DataFrame
    options: Options
    files: SameRows | None

    @classmethod
    def of(
        cls,
        frame: DataFrame,
        values: Mapping[str, tuple[str, T.DataType]],
        options: Options,
        files: SameRows | None,
    ) -> Self:
        """`values` has the SQL of each canonical column, and its type."""
        selected = []
        for name, (value, kind) in values.items():
            value = _raw(role_of(name), value, kind)
            if filters := [values[each][0] for each in filters_of(name, options)]:
                value = f"if({' OR '.join(filters)}, {value}, NULL)"
            selected.append(f"{value} AS {quoted(name)}")
        return cls(frame.selectExpr(*selected), options, files)

    @property
    def types(self) -> dict[str, pa.DataType]:
        return {field.name: field.type for field in no_rows_of(self.frame).schema}

    def survey(self, name: str, step: Callable[[pa.ChunkedArray], pa.Table]) -> pa.Table:
        """Sums the `rows` of the small tables that `step` makes of one column's batches."""

        def of_tables(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
            return (step(raw[name]) for raw in tables)

        column = self.frame.select(name)
        schema = step(no_rows_of(column)[name]).schema
        keys = [key for key in schema.names if key != "rows"]
        sums = map_tables(column, of_tables, schema).groupBy(keys).agg(F.sum("rows").alias("rows"))
        return to_arrow(sums)

    def refuse_repeats(self, check: RowCheck) -> None:
        unfit = f"count > 1 OR {_is_no_key('id', self.frame.schema['id'].dataType)}"
        found = to_arrow(self.frame.groupBy("id").count().where(unfit).limit(1))
        for row in check(found.rename_columns(["id", "rows"])).to_pylist():
            raise pairing.repeated(row["id"], row["rows"], check.columns["id"])

    def widened(self, check: RowCheck) -> tuple[tuple[str, ...], DataFrame, Sequence[Piece]]:
        """The models of a long table, and its checked rows with a score column for each."""
        empty = check(no_rows_of(self.frame))
        named = to_arrow(self.frame.select("model").distinct().limit(limits.MAX_MODELS + 1))
        models = pairing.models_in(check(named)["model"], self.options)
        widen = partial(pairing.widened_in_order, models=models, check=check)
        by_id = self.frame.repartition("id").sortWithinPartitions("id")
        return models, map_tables(by_id, widen, pairing.widened(empty, models, check).schema), ()

    def for_engine(self, names: Set[str], check: RowCheck) -> tuple[DataFrame, Sequence[Piece]]:
        # A column of the wrong type is refused now, and not by a task.
        check(no_rows_of(self.frame))
        unused = set(self.frame.columns) - names
        return self.frame.drop(*unused) if unused else self.frame, self._pieces(names)

    def _pieces(self, names: Set[str]) -> Sequence[Piece]:
        if not self.files:
            return ()
        table, positions = self.files
        chosen = {name: at for name, at in positions.items() if name in names}
        # Of the units that need a hash, only text has the same one in Spark and in Arrow.
        unit = plain_type(table.types[chosen["unit"]]) if "unit" in chosen else pa.string()
        if unit != pa.string() and not pa.types.is_integer(unit):
            return ()
        return table.pieces(chosen, self.frame.sparkSession.sparkContext.defaultParallelism)


def _raw(role: str, value: str, kind: T.DataType) -> str:
    if getattr(kind, "collation", _EXACT) != _EXACT:
        # Spark would group `US` with `us`, where the tasks tell them apart.
        value = f"collate({value}, '{_EXACT}')"
    is_text = isinstance(kind, (*TEXTS, T.BinaryType))
    if is_text and role in ("segment", "model", "label", "explore"):
        # Long enough to be refused, and too short to fill the heap before that.
        most = limits.MAX_NAME_LENGTH + 1
        # `substring` alone would copy every value.
        return f"if(octet_length({value}) > {most}, substring({value}, 1, {most}), {value})"
    if role != "unit" or isinstance(kind, T.IntegralType | T.MapType):
        return value
    # Hashed here, a unit reaches Python as 8 bytes. A hash would pass over nulls inside it.
    whole = f"to_json(array({value}))" if isinstance(kind, T.ArrayType | T.StructType) else value
    return f"if({_is_no_key(value, kind)}, NULL, xxhash64({whole}))"


def _is_no_key(value: str, kind: T.DataType) -> str:
    if isinstance(kind, TEXTS):
        bare = f"lower(btrim({value}, {literal(spelling.SPACES)}))"
        return f"{value} IS NULL OR {one_of(bare, spelling.MISSING_WORDS)}"
    return f"{value} IS NULL OR isnan({value})" if isinstance(kind, REALS) else f"{value} IS NULL"
